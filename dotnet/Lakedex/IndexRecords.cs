namespace Lakedex;

/// <summary>Whether an index is in use.</summary>
public enum IndexState
{
    /// <summary>Queries may use it.</summary>
    Active,
    /// <summary>It can be restored, until it is vacuumed.</summary>
    Deleted,
    /// <summary>Its log cannot be read, so little is known of it.</summary>
    Damaged,
}

/// <summary>An index, and how much of its table it covers now.</summary>
public record IndexInfo
{
    /// <summary>Unique in its home, whatever the case.</summary>
    public required string Name { get; init; }
    /// <summary>The table. Null if the index is damaged.</summary>
    public required string? Source { get; init; }
    /// <summary>Null if the index is damaged.</summary>
    public required IndexKind? Kind { get; init; }
    /// <summary>Of a skipping index, the columns with sketches.</summary>
    public required IReadOnlyList<string> Keys { get; init; }
    /// <summary>The columns that are stored beside the keys.</summary>
    public required IReadOnlyList<string> Include { get; init; }
    /// <summary>Of a search index, the columns that it searches by substring.</summary>
    public required IReadOnlyList<string>? Text { get; init; }
    /// <summary>Of a covering index.</summary>
    public required IndexLayout? Layout { get; init; }
    /// <summary>Of the hash layout.</summary>
    public required long? Buckets { get; init; }
    /// <summary>Its columns and their types.</summary>
    public required string? Schema { get; init; }
    /// <summary>Its folder.</summary>
    public required string Location { get; init; }
    /// <summary>Whether it is in use.</summary>
    public required IndexState State { get; init; }
    /// <summary>From 0. Null if the index is damaged.</summary>
    public required long? Version { get; init; }
    /// <summary>The table's snapshot that this version was built from.</summary>
    public required long? Snapshot { get; init; }
    /// <summary>Its size. Null if the index is damaged.</summary>
    public required long? Bytes { get; init; }
    /// <summary>Of its whole folder, with the files of earlier versions that vacuum has yet to remove.</summary>
    public long? DiskBytes { get; init; }
    /// <summary>The covered share of the table's bytes, from 0 to 1. Null if the table is out of reach.</summary>
    public required double? Coverage { get; init; }
    /// <summary>Of a skipping index, by column.</summary>
    public required IReadOnlyDictionary<string, Sketches>? Sketches { get; init; }
}

/// <summary>An index in detail. What it says of the table is null if that is out of reach.</summary>
public sealed record IndexDescription : IndexInfo
{
    /// <summary>The predicate that limits which files it covers.</summary>
    public required string? Partitions { get; init; }
    /// <summary>The rows that it has indexed.</summary>
    public required long Rows { get; init; }
    /// <summary>The sorted parts that a lookup searches.</summary>
    public required long Runs { get; init; }
    /// <summary>The index's own files.</summary>
    public required long Files { get; init; }
    /// <summary>The table's snapshot now.</summary>
    public required long? TableSnapshot { get; init; }
    /// <summary>The table's files that it covers.</summary>
    public required long? CoveredFiles { get; init; }
    /// <summary>The files that the table has gained since the last refresh.</summary>
    public required long? AppendedFiles { get; init; }
    /// <summary>Their size.</summary>
    public required long? AppendedBytes { get; init; }
    /// <summary>The files that the table has lost since then.</summary>
    public required long? RemovedFiles { get; init; }
    /// <summary>Their size.</summary>
    public required long? RemovedBytes { get; init; }
    /// <summary>How far it is behind the table.</summary>
    public required double? LagSeconds { get; init; }
}

/// <summary>One version in an index's history.</summary>
public sealed record IndexVersion
{
    /// <summary>From 0.</summary>
    public required long Version { get; init; }
    /// <summary>What made it, such as <c>refresh</c>.</summary>
    public required string Operation { get; init; }
    /// <summary>The table's snapshot that it was built from.</summary>
    public required long? Snapshot { get; init; }
    /// <summary>When it was made.</summary>
    public required DateTimeOffset Time { get; init; }
    /// <summary>The sorted parts that a lookup searches.</summary>
    public required long Runs { get; init; }
    /// <summary>Its size.</summary>
    public required long Bytes { get; init; }
    /// <summary>False once vacuum has removed its files.</summary>
    public required bool Retained { get; init; }
}

/// <summary>Whether an index is sound, and fresh enough.</summary>
public sealed record IndexStatus
{
    /// <summary>The index.</summary>
    public required string Name { get; init; }
    /// <summary>Whether it has no problems.</summary>
    public required bool Ok { get; init; }
    /// <summary>The covered share of the table's bytes, from 0 to 1.</summary>
    public required double? Coverage { get; init; }
    /// <summary>How far it is behind the table.</summary>
    public required double? LagSeconds { get; init; }
    /// <summary>The sorted parts that a lookup searches.</summary>
    public required long? Runs { get; init; }
    /// <summary>Each with its remedy.</summary>
    public required IReadOnlyList<string> Problems { get; init; }
    /// <summary>Which of <c>refresh</c>, <c>vacuum</c> and <c>purge</c> has work to do.</summary>
    public required IReadOnlyList<string> Due { get; init; }
}

/// <summary>What a maintenance call did.</summary>
public sealed record Change
{
    /// <summary>The index.</summary>
    public required string Name { get; init; }
    /// <summary>Its version afterwards.</summary>
    public required long Version { get; init; }
    /// <summary>False if there was nothing to do.</summary>
    public required bool Changed { get; init; }
    /// <summary>
    /// Data files indexed (create, refresh), leaves replaced (optimize, purge), or files removed (vacuum).
    /// </summary>
    public required long Files { get; init; }
    /// <summary>Bytes written; for vacuum, bytes freed.</summary>
    public required long Bytes { get; init; }
    /// <summary>Such as <c>refresh</c>.</summary>
    public required string Operation { get; init; }
    /// <summary>The outcome, for people.</summary>
    public required string Message { get; init; }
    /// <summary>The deleted rows that a purge erased, or would.</summary>
    public required long Rows { get; init; }
}

/// <summary>What an audit found in one index.</summary>
public sealed record Finding
{
    /// <summary>The index.</summary>
    public required string Name { get; init; }
    /// <summary>
    /// ACTIVE, DELETED, DAMAGED, LEFTOVER (of a killed build or a replaced index) or USAGE (the record of usage).
    /// </summary>
    public required string State { get; init; }
    /// <summary>Its folder.</summary>
    public required string Location { get; init; }
    /// <summary>The stored entries that match, or may. A file that cannot be read counts as one.</summary>
    public required long Matches { get; init; }
    /// <summary>Where they are, and the remedy.</summary>
    public required string Message { get; init; }
}

/// <summary>A data file of a table.</summary>
public sealed record DataFile
{
    /// <summary>Its path or URL.</summary>
    public required string Path { get; init; }
    /// <summary>Its size.</summary>
    public required long Bytes { get; init; }
    /// <summary>Whether the table may have deleted some of its rows.</summary>
    public required bool HasDeletes { get; init; }
}

/// <summary>The result of checking an index.</summary>
public sealed record Verification
{
    /// <summary>The index.</summary>
    public required string Name { get; init; }
    /// <summary>Whether no problem remains.</summary>
    public required bool Ok { get; init; }
    /// <summary>Those that remain.</summary>
    public required IReadOnlyList<string> Problems { get; init; }
    /// <summary>Those that a repair removed.</summary>
    public required IReadOnlyList<string> Repaired { get; init; }
}
