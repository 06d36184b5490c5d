using Lakedex.Interop;
using static Lakedex.Interop.Arguments;

namespace Lakedex;

public sealed unsafe partial class LakedexConnection
{
    /// <summary>
    /// Indexes the table at a path or URL, or one named <c>catalog.namespace.table</c>. If the name is taken,
    /// <paramref name="ifNotExists"/> keeps that index, and <paramref name="replace"/> swaps it atomically.
    /// </summary>
    public Change CreateIndex(
        string name, string source, IndexDefinition definition, bool ifNotExists = false, bool replace = false,
        CancellationToken cancellationToken = default) =>
        Call<Change>(
            (dex, options, rows) => Native.lakedex_create_index(dex, Text(name), Text(source), options, rows),
            [.. Required(definition).Named(), ("if_not_exists", ifNotExists), ("replace", replace)],
            cancellationToken)[0];

    /// <summary>Builds an index that the advisor recommends.</summary>
    public Change CreateIndex(Recommendation recommendation, CancellationToken cancellationToken = default) =>
        Records.Read<Change>(Query(Required(recommendation).Sql, cancellationToken))[0];

    /// <summary>Catches up with the table. <paramref name="source"/> says where that is now, if it was moved.</summary>
    public Change RefreshIndex(
        string name, RefreshMode mode = RefreshMode.Incremental, string? source = null,
        CancellationToken cancellationToken = default) =>
        Call<Change>(
            (dex, options, rows) => Native.lakedex_refresh_index(dex, Text(name), options, rows),
            [("mode", Word(mode)), ("source", source)], cancellationToken)[0];

    /// <summary>Merges an index's runs.</summary>
    public Change OptimizeIndex(
        string name, OptimizeMode mode = OptimizeMode.Quick, CancellationToken cancellationToken = default) =>
        Call<Change>(
            (dex, options, rows) => Native.lakedex_optimize_index(dex, Text(name), options, rows),
            [("mode", Word(mode))], cancellationToken)[0];

    /// <summary>Takes an index out of use. Its files stay until it is vacuumed.</summary>
    public Change DeleteIndex(string name, CancellationToken cancellationToken = default) =>
        Call<Change>(
            (dex, options, rows) => Native.lakedex_delete_index(dex, Text(name), options, rows),
            [], cancellationToken)[0];

    /// <summary>Puts a deleted index back into use.</summary>
    public Change RestoreIndex(string name, CancellationToken cancellationToken = default) =>
        Call<Change>(
            (dex, options, rows) => Native.lakedex_restore_index(dex, Text(name), options, rows),
            [], cancellationToken)[0];

    /// <summary>
    /// Removes a deleted index for good, or an active one's files that fell out of use <paramref name="grace"/> (a
    /// day) ago and its entries of data files that no longer exist.
    /// </summary>
    public Change VacuumIndex(
        string name, TimeSpan? grace = null, bool dryRun = false, CancellationToken cancellationToken = default) =>
        VacuumIndex(name, spareDeleted: false, grace, dryRun, cancellationToken);

    /// <summary>
    /// Vacuums an index. With <paramref name="spareDeleted"/>, a deleted one stays restorable until
    /// <paramref name="grace"/> has passed.
    /// </summary>
    public Change VacuumIndex(
        string name, bool spareDeleted, TimeSpan? grace = null, bool dryRun = false,
        CancellationToken cancellationToken = default) =>
        Call<Change>(
            (dex, options, rows) => Native.lakedex_vacuum_index(dex, Text(name), options, rows),
            [("grace", grace?.TotalSeconds), ("dry_run", dryRun), ("spare_deleted", spareDeleted)],
            cancellationToken)[0];

    /// <summary>Erases the values of rows that the table no longer has from every file of an index.</summary>
    public Change PurgeIndex(string name, CancellationToken cancellationToken = default) =>
        PurgeIndex(name, dryRun: false, cancellationToken);

    /// <summary>Purges an index, or with <paramref name="dryRun"/> only counts the rows.</summary>
    public Change PurgeIndex(string name, bool dryRun, CancellationToken cancellationToken = default) =>
        Call<Change>(
            (dex, options, rows) => Native.lakedex_purge_index(dex, Text(name), options, rows),
            [("dry_run", dryRun)], cancellationToken)[0];

    /// <summary>Purges each index that was made of a table or in its place, deleted ones included.</summary>
    public IReadOnlyList<Change> PurgeTable(string source, CancellationToken cancellationToken = default) =>
        PurgeTable(source, dryRun: false, cancellationToken);

    /// <summary>Purges a table's indexes, or with <paramref name="dryRun"/> only counts the rows.</summary>
    public IReadOnlyList<Change> PurgeTable(
        string source, bool dryRun, CancellationToken cancellationToken = default) =>
        Call<Change>(
            (dex, options, rows) => Native.lakedex_purge_table(dex, Text(source), options, rows),
            [("dry_run", dryRun)], cancellationToken);

    /// <summary>
    /// For each index that was made of a table or in its place: how many stored entries match the SQL condition
    /// <paramref name="where"/>, or may.
    /// </summary>
    public IReadOnlyList<Finding> Audit(string source, string where, CancellationToken cancellationToken = default) =>
        Call<Finding>(
            (dex, options, rows) => Native.lakedex_audit(dex, Text(source), Text(where), options, rows),
            [], cancellationToken);

    /// <summary>
    /// Refreshes above an uncovered share of <paramref name="maxUncovered"/> (0), optimizes above
    /// <paramref name="maxRuns"/> (8), and vacuums. Returns the actions that changed something.
    /// </summary>
    public IReadOnlyList<Change> MaintainIndex(
        string name, double? maxUncovered = null, int? maxRuns = null, TimeSpan? grace = null,
        CancellationToken cancellationToken = default) =>
        Call<Change>(
            (dex, options, rows) => Native.lakedex_maintain_index(dex, Text(name), options, rows),
            [("max_uncovered", maxUncovered), ("max_runs", maxRuns), ("grace", grace?.TotalSeconds)],
            cancellationToken);

    /// <summary>
    /// Checks an index's checksums, and its rows against the table. <paramref name="repair"/> rebuilds the damaged
    /// parts.
    /// </summary>
    public Verification VerifyIndex(string name, bool repair = false, CancellationToken cancellationToken = default) =>
        Call<Verification>(
            (dex, options, rows) => Native.lakedex_verify_index(dex, Text(name), options, rows),
            [("repair", repair)], cancellationToken)[0];

    /// <summary>The data files that may hold a row that meets the SQL condition <paramref name="where"/>.</summary>
    public IReadOnlyList<DataFile> Files(
        string source, string where, long? snapshot = null, SourceOptions? reading = null,
        CancellationToken cancellationToken = default) =>
        Call<DataFile>(
            (dex, options, rows) => Native.lakedex_files(dex, Text(source), Text(where), options, rows),
            [("snapshot", snapshot), .. reading?.Reading() ?? []], cancellationToken);

    /// <summary>The home's indexes, or those of one table, deleted ones included.</summary>
    public IReadOnlyList<IndexInfo> Indexes(string? source = null, CancellationToken cancellationToken = default) =>
        Call<IndexInfo>(Native.lakedex_indexes, [("source", source)], cancellationToken);

    /// <summary>An index's definition and size, and how far the table has moved on.</summary>
    public IndexDescription DescribeIndex(string name, CancellationToken cancellationToken = default) =>
        Call<IndexDescription>(
            (dex, options, rows) => Native.lakedex_describe_index(dex, Text(name), options, rows),
            [], cancellationToken)[0];

    /// <summary>Every version of an index, oldest first.</summary>
    public IReadOnlyList<IndexVersion> History(string name, CancellationToken cancellationToken = default) =>
        Call<IndexVersion>(
            (dex, options, rows) => Native.lakedex_history(dex, Text(name), options, rows),
            [], cancellationToken);

    /// <summary>
    /// Checks active indexes for damage, and against limits for the table's uncovered share and for the lag.
    /// </summary>
    public IReadOnlyList<IndexStatus> Status(
        string? name = null, string? source = null, double? maxUncovered = null, TimeSpan? maxAge = null,
        CancellationToken cancellationToken = default) =>
        Call<IndexStatus>(
            Native.lakedex_status,
            [("name", name), ("source", source), ("max_uncovered", maxUncovered), ("max_age", maxAge?.TotalSeconds)],
            cancellationToken);

    /// <summary>
    /// A query's plan, files and bytes, with and without indexes. <paramref name="profile"/> runs it, to count what
    /// it reads.
    /// </summary>
    public Explanation Explain(string query, bool profile = false, CancellationToken cancellationToken = default) =>
        Call<Explanation>(
            (dex, options, rows) => Native.lakedex_explain(dex, Text(query), options, rows),
            [("profile", profile)], cancellationToken)[0];

    /// <summary>The reason for each index that a query does not use.</summary>
    public IReadOnlyList<Reason> WhyNot(string query, CancellationToken cancellationToken = default) =>
        Call<Reason>(
            (dex, options, rows) => Native.lakedex_why_not(dex, Text(query), options, rows),
            [], cancellationToken);

    /// <summary>Explains a query as if the table had an index. It reads only a sample.</summary>
    public Forecast WhatIf(
        string query, string source, IndexDefinition definition, string? name = null,
        CancellationToken cancellationToken = default) =>
        Call<Forecast>(
            (dex, options, rows) => Native.lakedex_what_if(dex, Text(query), Text(source), options, rows),
            [.. Required(definition).Named(), ("name", name)], cancellationToken)[0];

    /// <summary>
    /// For each column, how many files a lookup reads without an index. It reads only the table's metadata.
    /// </summary>
    public IReadOnlyList<Analysis> Analyze(
        string source, IEnumerable<string> columns, SourceOptions? reading = null,
        CancellationToken cancellationToken = default) =>
        Call<Analysis>(
            (dex, options, rows) => Native.lakedex_analyze(dex, Text(source), options, rows),
            [("columns", Required(columns)), .. reading?.Reading() ?? []], cancellationToken);

    /// <summary>
    /// The indexes to add for some queries, or else for those recorded in the last <paramref name="days"/> (30).
    /// <paramref name="budget"/> is in bytes, and holds the tables' present indexes too. By default it is the size of
    /// the tables.
    /// </summary>
    public Advice Advise(
        IEnumerable<string>? queries = null, long? budget = null, QueryEngine engine = QueryEngine.DuckDB,
        int? days = null, CancellationToken cancellationToken = default) =>
        Records.ReadAdvice(Start(
            Native.lakedex_advise,
            [("queries", queries), ("budget", budget), ("engine", Word(engine)), ("days", days)], cancellationToken));

    /// <summary>
    /// How much each index was used in the last <paramref name="days"/> (30), as far as that was recorded.
    /// </summary>
    public IReadOnlyList<IndexUsage> Usage(
        string? source = null, int? days = null, CancellationToken cancellationToken = default) =>
        Call<IndexUsage>(Native.lakedex_usage, [("source", source), ("days", days)], cancellationToken);

    /// <summary>Removes this home's record of usage.</summary>
    public void ClearUsage(CancellationToken cancellationToken = default) =>
        Start(Native.lakedex_clear_usage, [], cancellationToken).Dispose();
}
