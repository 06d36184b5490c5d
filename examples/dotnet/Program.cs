// Makes a table in which min/max skipping prunes nothing, and shows an index at work on it.

using System.Data.Common;
using System.Diagnostics;
using Lakedex;

const string Lookup = "SELECT name, amount FROM lakedex_scan('events') WHERE id = 424242";

DirectoryInfo folder = Directory.CreateTempSubdirectory("lakedex-demo-");
Environment.CurrentDirectory = folder.FullName;
try
{
    using var dex = LakedexConnection.Open(home: "indexes");
    Directory.CreateDirectory("events");
    for (int file = 0; file < 40; file++)
    {
        await dex.ExecuteAsync($"""
            COPY (SELECT id, 'name-' || id AS name, id * 2 AS amount FROM range({file}, 2000000, 40) AS ids(id))
            TO 'events/{file}.parquet'
            """);
    }
    Show(dex, "Without an index");

    IndexDefinition definition = new() { Keys = ["id"], Include = ["name", "amount"] };
    Change created = await dex.CreateIndexAsync("by_id", "events", definition);
    Console.WriteLine(created.Message);
    Show(dex, "With it");

    await dex.ExecuteAsync(
        "COPY (SELECT 424242::BIGINT AS id, 'new' AS name, 1::BIGINT AS amount) TO 'events/new.parquet'");
    Show(dex, "After an append");
    await dex.RefreshIndexAsync("by_id");
    Show(dex, "After a refresh");
}
finally
{
    folder.Delete(recursive: true);
}

static void Show(LakedexConnection dex, string title)
{
    Explanation plan = dex.Explain(Lookup);
    var found = new SortedSet<string>(StringComparer.Ordinal);
    var watch = Stopwatch.StartNew();
    using (DbDataReader rows = dex.Query(Lookup))
    {
        while (rows.Read())
        {
            found.Add($"{rows.GetString(0)}={rows.GetInt64(1)}");
        }
    }
    Console.WriteLine(
        $"{title}: {string.Join(' ', found)}; indexes [{string.Join(' ', plan.IndexesUsed)}], "
        + $"data files {plan.DataFiles.Count}, {watch.Elapsed.TotalMilliseconds:F1} ms");
}
