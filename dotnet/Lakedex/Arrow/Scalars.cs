using System.Numerics;
using System.Runtime.CompilerServices;
using System.Text;

namespace Lakedex.Arrow;

/// <summary>Reads the types that are not nested.</summary>
internal static unsafe class Scalars
{
    private const long TicksPerMicrosecond = TimeSpan.TicksPerMicrosecond;

    public static Column Of(string format, string? extension) => extension switch
    {
        null or "geoarrow.wkb" => Plain(format),
        "arrow.json" => Plain(format) with { SqlType = "JSON" },
        "arrow.bool8" => Fixed("BOOLEAN", (byte value) => value != 0),
        "arrow.uuid" => new("UUID", typeof(Guid), (array, place) =>
            new Guid(new ReadOnlySpan<byte>(array->Buffers[1] + (16 * place), 16), bigEndian: true)),
        "hugeint" => Fixed("HUGEINT", (Int128 value) => (BigInteger)value),
        "uhugeint" => Fixed("UHUGEINT", (UInt128 value) => (BigInteger)value),
        "time_tz" => Fixed<long, DateTimeOffset>("TIME WITH TIME ZONE", TimeWithOffset),
        _ => Unreadable(extension.ToUpperInvariant()),
    };

    public static long OffsetAt(ArrowArray* array, long place, bool wide) =>
        wide ? ((long*)array->Buffers[1])[place] : ((int*)array->Buffers[1])[place];

    private static Column Plain(string format) => format.Split(':', ',') switch
    {
        ["n"] => new("NULL", typeof(object), (_, _) => null) { HasValidity = false },
        ["b"] => new("BOOLEAN", typeof(bool), (array, place) => Column.Bit(array->Buffers[1], place)),
        ["c"] => Number<sbyte>("TINYINT"),
        ["s"] => Number<short>("SMALLINT"),
        ["i"] => Number<int>("INTEGER"),
        ["l"] => Number<long>("BIGINT"),
        ["C"] => Number<byte>("UTINYINT"),
        ["S"] => Number<ushort>("USMALLINT"),
        ["I"] => Number<uint>("UINTEGER"),
        ["L"] => Number<ulong>("UBIGINT"),
        ["f"] => Number<float>("FLOAT"),
        ["g"] => Number<double>("DOUBLE"),
        ["d", string width, string scale, "128"] => Decimal(width, byte.Parse(scale, provider: null)),
        ["u" or "U"] => new("VARCHAR", typeof(string), (array, place) =>
            Encoding.UTF8.GetString(Bytes(array, place, format == "U"))),
        ["z" or "Z"] => new("BLOB", typeof(byte[]), (array, place) => Bytes(array, place, format == "Z").ToArray()),
        ["tdD"] => Fixed("DATE", (int days) => DateOnly.FromDayNumber(checked(Epoch.Day + days))),
        ["ttu"] => Fixed("TIME", (long time) => new TimeOnly(time * TicksPerMicrosecond)),
        ["ttn"] => Fixed("TIME_NS", (long time) => new TimeOnly(TicksOfNanoseconds(time))),
        ["tss", ""] => Timestamp("TIMESTAMP_S", TimeSpan.TicksPerSecond),
        ["tsm", ""] => Timestamp("TIMESTAMP_MS", TimeSpan.TicksPerMillisecond),
        ["tsu", ""] => Timestamp("TIMESTAMP", TicksPerMicrosecond),
        ["tsn", ""] => Fixed("TIMESTAMP_NS", (long time) => Epoch.After(TicksOfNanoseconds(time))),
        ["tsu", ..] => Fixed("TIMESTAMP WITH TIME ZONE", (long time) =>
            new DateTimeOffset(Epoch.After(checked(time * TicksPerMicrosecond)), TimeSpan.Zero)),
        ["tin"] =>
            Fixed("INTERVAL", (Int128 bits) => new Interval((int)bits, (int)(bits >> 32), (long)(bits >> 64) / 1000)),
        _ => Unreadable($"Arrow's type {format}"),
    };

    private static Column Number<T>(string sqlType) where T : unmanaged => Fixed(sqlType, (T value) => value);

    private static Column Timestamp(string sqlType, long ticksPerUnit) =>
        Fixed(sqlType, (long time) => Epoch.After(checked(time * ticksPerUnit)));

    private static Column Decimal(string width, byte scale) =>
        Fixed($"DECIMAL({width},{scale})", (Int128 value) => ExactDecimal(value, scale));

    private static Column Fixed<TStored, T>(string sqlType, Func<TStored, T> convert) where TStored : unmanaged =>
        new(sqlType, typeof(T), (array, place) =>
        {
            try
            {
                return convert(Unsafe.ReadUnaligned<TStored>(array->Buffers[1] + (sizeof(TStored) * place)));
            }
            catch (Exception cause) when (cause is OverflowException or ArgumentException)
            {
                throw new OverflowException(
                    $"A {typeof(T).Name} cannot hold this {sqlType}. Cast it to VARCHAR in the query.", cause);
            }
        });

    private static Column Unreadable(string sqlType) => new(sqlType, typeof(object), (_, _) =>
        throw new UnsupportedException($"{sqlType} has no type in .NET. Cast it to VARCHAR in the query."));

    private static ReadOnlySpan<byte> Bytes(ArrowArray* array, long place, bool wide)
    {
        long start = OffsetAt(array, place, wide);
        return new(array->Buffers[2] + start, checked((int)(OffsetAt(array, place + 1, wide) - start)));
    }

    // Only zeros at the end are dropped to make it fit.
    private static decimal ExactDecimal(Int128 value, byte scale)
    {
        Int128 size = Int128.Abs(value);
        while (scale > 0 && (scale > 28 || size >> 96 != 0) && size % 10 == 0)
        {
            size /= 10;
            scale--;
        }
        return new decimal((int)size, (int)(size >> 32), (int)checked((uint)(size >> 64)), value < 0, scale);
    }

    // The ends of the range, which stand for infinity, are no whole ticks either.
    private static long TicksOfNanoseconds(long time) =>
        time % TimeSpan.NanosecondsPerTick == 0 ? time / TimeSpan.NanosecondsPerTick : throw new OverflowException();

    // DuckDB keeps the microseconds above 24 bits that count the offset's seconds down from the greatest.
    // The second day leaves room for any offset.
    private static DateTimeOffset TimeWithOffset(long bits) => new(
        TimeSpan.TicksPerDay + ((bits >> 24) * TicksPerMicrosecond),
        TimeSpan.FromSeconds((16 * 3600) - 1 - (bits & 0xFFFFFF)));
}
