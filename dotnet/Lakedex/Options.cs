using static Lakedex.Interop.Arguments;

namespace Lakedex;

/// <summary>What an index stores.</summary>
public enum IndexKind
{
    /// <summary>An entry for each row, with its keys and included columns.</summary>
    Covering,
    /// <summary>Sketches of each file, which rule files out.</summary>
    Skipping,
    /// <summary>The rows that hold each value, at any depth of a column, and each piece of text.</summary>
    Search,
}

/// <summary>The order of a covering index's entries.</summary>
public enum IndexLayout
{
    /// <summary>By the keys, the first one first.</summary>
    Sorted,
    /// <summary>In buckets, for joins on Spark.</summary>
    Hash,
    /// <summary>Along a curve, for filters on any of the keys.</summary>
    ZOrder,
}

/// <summary>What a skipping index keeps of a column in each file.</summary>
[Flags]
public enum Sketches
{
    /// <summary>The least and the greatest value.</summary>
    MinMax = 1,
    /// <summary>A Bloom filter.</summary>
    Bloom = 2,
    /// <summary>The distinct values.</summary>
    Values = 4,
}

/// <summary>How a refresh catches up.</summary>
public enum RefreshMode
{
    /// <summary>It indexes the new files.</summary>
    Incremental,
    /// <summary>It rebuilds the index.</summary>
    Full,
    /// <summary>It changes only metadata.</summary>
    Quick,
}

/// <summary>Which runs are merged.</summary>
public enum OptimizeMode
{
    /// <summary>The small ones.</summary>
    Quick,
    /// <summary>All.</summary>
    Full,
}

/// <summary>Where queries run.</summary>
public enum QueryEngine
{
    /// <summary>On DuckDB, as they do through this library.</summary>
    DuckDB,
    /// <summary>On Spark.</summary>
    Spark,
}

/// <summary>How a table is read.</summary>
public record SourceOptions
{
    /// <summary>Such as <c>iceberg</c> or <c>csv</c>. By default it is detected.</summary>
    public string? Format { get; init; }
    /// <summary>Options of DuckDB's <c>read_csv</c> or <c>read_json</c>.</summary>
    public IReadOnlyDictionary<string, object>? ReaderOptions { get; init; }

    internal (string?, object?)[] Reading() =>
        [("format", Format), ("options", ReaderOptions?.Count > 0 ? ReaderOptions : null)];
}

/// <summary>An index. Columns are written as in SQL.</summary>
public sealed record IndexDefinition : SourceOptions
{
    /// <summary>Unless given: search if there is text, skipping if there are sketches, and else covering.</summary>
    public IndexKind? Kind { get; init; }
    /// <summary>The columns that queries filter or join on.</summary>
    public IReadOnlyList<string>? Keys { get; init; }
    /// <summary>The columns that are stored beside the keys.</summary>
    public IReadOnlyList<string>? Include { get; init; }
    /// <summary>The columns that a search index searches by substring.</summary>
    public IReadOnlyList<string>? Text { get; init; }
    /// <summary>Sorted, unless given.</summary>
    public IndexLayout? Layout { get; init; }
    /// <summary>Of the hash layout: 200, unless given.</summary>
    public int? Buckets { get; init; }
    /// <summary>The sketches of each column.</summary>
    public IReadOnlyDictionary<string, Sketches>? Sketches { get; init; }
    /// <summary>Of the Bloom filters.</summary>
    public double? FalsePositiveRate { get; init; }
    /// <summary>A SQL predicate. Only the files that match it are covered.</summary>
    public string? Partitions { get; init; }

    internal (string?, object?)[] Named() =>
    [
        .. Reading(), ("keys", Keys), ("include", Include), ("layout", Word(Layout)), ("buckets", Buckets),
        ("sketches", SketchNames()), ("false_positive_rate", FalsePositiveRate), ("partitions", Partitions),
        ("kind", Word(Kind)), ("text", Text),
    ];

    private Dictionary<string, string[]>? SketchNames() =>
        Sketches?.Count > 0 ? Sketches.ToDictionary(one => one.Key, one => Word(one.Value)!.Split(", ")) : null;
}
