using System.Data.Common;

namespace Lakedex;

// The engine's calls block, so these run them on the thread pool.
public sealed partial class LakedexConnection
{
    /// <inheritdoc cref="Query(string, CancellationToken)"/>
    public Task<DbDataReader> QueryAsync(string sql, CancellationToken cancellationToken = default) =>
        QueryAsync(sql, [], cancellationToken);

    /// <inheritdoc cref="Query(string, IReadOnlyList{object}, CancellationToken)"/>
    public Task<DbDataReader> QueryAsync(
        string sql, IReadOnlyList<object?> parameters, CancellationToken cancellationToken = default) =>
        Task.Run(() => Query(sql, parameters, cancellationToken), cancellationToken);

    /// <inheritdoc cref="Query(string, IReadOnlyDictionary{string, object}, CancellationToken)"/>
    public Task<DbDataReader> QueryAsync(
        string sql, IReadOnlyDictionary<string, object?> parameters, CancellationToken cancellationToken = default) =>
        Task.Run(() => Query(sql, parameters, cancellationToken), cancellationToken);

    /// <inheritdoc cref="Execute"/>
    public Task ExecuteAsync(
        string sql, IReadOnlyList<object?>? parameters = null, CancellationToken cancellationToken = default) =>
        Task.Run(() => Execute(sql, parameters, cancellationToken), cancellationToken);

    /// <inheritdoc cref="CreateIndex(string, string, IndexDefinition, bool, bool, CancellationToken)"/>
    public Task<Change> CreateIndexAsync(
        string name, string source, IndexDefinition definition, bool ifNotExists = false, bool replace = false,
        CancellationToken cancellationToken = default) =>
        Task.Run(() => CreateIndex(name, source, definition, ifNotExists, replace, cancellationToken),
            cancellationToken);

    /// <inheritdoc cref="CreateIndex(Recommendation, CancellationToken)"/>
    public Task<Change> CreateIndexAsync(
        Recommendation recommendation, CancellationToken cancellationToken = default) =>
        Task.Run(() => CreateIndex(recommendation, cancellationToken), cancellationToken);

    /// <inheritdoc cref="RefreshIndex"/>
    public Task<Change> RefreshIndexAsync(
        string name, RefreshMode mode = RefreshMode.Incremental, string? source = null,
        CancellationToken cancellationToken = default) =>
        Task.Run(() => RefreshIndex(name, mode, source, cancellationToken), cancellationToken);

    /// <inheritdoc cref="OptimizeIndex"/>
    public Task<Change> OptimizeIndexAsync(
        string name, OptimizeMode mode = OptimizeMode.Quick, CancellationToken cancellationToken = default) =>
        Task.Run(() => OptimizeIndex(name, mode, cancellationToken), cancellationToken);

    /// <inheritdoc cref="DeleteIndex"/>
    public Task<Change> DeleteIndexAsync(string name, CancellationToken cancellationToken = default) =>
        Task.Run(() => DeleteIndex(name, cancellationToken), cancellationToken);

    /// <inheritdoc cref="RestoreIndex"/>
    public Task<Change> RestoreIndexAsync(string name, CancellationToken cancellationToken = default) =>
        Task.Run(() => RestoreIndex(name, cancellationToken), cancellationToken);

    /// <inheritdoc cref="VacuumIndex(string, TimeSpan?, bool, CancellationToken)"/>
    public Task<Change> VacuumIndexAsync(
        string name, TimeSpan? grace = null, bool dryRun = false, CancellationToken cancellationToken = default) =>
        Task.Run(() => VacuumIndex(name, grace, dryRun, cancellationToken), cancellationToken);

    /// <inheritdoc cref="VacuumIndex(string, bool, TimeSpan?, bool, CancellationToken)"/>
    public Task<Change> VacuumIndexAsync(
        string name, bool spareDeleted, TimeSpan? grace = null, bool dryRun = false,
        CancellationToken cancellationToken = default) =>
        Task.Run(() => VacuumIndex(name, spareDeleted, grace, dryRun, cancellationToken), cancellationToken);

    /// <inheritdoc cref="PurgeIndex(string, CancellationToken)"/>
    public Task<Change> PurgeIndexAsync(string name, CancellationToken cancellationToken = default) =>
        Task.Run(() => PurgeIndex(name, cancellationToken), cancellationToken);

    /// <inheritdoc cref="PurgeIndex(string, bool, CancellationToken)"/>
    public Task<Change> PurgeIndexAsync(string name, bool dryRun, CancellationToken cancellationToken = default) =>
        Task.Run(() => PurgeIndex(name, dryRun, cancellationToken), cancellationToken);

    /// <inheritdoc cref="PurgeTable(string, CancellationToken)"/>
    public Task<IReadOnlyList<Change>> PurgeTableAsync(string source, CancellationToken cancellationToken = default) =>
        Task.Run(() => PurgeTable(source, cancellationToken), cancellationToken);

    /// <inheritdoc cref="PurgeTable(string, bool, CancellationToken)"/>
    public Task<IReadOnlyList<Change>> PurgeTableAsync(
        string source, bool dryRun, CancellationToken cancellationToken = default) =>
        Task.Run(() => PurgeTable(source, dryRun, cancellationToken), cancellationToken);

    /// <inheritdoc cref="Files"/>
    public Task<IReadOnlyList<DataFile>> FilesAsync(
        string source, string where, long? snapshot = null, SourceOptions? reading = null,
        CancellationToken cancellationToken = default) =>
        Task.Run(() => Files(source, where, snapshot, reading, cancellationToken), cancellationToken);

    /// <inheritdoc cref="Audit"/>
    public Task<IReadOnlyList<Finding>> AuditAsync(
        string source, string where, CancellationToken cancellationToken = default) =>
        Task.Run(() => Audit(source, where, cancellationToken), cancellationToken);

    /// <inheritdoc cref="MaintainIndex"/>
    public Task<IReadOnlyList<Change>> MaintainIndexAsync(
        string name, double? maxUncovered = null, int? maxRuns = null, TimeSpan? grace = null,
        CancellationToken cancellationToken = default) =>
        Task.Run(() => MaintainIndex(name, maxUncovered, maxRuns, grace, cancellationToken), cancellationToken);

    /// <inheritdoc cref="VerifyIndex"/>
    public Task<Verification> VerifyIndexAsync(
        string name, bool repair = false, CancellationToken cancellationToken = default) =>
        Task.Run(() => VerifyIndex(name, repair, cancellationToken), cancellationToken);

    /// <inheritdoc cref="Indexes"/>
    public Task<IReadOnlyList<IndexInfo>> IndexesAsync(
        string? source = null, CancellationToken cancellationToken = default) =>
        Task.Run(() => Indexes(source, cancellationToken), cancellationToken);

    /// <inheritdoc cref="DescribeIndex"/>
    public Task<IndexDescription> DescribeIndexAsync(string name, CancellationToken cancellationToken = default) =>
        Task.Run(() => DescribeIndex(name, cancellationToken), cancellationToken);

    /// <inheritdoc cref="History"/>
    public Task<IReadOnlyList<IndexVersion>> HistoryAsync(string name, CancellationToken cancellationToken = default) =>
        Task.Run(() => History(name, cancellationToken), cancellationToken);

    /// <inheritdoc cref="Status"/>
    public Task<IReadOnlyList<IndexStatus>> StatusAsync(
        string? name = null, string? source = null, double? maxUncovered = null, TimeSpan? maxAge = null,
        CancellationToken cancellationToken = default) =>
        Task.Run(() => Status(name, source, maxUncovered, maxAge, cancellationToken), cancellationToken);

    /// <inheritdoc cref="Explain"/>
    public Task<Explanation> ExplainAsync(
        string query, bool profile = false, CancellationToken cancellationToken = default) =>
        Task.Run(() => Explain(query, profile, cancellationToken), cancellationToken);

    /// <inheritdoc cref="WhyNot"/>
    public Task<IReadOnlyList<Reason>> WhyNotAsync(string query, CancellationToken cancellationToken = default) =>
        Task.Run(() => WhyNot(query, cancellationToken), cancellationToken);

    /// <inheritdoc cref="WhatIf"/>
    public Task<Forecast> WhatIfAsync(
        string query, string source, IndexDefinition definition, string? name = null,
        CancellationToken cancellationToken = default) =>
        Task.Run(() => WhatIf(query, source, definition, name, cancellationToken), cancellationToken);

    /// <inheritdoc cref="Analyze"/>
    public Task<IReadOnlyList<Analysis>> AnalyzeAsync(
        string source, IEnumerable<string> columns, SourceOptions? reading = null,
        CancellationToken cancellationToken = default) =>
        Task.Run(() => Analyze(source, columns, reading, cancellationToken), cancellationToken);

    /// <inheritdoc cref="Advise"/>
    public Task<Advice> AdviseAsync(
        IEnumerable<string>? queries = null, long? budget = null, QueryEngine engine = QueryEngine.DuckDB,
        int? days = null, CancellationToken cancellationToken = default) =>
        Task.Run(() => Advise(queries, budget, engine, days, cancellationToken), cancellationToken);

    /// <inheritdoc cref="Usage"/>
    public Task<IReadOnlyList<IndexUsage>> UsageAsync(
        string? source = null, int? days = null, CancellationToken cancellationToken = default) =>
        Task.Run(() => Usage(source, days, cancellationToken), cancellationToken);

    /// <inheritdoc cref="ClearUsage"/>
    public Task ClearUsageAsync(CancellationToken cancellationToken = default) =>
        Task.Run(() => ClearUsage(cancellationToken), cancellationToken);
}
