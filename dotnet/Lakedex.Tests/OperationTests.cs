namespace Lakedex.Tests;

internal static class OperationTests
{
    public static void TestAnIndexIsUsedAndInspected()
    {
        using var dex = OpenIndexed();
        Same("name-42", dex.One<string>(Lookup));
        Explanation plan = dex.Explain(Lookup, profile: true);
        Items(["i"], plan.IndexesUsed);
        True(plan is { DataFiles: [], FilesWithout: 3, BytesRead: > 0 } && plan.ToString() == plan.Text);
        True(dex.Indexes("people")
            is [{ Name: "i", Kind: IndexKind.Covering, Keys: ["id"], Coverage: 1, Sketches: null }]);
        True(dex.DescribeIndex("i")
            is { Rows: 300, Layout: IndexLayout.Sorted, State: IndexState.Active, Buckets: null });
        True((DateTimeOffset.UtcNow - dex.History("i").Single().Time).Duration() < TimeSpan.FromMinutes(20));
        True(dex.Status("i", maxUncovered: 0, maxAge: TimeSpan.FromHours(1)) is [{ Ok: true, Problems: [] }]);
        dex.Disable();
        True(dex.WhyNot(Lookup) is [{ Code: "DISABLED" }]);
        dex.Enable();
        True(dex.WhyNot(Lookup) is []);
    }

    // The asynchronous forms call the others.
    public static async Task TestAnIndexIsMaintained()
    {
        using var dex = Open();
        IndexDefinition definition = new() { Keys = ["id"], Include = ["name"] };
        True(await dex.CreateIndexAsync("i", "people", definition) is { Changed: true, Files: 3, Version: 0 });
        True(await dex.CreateIndexAsync("i", "people", definition, ifNotExists: true) is { Changed: false });
        True(await dex.CreateIndexAsync("i", "people", definition, replace: true) is { Changed: true });
        True(await dex.RefreshIndexAsync("i") is { Changed: false });
        True(await dex.RefreshIndexAsync("i", RefreshMode.Full) is { Changed: true });
        True(await dex.OptimizeIndexAsync("i", OptimizeMode.Full) is { Operation: "optimize" });
        True(await dex.VacuumIndexAsync("i", TimeSpan.Zero, dryRun: true) is { Files: > 0 });
        True(await dex.MaintainIndexAsync("i", 0.5, 4, TimeSpan.Zero) is [{ Operation: "vacuum" }]);
        True(await dex.PurgeIndexAsync("i") is { Operation: "purge" });
        True(await dex.PurgeTableAsync("people") is [{ Name: "i" }]);
        True(await dex.PurgeIndexAsync("i", dryRun: true) is { Changed: false, Rows: 0 });
        True(await dex.PurgeTableAsync("people", dryRun: true) is [{ Changed: false, Rows: 0 }]);
        True(await dex.AuditAsync("people", "id = 42") is [{ Name: "i", State: "ACTIVE", Matches: 1 }]);
        True(await dex.FilesAsync("people", "id = 42") is [{ Bytes: > 0, HasDeletes: false }]);
        True(await dex.VerifyIndexAsync("i") is { Ok: true });
        True(await dex.StatusAsync(source: "people") is [{ Ok: true, Due: [] }]);
        True(await dex.HistoryAsync("i") is [{ Operation: "create" }, ..]);
        await dex.DeleteIndexAsync("i");
        True(await dex.WhyNotAsync(Lookup) is [{ Index: "i", Code: "DELETED" }]);
        True(await dex.DescribeIndexAsync("i") is { State: IndexState.Deleted });
        await dex.VacuumIndexAsync("i", spareDeleted: true);
        await dex.RestoreIndexAsync("i");
        True(await dex.ExplainAsync(Lookup) is { IndexesUsed: ["i"] });
        Same("name-42", dex.One<string>(Lookup));
        await dex.DeleteIndexAsync("i");
        await dex.VacuumIndexAsync("i");
        True(await dex.IndexesAsync() is []);
    }

    public static void TestEveryPartOfADefinitionArrives()
    {
        using var dex = Open();
        dex.CreateIndex("h", "people", new() { Keys = ["id"], Layout = IndexLayout.Hash, Buckets = 4 });
        True(dex.DescribeIndex("h") is { Layout: IndexLayout.Hash, Buckets: 4 });
        Throws<UsageException>(() =>
            dex.CreateIndex("p", "people", new() { Keys = ["id"], Partitions = "id > 0" }), "id > 0");
        dex.CreateIndex("z", "people", new() { Keys = ["id", "city"], Layout = IndexLayout.ZOrder });
        Same(IndexLayout.ZOrder, dex.DescribeIndex("z").Layout);

        File.WriteAllText("it's.txt", "1;x\n2;y\n");
        var sketches =
            new Dictionary<string, Sketches> { ["a"] = Sketches.MinMax | Sketches.Bloom, ["b"] = Sketches.Values };
        var columns = new Dictionary<string, string> { ["a"] = "BIGINT", ["b"] = "VARCHAR" };
        IndexDefinition definition = new()
        {
            Sketches = sketches,
            FalsePositiveRate = 0.01,
            Format = "csv",
            ReaderOptions =
                new Dictionary<string, object> { ["delim"] = ';', ["header"] = false, ["columns"] = columns },
        };
        dex.CreateIndex("s", "it's.txt", definition);
        Same(sketches, dex.DescribeIndex("s").Sketches);
        True(dex.DescribeIndex("s") is { Kind: IndexKind.Skipping, Layout: null });
        True(dex.Analyze("it's.txt", ["b"], definition) is [{ Column: "b", Files: 1 }]);
        Throws<UsageException>(() =>
            dex.CreateIndex("t", "it's.txt", definition with { FalsePositiveRate = 2 }), "rate");
    }

    public static void TestSearchIndex()
    {
        const string Query = "SELECT id FROM lakedex_scan('people') WHERE name LIKE '%ame-142%'";
        using var dex = Open();
        dex.CreateIndex("v", "people", new() { Kind = IndexKind.Search, Keys = ["id"] });
        dex.CreateIndex("t", "people", new() { Text = ["name"] });
        True(dex.DescribeIndex("v") is { Kind: IndexKind.Search, Keys: ["id"] });
        True(dex.DescribeIndex("t") is { Kind: IndexKind.Search, Keys: [], Text: ["name"] });
        dex.Execute("SET lakedex_force = true");
        Same(142L, dex.One<long>(Query));
        Items(["t"], dex.Explain(Query).IndexesUsed);
    }

    public static async Task TestAdviceAndUsage()
    {
        const string Query = "SELECT name FROM lakedex_scan('crowd') WHERE id = 42";
        using var dex = Open();
        True(await dex.AnalyzeAsync("crowd", ["id"]) is [{ Column: "id", MostFiles: 20 }]);
        True(await dex.WhatIfAsync(Query, "crowd", new() { Keys = ["id"], Include = ["name"] }, "maybe")
            is { IndexesUsed: ["maybe"], EstimatedBytes: > 0, EstimatedSpeedup: > 1 });
        True(dex.Advise([Query], budget: 0, QueryEngine.Spark).Recommendations is []);
        Advice advice = await dex.AdviseAsync(["SELEC 1", Query]);
        True(advice
            is { Skipped: [{ Number: 1, Text: "SELEC 1" }], Recommendations: [{ Keys: ["id"], Queries: [2] }] });
        Change created = await dex.CreateIndexAsync(advice.Recommendations[0]);
        Items([created.Name], dex.Explain(Query).IndexesUsed);

        dex.RecordUsage();
        Same("name-42", dex.One<string>(Query));
        dex.RecordUsage(false);
        Same("name-42", dex.One<string>(Query));
        True(await dex.UsageAsync("crowd", days: 1) is [{ Hits: 1, Unused: false, LastUsed: not null }]);
        await dex.ClearUsageAsync();
        True(dex.Usage() is [{ Hits: 0, Unused: null, LastUsed: null }]);
    }

    public static void TestDamageIsWarnedOfAndListed()
    {
        OpenIndexed().Dispose();
        File.Delete(Directory.GetFiles("home", "*.parquet", SearchOption.AllDirectories).Single());
        var warnings = new List<string>();
        LakedexConnection.Warning += _ => throw new InvalidOperationException();
        LakedexConnection.Warning += warnings.Add;
        using (var dex = Open())
        {
            Same("name-42", dex.One<string>(Lookup));
            True(warnings.Single().Contains("'i'", StringComparison.Ordinal));
            True(dex.VerifyIndex("i", repair: true) is { Ok: true, Repaired: [_, ..] });
            foreach (string file
                in Directory.GetFiles(dex.DescribeIndex("i").Location, "*", SearchOption.AllDirectories))
            {
                File.WriteAllText(file, "damaged");
            }
        }
        using var later = Open();
        True(later.Indexes() is [{ Name: "i", State: IndexState.Damaged, Kind: null }]);
        True(later.Status() is [{ Ok: false, Problems: [_, ..] }]);
    }

    public static void TestErrorsHaveTypes()
    {
        using var dex = OpenIndexed();
        Throws<UsageException>(() => dex.CreateIndex("j", "people", new() { Keys = ["idd"] }), "Did you mean");
        Throws<NotFoundException>(() => dex.History("jö"), "'jö'");
        Throws<StorageException>(() => dex.Query("FROM 'absent.parquet'"), "absent.parquet");
        Throws<UnsupportedException>(() => dex.Query("FROM lakedex_scan('orc')"), "ORC");
        Same("name", Throws<ArgumentNullException>(() => dex.DeleteIndex(null!)).ParamName);
        Throws<ArgumentException>(() => dex.DeleteIndex("i\0j"), "NUL");
        Throws<ArgumentException>(() => dex.Query("SELECT ?", ["\ud800"]));
        List<object> endless = [];
        endless.Add(endless);
        Throws<ArgumentException>(() => dex.Query("SELECT ?", [endless]), "holds itself");
        Throws<ArgumentException>(() => dex.Query("SELECT ?", [new Version()]), "no type in SQL");
        using var other = dex.Connect();
        dex.Execute("CREATE TABLE t AS SELECT 1; BEGIN; DELETE FROM t");
        True(Throws<ConflictException>(() => other.Execute("DELETE FROM t")).IsTransient);
        Items(["i"], other.Explain(Lookup).IndexesUsed);
    }
}
