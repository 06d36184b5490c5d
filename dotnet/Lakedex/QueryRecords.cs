namespace Lakedex;

/// <summary>A query's plan with and without indexes.</summary>
public record Explanation
{
    /// <summary>Their names.</summary>
    public required IReadOnlyList<string> IndexesUsed { get; init; }
    /// <summary>The indexes' files that the query reads.</summary>
    public required IReadOnlyList<string> IndexFiles { get; init; }
    /// <summary>The tables' files that it reads.</summary>
    public required IReadOnlyList<string> DataFiles { get; init; }
    /// <summary>The most that it is planned to read.</summary>
    public required long Bytes { get; init; }
    /// <summary>The files that it reads without indexes.</summary>
    public required long FilesWithout { get; init; }
    /// <summary>The most that it is planned to read then.</summary>
    public required long BytesWithout { get; init; }
    /// <summary>With indexes.</summary>
    public required string Plan { get; init; }
    /// <summary>Without them.</summary>
    public required string PlanWithout { get; init; }
    /// <summary>All of this as a report.</summary>
    public required string Text { get; init; }
    /// <summary>Measured. Null without a profile.</summary>
    public required long? BytesRead { get; init; }
    /// <summary>To S3, measured. Null without a profile.</summary>
    public required long? Requests { get; init; }

    /// <summary>The report.</summary>
    public sealed override string ToString() => Text;
}

/// <summary>An explanation with an index that does not exist, and so without the files that it leads to.</summary>
public sealed record Forecast : Explanation
{
    /// <summary>The index's size.</summary>
    public required long EstimatedBytes { get; init; }
    /// <summary>Of the query, beside today's indexes.</summary>
    public required double EstimatedSpeedup { get; init; }
}

/// <summary>Why a query does not use an index.</summary>
public sealed record Reason
{
    /// <summary>Null if the reason is of no one index.</summary>
    public required string? Index { get; init; }
    /// <summary>A stable code, such as <c>NO_KEY_FILTER</c>.</summary>
    public required string Code { get; init; }
    /// <summary>The reason, and what would change it.</summary>
    public required string Message { get; init; }
}

/// <summary>How many data files a lookup on one column reads without an index.</summary>
public sealed record Analysis
{
    /// <summary>The column.</summary>
    public required string Column { get; init; }
    /// <summary>The table's files.</summary>
    public required long Files { get; init; }
    /// <summary>Those whose values the table's metadata bounds.</summary>
    public required long BoundedFiles { get; init; }
    /// <summary>The files that a lookup reads on average.</summary>
    public required double AverageFiles { get; init; }
    /// <summary>And at most.</summary>
    public required long MostFiles { get; init; }
    /// <summary>The bytes of an average lookup's files.</summary>
    public required long AverageBytes { get; init; }
    /// <summary>A report with a histogram.</summary>
    public required string Text { get; init; }

    /// <summary>The report.</summary>
    public override string ToString() => Text;
}

/// <summary>What an index has done for the recorded queries, and what it costs.</summary>
public sealed record IndexUsage
{
    /// <summary>The index.</summary>
    public required string Name { get; init; }
    /// <summary>Its table.</summary>
    public required string Source { get; init; }
    /// <summary>The scans that used it.</summary>
    public required long Hits { get; init; }
    /// <summary>An estimate, which is too high where the table's own statistics would have pruned.</summary>
    public required long BytesSaved { get; init; }
    /// <summary>Its size.</summary>
    public required long Bytes { get; init; }
    /// <summary>Null if no recorded scan used it.</summary>
    public required DateTimeOffset? LastUsed { get; init; }
    /// <summary>Null if nothing was recorded since it was created.</summary>
    public required bool? Unused { get; init; }
    /// <summary>Of all tables, since it was created.</summary>
    public required long RecordedScans { get; init; }
}

/// <summary>An index that is worth its bytes. <c>CreateIndex</c> takes it.</summary>
public sealed record Recommendation
{
    /// <summary>A name that is free.</summary>
    public required string Name { get; init; }
    /// <summary>The table.</summary>
    public required string Source { get; init; }
    /// <summary>What it stores.</summary>
    public required IndexKind Kind { get; init; }
    /// <summary>Of a covering index.</summary>
    public required IndexLayout? Layout { get; init; }
    /// <summary>Of a skipping index, the columns with sketches.</summary>
    public required IReadOnlyList<string> Keys { get; init; }
    /// <summary>The columns to store beside the keys.</summary>
    public required IReadOnlyList<string> Include { get; init; }
    /// <summary>Of a search index, the columns that it searches by substring.</summary>
    public required IReadOnlyList<string>? Text { get; init; }
    /// <summary>Of each key of a skipping index.</summary>
    public required Sketches? Sketch { get; init; }
    /// <summary>The table's format.</summary>
    public required string Format { get; init; }
    /// <summary>Its size.</summary>
    public required long EstimatedBytes { get; init; }
    /// <summary>Of the queries that it helps, with all of the advice followed: their geometric mean.</summary>
    public required double EstimatedSpeedup { get; init; }
    /// <summary>Their numbers, from 1.</summary>
    public required IReadOnlyList<long> Queries { get; init; }
    /// <summary>Their texts.</summary>
    public required IReadOnlyList<string> QueryTexts { get; init; }
    /// <summary>The statement that creates it.</summary>
    public required string Sql { get; init; }
}

/// <summary>A query that the advice does not count, with its number from 1.</summary>
public sealed record SkippedQuery(long Number, string Text, string Problem);

/// <summary>The recommendations, the most useful first, and the queries that were left out.</summary>
public sealed record Advice(IReadOnlyList<Recommendation> Recommendations, IReadOnlyList<SkippedQuery> Skipped);
