using System.Collections;
using System.Data.Common;
using System.Runtime.CompilerServices;

namespace Lakedex.Tests;

/// <summary>What the tests share. The Iceberg table <c>people</c> has the ids 0 to 299.</summary>
internal static class Check
{
    public const string Lookup = "SELECT name FROM lakedex_scan('people') WHERE id = 42";
    public const string Endless = "FROM range(1000000000000000)";

    public static LakedexConnection Open() => LakedexConnection.Open(
        "home", settings: new Dictionary<string, object> { ["autoinstall_known_extensions"] = false });

    public static LakedexConnection OpenIndexed()
    {
        LakedexConnection dex = Open();
        dex.CreateIndex("i", "people", new() { Keys = ["id"], Include = ["name"] });
        return dex;
    }

    /// <summary>The only value of a query.</summary>
    public static T One<T>(this LakedexConnection dex, string sql, params object?[] parameters)
    {
        using DbDataReader rows = dex.Query(sql, parameters);
        True(rows.Read());
        T value = rows.GetFieldValue<T>(0);
        True(!rows.Read());
        return value;
    }

    public static void True(bool holds, [CallerArgumentExpression(nameof(holds))] string? what = null)
    {
        if (!holds)
        {
            throw new InvalidOperationException($"Not so: {what}");
        }
    }

    public static void Same<T>(T expected, T actual) =>
        True(Spelled(expected) == Spelled(actual), $"{Spelled(actual)} is {Spelled(expected)}");

    public static void Items<T>(T[] expected, IEnumerable<T> actual) => Same(expected, [.. actual]);

    public static T Throws<T>(Action work, string words = "") where T : Exception
    {
        try
        {
            work();
        }
        catch (T error) when (error.Message.Contains(words, StringComparison.Ordinal))
        {
            return error;
        }
        throw new InvalidOperationException($"No {typeof(T).Name} was thrown.");
    }

    // With the types, and all digits.
    private static string Spelled(object? value) => value switch
    {
        null => "null",
        IDictionary map =>
            $"{{{string.Join(", ", map.Keys.Cast<object>().Select(key => Spelled((key, Spelled(map[key])))))}}}",
        IEnumerable items and not string => $"[{string.Join(", ", items.Cast<object?>().Select(Spelled))}]",
        DateTime or DateTimeOffset or TimeOnly => $"{value.GetType().Name} {value:O}",
        _ => $"{value.GetType().Name} {value}",
    };
}
