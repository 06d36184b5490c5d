using System.Data;
using System.Data.Common;
using System.Globalization;
using System.Numerics;

namespace Lakedex.Tests;

internal static class ReaderTests
{
    private static readonly DateTime Moment = new(1969, 7, 20, 20, 17, 40, 123, 456);

    // Those that are parameters too.
    private static readonly (string Sql, object Value)[] Scalars =
    [
        ("true", true), ("false", false), ("(-128)::TINYINT", sbyte.MinValue), ("(-2)::SMALLINT", (short)-2),
        ("-3", -3),
        ("(-9223372036854775808)::BIGINT", long.MinValue), ("255::UTINYINT", byte.MaxValue),
        ("65535::USMALLINT", ushort.MaxValue), ("4294967295::UINTEGER", uint.MaxValue),
        ("18446744073709551615::UBIGINT", ulong.MaxValue), ("0.1::FLOAT", 0.1f), ("'NaN'::DOUBLE", double.NaN),
        ("-12.50", -12.50m), ("79228162514264337593543950335::DECIMAL(38, 9)", decimal.MaxValue),
        ("'-100000000000000000000000000000001'::HUGEINT", -BigInteger.Pow(10, 32) - 1),
        ("'né''e 😀' || chr(0) || '!'", "né'e 😀\0!"), ("''", ""), ("'a\\x00\\xFF'::BLOB", new byte[] { 97, 0, 255 }),
        ("'f0010203-0405-0607-0809-0a0b0c0d0e0f'::UUID", new Guid("f0010203-0405-0607-0809-0a0b0c0d0e0f")),
        ("DATE '1969-07-20'", DateOnly.FromDateTime(Moment)), ("TIME '20:17:40.123456'", TimeOnly.FromDateTime(Moment)),
        ("TIMESTAMP '1969-07-20 20:17:40.123456'", Moment),
        ("TIMESTAMPTZ '1969-07-20 22:17:40.123456+02'", new DateTimeOffset(Moment, TimeSpan.Zero)),
        ("TIMESTAMP_NS '1969-07-20 20:17:40.1234567'", Moment.AddTicks(7)),
        ("'20:17:40.1234567'::TIME_NS", TimeOnly.FromDateTime(Moment.AddTicks(7))),
        ("INTERVAL '1 month -2 days 3 microseconds'", new Interval(1, -2, 3)),
    ];

    private static readonly (string Sql, object Value)[] Others =
    [
        ("'340282366920938463463374607431768211455'::UHUGEINT", (BigInteger)UInt128.MaxValue),
        ("'b'::ENUM('a', 'b')", "b"), ("'[1]'::JSON", "[1]"),
        ("TIMESTAMP_S '1969-07-20 20:17:40'", Moment.AddMicroseconds(-123456)),
        ("TIMESTAMP_MS '1969-07-20 20:17:40.123'", Moment.AddMicroseconds(-456)),
        ("TIMETZ '01:02:03+05:30'", new DateTimeOffset(1, 1, 2, 1, 2, 3, TimeSpan.FromMinutes(330))),
        ("[1, NULL]::INT[2]", new object?[] { 1, null }),
        ("[[], NULL, ['a']]", new object?[] { Array.Empty<object>(), null, (object[])["a"] }),
        ("(1, 'a')", new Dictionary<string, object> { ["1"] = 1, ["2"] = "a" }),
    ];

    public static void TestEveryTypeIsReadAloneAndNested()
    {
        using var dex = Open();
        foreach ((string sql, object value) in Scalars.Concat(Others))
        {
            using DbDataReader rows = dex.Query($$"""
                SELECT v, [NULL, v], {'n': n, 'v': v}, MAP {n: v}
                FROM (SELECT range AS n, CASE WHEN n % 3 = 1 THEN [{{sql}}] END[1] AS v FROM range(2100))
                """);
            for (long n = 0; n < 2100; n++)
            {
                object? expected = n % 3 == 1 ? value : null;
                True(rows.Read() && rows.IsDBNull(0) == expected is null, sql);
                Same(expected ?? DBNull.Value, rows[0]);
                True(expected is null || rows.GetFieldType(0).IsInstanceOfType(rows[0]), sql);
                Same(new[] { null, expected }, rows[1]);
                Same(new Dictionary<string, object?> { ["n"] = n, ["v"] = expected }, rows[2]);
                Same(new Dictionary<object, object?> { [n] = expected }, rows[3]);
            }
            True(!rows.Read());
        }
        Same<object>("a", dex.One<object>("SELECT 'a'::UNION(n INT, s TEXT)"));
        Same<object>(DBNull.Value, dex.One<object>("SELECT NULL::UNION(n INT, s TEXT)"));
        Same<object>(new object?[] { null }, dex.One<object>("SELECT [NULL]"));
        Same(21, dex.One<byte[]>("SELECT 'POINT(1 2)'::GEOMETRY").Length);
    }

    public static void TestParametersEqualTheirLiterals()
    {
        CultureInfo.CurrentCulture = new("") { NumberFormat = { NumberDecimalSeparator = ",", NegativeSign = "~" } };
        using var dex = Open();
        (string, object?)[] more =
        [
            ("NULL", null), ("NULL", DBNull.Value), ("INTERVAL 90 MINUTES", TimeSpan.FromHours(1.5)),
            ("'Friday'", DayOfWeek.Friday),
            ("[1.25, 10, NULL]", new List<decimal?> { 1.25m, 10, null }),
            ("{'a': 1}", new Dictionary<string, int> { ["a"] = 1 }),
            ("TIMESTAMPTZ '1970-01-01 00:00:00+00'", DateTime.UnixEpoch),
            ("['1969-07-20 20:17:40.123456', '1969-07-20 20:17:40.1234567']::TIMESTAMP_NS[]",
                new[] { Moment, Moment.AddTicks(7) }),
        ];
        dex.Execute("SET TimeZone = 'Asia/Tokyo'");
        foreach ((string sql, object? value) in more.Concat(Scalars.Select(one => (one.Sql, (object?)one.Value))))
        {
            True(dex.One<bool>($"SELECT ? IS NOT DISTINCT FROM ({sql})", [value]), sql);
        }
        True(!dex.One<bool>("SELECT TIMESTAMP '1969-07-20 20:17:40.123456' >= ?", [Moment.AddTicks(7)]));
        foreach (object time in (object[])[DateTime.UnixEpoch.AddTicks(1), DateTime.MaxValue, TimeSpan.FromTicks(-1)])
        {
            Throws<ArgumentException>(() => dex.One<object>("SELECT ?", [time]), "microsecond");
        }
        using DbDataReader rows = dex.Query("SELECT $b - $a", new Dictionary<string, object?> { ["a"] = 1, ["b"] = 3 });
        True(rows.Read() && rows.GetInt32(0) == 2);
    }

    public static void TestAValueIsConvertedExactlyOrRefused()
    {
        using var dex = Open();
        Same(45, dex.One<int>("SELECT sum(range) FROM range(10)"));
        Same(null, dex.One<int?>("SELECT NULL::INT"));
        Same(DayOfWeek.Friday, dex.One<DayOfWeek>("SELECT 'friday'"));
        Same(new DateTime(2020, 1, 2), dex.One<DateTime>("SELECT DATE '2020-01-02'"));
        Same(TimeSpan.FromHours(25), dex.One<TimeSpan>("SELECT INTERVAL '1 day 1 hour'"));
        Same([1L, null], dex.One<long?[]>("SELECT [1, NULL]"));
        Same([["a"]], dex.One<List<IReadOnlyList<string>>>("SELECT [['a']]"));
        Same(2L, dex.One<Dictionary<string, long>>("SELECT MAP {'a': 2}")["a"]);
        Throws<InvalidCastException>(() => dex.One<int>("SELECT 1.5"));
        Throws<InvalidCastException>(() => dex.One<int>("SELECT '1'"));
        Throws<InvalidCastException>(() => dex.One<int[]>("SELECT [1, NULL]"), "NULL");
        Throws<InvalidCastException>(() => dex.One<string>("SELECT NULL::TEXT"), "IsDBNull");
        Throws<InvalidCastException>(() => dex.One<TimeSpan>("SELECT INTERVAL 1 MONTH"));
        Throws<OverflowException>(() => dex.One<byte>("SELECT 256"));
        foreach (string sql in (string[])[
            "'infinity'::DATE", "'-infinity'::TIMESTAMP", "'infinity'::TIMESTAMP_NS", "TIME '24:00:00'",
            "TIMESTAMP_NS '1969-07-20 20:17:40.123456789'", "'20:17:40.123456789'::TIME_NS",
            "0.12345678901234567890123456789012", "79228162514264337593543950336::DECIMAL(38, 0)"])
        {
            Throws<OverflowException>(() => dex.One<object>($"SELECT {sql}"), "VARCHAR");
        }
        foreach (string type in (string[])["BIT", "BIGNUM", "VARIANT"])
        {
            Throws<UnsupportedException>(() => dex.One<object>($"SELECT '1'::{type}"), type);
        }
    }

    public static void TestTheReaderKeepsItsContract()
    {
        using var dex = Open();
        DbDataReader rows = dex.Query("SELECT 'abc' AS Text, 'xyz'::BLOB AS bytes, [1.5] AS list");
        True(rows is { HasRows: true, FieldCount: 3, IsClosed: false });
        Throws<InvalidOperationException>(() => rows.GetValue(0), "Read");
        True(rows.Read());
        Items(["VARCHAR", "BLOB", "DECIMAL(2,1)[]"], rows.GetColumnSchema().Select(column => column.DataTypeName));
        Same("abc", rows["TEXT"]);
        Throws<IndexOutOfRangeException>(() => rows.GetOrdinal("other"), "other");
        Throws<IndexOutOfRangeException>(() => rows.GetValue(3));
        byte[] part = new byte[4];
        Same((3L, 2L), (rows.GetBytes(1, 0, null, 0, 0), rows.GetBytes(1, 1, part, 1, 3)));
        Same("\0yz\0"u8.ToArray(), part);
        True(!rows.Read() && !rows.Read() && rows.HasRows && !rows.NextResult());
        rows.Dispose();
        Throws<ObjectDisposedException>(() => rows.Read());
        True(!dex.Query("SELECT 1 WHERE false").HasRows);

        using var table = new DataTable();
        table.Load(dex.Query("SELECT id, nullif(name, 'name-1') AS name FROM lakedex_scan('people') ORDER BY id"));
        Same(300, table.Rows.Count);
        Same([1L, DBNull.Value], table.Rows[1].ItemArray);
    }
}
