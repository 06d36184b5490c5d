using System.Data.Common;
using System.Runtime.InteropServices;
using Lakedex.Arrow;
using Lakedex.Interop;
using static Lakedex.Interop.Arguments;

namespace Lakedex;

/// <summary>
/// A connection to an embedded DuckDB with lakedex. It runs queries, and maintains the indexes of a home.
/// </summary>
/// <remarks>
/// Calls from several threads take turns, and a query's reader must end or be disposed of before the next call. For
/// work side by side, use <see cref="Connect"/>. A cancelled operation keeps what it had committed.
/// </remarks>
public sealed unsafe partial class LakedexConnection : IDisposable
{
    private readonly Session _session;

    private LakedexConnection(Session session) => _session = session;

    private delegate Code Producer(ConnectionHandle connection, ValuesHandle values, ArrowArrayStream* rows);

    /// <summary>
    /// The warnings of all connections, such as that a damaged index was passed over. A handler is called on any thread
    /// while a query waits, so it must not use a connection. What it throws is ignored.
    /// </summary>
    public static event Action<string>? Warning;

    /// <summary>Opens a database.</summary>
    /// <param name="home">The folder or s3:// prefix of the indexes. Else it is LAKEDEX_HOME, else ~/.lakedex.</param>
    /// <param name="database">DuckDB's file, or null for a database in memory.</param>
    /// <param name="settings">Those of DuckDB and lakedex, such as <c>threads</c> and <c>memory_limit</c>.</param>
    public static LakedexConnection Open(
        string? home = null, string? database = null, IReadOnlyDictionary<string, object>? settings = null)
    {
        if (!OperatingSystem.IsLinux() || RuntimeInformation.ProcessArchitecture != Architecture.X64)
        {
            throw new PlatformNotSupportedException("lakedex's package is for Linux on x86-64.");
        }
        // Without the conversion a UUID would arrive as a string, and a time without its offset.
        (string?, object?)[] ours = [("home", home), ("arrow_lossless_conversion", true)];
        using ValuesHandle options = ValuesOf(settings is null ? ours : [.. ours, .. Named(settings)]);
        Native.lakedex_on_warning(&RaiseWarning, 0);
        string? path = database is null ? null : Text(database);
        Errors.Check(Native.lakedex_open(path, options, out ConnectionHandle handle));
        return new(new Session(handle));
    }

    /// <summary>Another connection to the same database, with the same home and caches.</summary>
    public LakedexConnection Connect() => new(_session.Connect());

    /// <summary>The database closes with its last connection and reader.</summary>
    public void Dispose() => _session.Dispose();

    /// <summary>Lets this connection's queries use indexes, as they do at first.</summary>
    public void Enable() => _session.Run(Native.lakedex_enable, default);

    /// <summary>Makes this connection's queries read their tables.</summary>
    public void Disable() => _session.Run(Native.lakedex_disable, default);

    /// <summary>Starts or stops the local record of this database's scans. It holds no values.</summary>
    public void RecordUsage(bool on = true) => _session.Run(dex => Native.lakedex_record_usage(dex, on), default);

    /// <summary>Runs DuckDB's SQL. The rows are computed as they are read, and the token holds for that too.</summary>
    public DbDataReader Query(string sql, CancellationToken cancellationToken = default) =>
        Query(sql, [], cancellationToken);

    /// <summary>Runs a query with values for its <c>?</c> or <c>$1</c>.</summary>
    public DbDataReader Query(
        string sql, IReadOnlyList<object?> parameters, CancellationToken cancellationToken = default) =>
        Start(QueryOf(sql), Unnamed(Required(parameters)), cancellationToken, cancellationToken);

    /// <summary>Runs a query with values for its <c>$name</c>.</summary>
    public DbDataReader Query(
        string sql, IReadOnlyDictionary<string, object?> parameters, CancellationToken cancellationToken = default) =>
        Start(QueryOf(sql), Named(Required(parameters)), cancellationToken, cancellationToken);

    /// <summary>Runs statements to their end, and drops their rows. The last one gets the parameters.</summary>
    public void Execute(
        string sql, IReadOnlyList<object?>? parameters = null, CancellationToken cancellationToken = default)
    {
        using ValuesHandle values = ValuesOf(Unnamed(parameters ?? []));
        _session.Run(dex => QueryOf(sql)(dex, values, null), cancellationToken);
    }

    private static Producer QueryOf(string sql) =>
        (dex, parameters, rows) => Native.lakedex_query(dex, Text(sql), parameters, rows);

    [UnmanagedCallersOnly]
    private static void RaiseWarning(nint message, nint context)
    {
        foreach (Action<string> handler in Delegate.EnumerateInvocationList(Warning))
        {
            try
            {
                handler(Marshal.PtrToStringUTF8(message)!);
            }
            catch (Exception)
            {
                // It would end the process on its way through native code.
            }
        }
    }

    private List<T> Call<T>(Producer operation, (string?, object?)[] options, CancellationToken cancellationToken) =>
        Records.Read<T>(Start(operation, options, cancellationToken));

    // An operation that has taken effect returns its record, so its rows are read without the token.
    private Reader Start(
        Producer producer, IEnumerable<(string?, object?)> arguments, CancellationToken cancellationToken,
        CancellationToken whileReading = default)
    {
        using ValuesHandle values = ValuesOf(arguments);
        var stream = new Exported<ArrowArrayStream>();
        try
        {
            _session.Run(dex => producer(dex, values, stream.Pointer), cancellationToken);
            return new Reader(_session, stream, whileReading);
        }
        catch
        {
            stream.Dispose();
            throw;
        }
    }
}
