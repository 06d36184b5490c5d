using System.Data.Common;
using System.Runtime.CompilerServices;

namespace Lakedex.Tests;

internal static class LifetimeTests
{
    private const string EndlessSum = $"SELECT sum(range) {Endless}";

    public static async Task TestATokenStopsItsOwnCall()
    {
        using var dex = OpenIndexed();
        Func<CancellationToken, Task>[] calls =
        [
            token => dex.ExecuteAsync(Endless, null, token),
            token => dex.QueryAsync(EndlessSum, token),
            token => dex.ExplainAsync(EndlessSum, profile: true, token),
            token => Task.Run(() => Drain(dex.Query(Endless, token)), token),
            token => DrainAsync(dex.Query(Endless, CancellationToken.None), token),
        ];
        // Some tokens fire before the call starts, and some at any point within it.
        int[] delays = [0, 1, 2, 5, 60];
        foreach ((var call, int delay) in calls.SelectMany(call => delays.Select(delay => (call, delay))))
        {
            using var source = new CancellationTokenSource(delay);
            Task task = call(source.Token);
            Same(source.Token, Throws<OperationCanceledException>(task.GetAwaiter().GetResult).CancellationToken);
            True(task.IsCanceled);
            Same("name-42", dex.One<string>(Lookup));
        }
        Throws<OperationCanceledException>(() => dex.DeleteIndex("i", new CancellationToken(canceled: true)));
        Items(["i"], (await dex.ExplainAsync(Lookup)).IndexesUsed);
    }

    public static async Task TestCallsTakeTurnsAndConnectionsRunSideBySide()
    {
        using var dex = OpenIndexed();
        var plans = await Task.WhenAll(Enumerable.Range(0, 8).Select(_ => dex.ExplainAsync(Lookup)));
        True(plans.All(plan => plan.IndexesUsed is ["i"]));
        using DbDataReader open = await dex.QueryAsync(Endless);
        Throws<UsageException>(() => dex.Indexes(), "busy");
        Parallel.For(0, 20, id =>
        {
            using var own = dex.Connect();
            Same($"name-{id}", own.One<string>("SELECT name FROM lakedex_scan('people') WHERE id = ?", id));
        });
        True(open.Read() && open.GetInt64(0) == 0);
    }

    public static void TestALateErrorIsNoEnd()
    {
        using var dex = Open();
        using DbDataReader rows = dex.Query("SELECT if(range < 3000000, range, error('late')) FROM range(4000000)");
        Throws<UsageException>(() => _ = rows.Cast<object>().Count(), "late");
        Throws<UsageException>(() => rows.Read(), "late");
    }

    public static void TestHandlesAreReleasedInAnyOrder()
    {
        var dex = LakedexConnection.Open("home", "own.db");
        DbDataReader rows = dex.Query(Endless);
        True(rows.Read());
        dex.Dispose();
        dex.Dispose();
        Same(0, rows.GetInt32(0));
        Throws<ObjectDisposedException>(() => Drain(rows));
        Throws<ObjectDisposedException>(() => dex.Indexes());

        Abandon();
        GC.Collect();
        GC.WaitForPendingFinalizers();
        // A file cannot be opened while anything of its database is left.
        LakedexConnection.Open("home", "own.db").Dispose();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static void Abandon() => True(LakedexConnection.Open("home", "own.db").Query(Endless).Read());

    private static void Drain(DbDataReader rows)
    {
        using (rows)
        {
            while (rows.Read())
            {
            }
        }
    }

    private static async Task DrainAsync(DbDataReader rows, CancellationToken token)
    {
        await using (rows)
        {
            while (await rows.ReadAsync(token))
            {
            }
        }
    }
}
