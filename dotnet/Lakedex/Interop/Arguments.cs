using System.Collections;
using System.Globalization;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Text;

namespace Lakedex.Interop;

/// <summary>.NET values in the form that the C functions take.</summary>
internal static class Arguments
{
    private const int MostDepth = 64;
    private static readonly UTF8Encoding StrictUtf8 = new(false, throwOnInvalidBytes: true);

    public static T Required<T>(T? value, [CallerArgumentExpression(nameof(value))] string? name = null)
        where T : class => value ?? throw new ArgumentNullException(name);

    /// <summary>Refuses a text that would reach C cut short or altered.</summary>
    public static string Text(string? text, [CallerArgumentExpression(nameof(text))] string? name = null)
    {
        StrictUtf8.GetByteCount(Required(text, name));
        return text!.Contains('\0') ? throw new ArgumentException("It must not hold the character NUL.", name) : text;
    }

    public static string? Word(Enum? choice) => choice?.ToString().ToLowerInvariant();

    public static IEnumerable<(string?, object?)> Unnamed(IEnumerable values) =>
        values.Cast<object?>().Select(value => ((string?)null, value));

    public static IEnumerable<(string?, object?)> Named<T>(IEnumerable<KeyValuePair<string, T>> values) =>
        values.Select(pair => ((string?)pair.Key, (object?)pair.Value));

    public static ValuesHandle ValuesOf(IEnumerable<(string? Name, object? Value)> members, int depth = 0)
    {
        if (depth > MostDepth)
        {
            throw new ArgumentException($"A value holds itself, or is nested over {MostDepth} deep.", nameof(members));
        }
        Errors.Check(Native.lakedex_values_new(out ValuesHandle values));
        try
        {
            foreach ((string? name, object? value) in members)
            {
                Errors.Check(Add(values, name is null ? null : Text(name), value, depth));
            }
            return values;
        }
        catch
        {
            values.Dispose();
            throw;
        }
    }

    private static Code Add(ValuesHandle values, string? name, object? value, int depth) => value switch
    {
        null or DBNull => Native.lakedex_add_null(values, name),
        bool flag => Native.lakedex_add_bool(values, name, flag),
        sbyte or byte or short or ushort or int or uint or long =>
            Native.lakedex_add_int64(values, name, Convert.ToInt64(value, CultureInfo.InvariantCulture)),
        ulong number => Native.lakedex_add_uint64(values, name, number),
        float number => Native.lakedex_add_float(values, name, number),
        double number => Native.lakedex_add_double(values, name, number),
        decimal or BigInteger or Int128 or UInt128 =>
            Native.lakedex_add_decimal(values, name, Convert.ToString(value, CultureInfo.InvariantCulture)!),
        string or char or Enum => AddText(values, name, StrictUtf8.GetBytes(value.ToString()!)),
        byte[] bytes => Native.lakedex_add_blob(values, name, bytes, (nuint)bytes.Length),
        Guid id => Native.lakedex_add_uuid(values, name, id.ToByteArray(bigEndian: true)),
        DateOnly date => Native.lakedex_add_date(values, name, date.DayNumber - Epoch.Day),
        TimeOnly { Nanosecond: 0 } time => Native.lakedex_add_time(values, name, Microseconds(time.Ticks, time)),
        TimeOnly time => Native.lakedex_add_time_ns(values, name, time.Ticks * TimeSpan.NanosecondsPerTick),
        DateTime { Kind: DateTimeKind.Unspecified, Nanosecond: > 0, Year: > 1677 and < 2262 } time =>
            Native.lakedex_add_timestamp_ns(values, name, Epoch.TicksTo(time) * TimeSpan.NanosecondsPerTick),
        DateTime { Kind: DateTimeKind.Unspecified } time =>
            Native.lakedex_add_timestamp(values, name, Microseconds(Epoch.TicksTo(time), time)),
        DateTime time => Add(values, name, new DateTimeOffset(time), depth),
        DateTimeOffset time =>
            Native.lakedex_add_timestamp_tz(values, name, Microseconds(Epoch.TicksTo(time.UtcDateTime), time)),
        TimeSpan span => Native.lakedex_add_interval(values, name, 0, 0, Microseconds(span.Ticks, span)),
        Interval span => Native.lakedex_add_interval(values, name, span.Months, span.Days, span.Microseconds),
        IEnumerable<KeyValuePair<string, object>> fields =>
            AddNested(Native.lakedex_add_struct, values, name, Named(fields), depth),
        IDictionary fields => AddNested(
            Native.lakedex_add_struct, values, name,
            fields.Keys.Cast<object>().Select(key => (key as string, fields[key])), depth),
        IEnumerable items => AddNested(Native.lakedex_add_list, values, name, Unnamed(items), depth),
        _ =>
            throw new ArgumentException($"A {value.GetType()} has no type in SQL. Pass it as a string.", nameof(value)),
    };

    private static long Microseconds<T>(long ticks, T value) => ticks % TimeSpan.TicksPerMicrosecond == 0
        ? ticks / TimeSpan.TicksPerMicrosecond
        : throw new ArgumentException(
            $"This {typeof(T).Name} has a fraction of a microsecond, which its type in SQL cannot hold. Round it " +
            "first, by taking off Ticks % 10 ticks.", nameof(value));

    private static Code AddText(ValuesHandle values, string? name, byte[] text) =>
        Native.lakedex_add_sized_text(values, name, text, (nuint)text.Length);

    private static Code AddNested(
        Func<ValuesHandle, string?, ValuesHandle, Code> add, ValuesHandle values, string? name,
        IEnumerable<(string?, object?)> members, int depth)
    {
        using ValuesHandle nested = ValuesOf(members, depth + 1);
        return add(values, name, nested);
    }
}
