using System.Collections;
using System.Globalization;
using System.Numerics;

namespace Lakedex;

/// <summary>Gives a value that was read the type that the caller asks for.</summary>
internal static class Conversions
{
    public static object? To(Type wanted, object? value)
    {
        Type? underlying = Nullable.GetUnderlyingType(wanted);
        Type type = underlying ?? wanted;
        return value switch
        {
            null when underlying is not null || !type.IsValueType => null,
            null => throw new InvalidCastException($"A {type.Name} cannot be NULL. Ask for a {type.Name}?."),
            object?[] items when type != typeof(object) && ItemTypeOf(type) is Type item => ListOf(type, item, items),
            _ when type.IsInstanceOfType(value) => value,
            IDictionary entries when type.GenericTypeArguments is [Type key, Type item] => MapOf(key, item, entries),
            // lakedex joins sketches with a plus.
            string word when type.IsEnum => Enum.Parse(type, word.Replace('+', ','), ignoreCase: true),
            string text when type == typeof(DateTimeOffset) => DateTimeOffset.Parse(text, CultureInfo.InvariantCulture),
            DateOnly date when type == typeof(DateTime) => date.ToDateTime(TimeOnly.MinValue),
            DateTimeOffset time when type == typeof(DateTime) => time.UtcDateTime,
            TimeOnly time when type == typeof(TimeSpan) => time.ToTimeSpan(),
            Interval { Months: 0 } span when type == typeof(TimeSpan) =>
                TimeSpan.FromDays(span.Days, microseconds: span.Microseconds),
            BigInteger number when type == typeof(double) => (double)number,
            BigInteger number => To(type, (decimal)number),
            _ when IsNumber(value.GetType()) && IsNumber(type) && !LosesFraction(value, type) =>
                Convert.ChangeType(value, type, CultureInfo.InvariantCulture),
            _ =>
                throw new InvalidCastException($"This {value.GetType().Name} is no {type.Name}. Cast it in the query."),
        };
    }

    private static bool IsNumber(Type type) => Type.GetTypeCode(type) is >= TypeCode.SByte and <= TypeCode.Decimal;

    private static bool LosesFraction(object value, Type type) =>
        Type.GetTypeCode(type) <= TypeCode.UInt64 && value switch
        {
            float number => !float.IsInteger(number),
            double number => !double.IsInteger(number),
            decimal number => !decimal.IsInteger(number),
            _ => false,
        };

    private static Type? ItemTypeOf(Type list) =>
        list.GetElementType() ?? (list.GenericTypeArguments is [Type item] ? item : null);

    private static object? ListOf(Type list, Type item, object?[] items)
    {
        var array = Array.CreateInstance(item, items.Length);
        for (int i = 0; i < items.Length; i++)
        {
            array.SetValue(To(item, items[i]), i);
        }
        return list.IsInstanceOfType(array) ? array : Activator.CreateInstance(list, [array]);
    }

    private static IDictionary MapOf(Type key, Type item, IDictionary entries)
    {
        var map = (IDictionary)Activator.CreateInstance(typeof(Dictionary<,>).MakeGenericType(key, item))!;
        foreach (DictionaryEntry entry in entries)
        {
            map.Add(To(key, entry.Key)!, To(item, entry.Value));
        }
        return map;
    }
}
