using System.Runtime.InteropServices;
using Lakedex.Arrow;

namespace Lakedex.Interop;

/// <summary>The functions of lakedex.h.</summary>
internal static unsafe partial class Native
{
    private const string Library = "liblakedex.so";

    [LibraryImport(Library)]
    public static partial nint lakedex_last_error();

    [LibraryImport(Library)]
    public static partial Code lakedex_last_code();

    [LibraryImport(Library)]
    public static partial void lakedex_on_warning(delegate* unmanaged<nint, nint, void> handler, nint context);

    [LibraryImport(Library)]
    public static partial Code lakedex_values_new(out ValuesHandle made);

    [LibraryImport(Library)]
    public static partial void lakedex_values_free(nint values);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Code lakedex_add_null(ValuesHandle values, string? name);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Code lakedex_add_bool(
        ValuesHandle values, string? name, [MarshalAs(UnmanagedType.U1)] bool value);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Code lakedex_add_int64(ValuesHandle values, string? name, long value);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Code lakedex_add_uint64(ValuesHandle values, string? name, ulong value);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Code lakedex_add_float(ValuesHandle values, string? name, float value);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Code lakedex_add_double(ValuesHandle values, string? name, double value);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Code lakedex_add_decimal(ValuesHandle values, string? name, string digits);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Code lakedex_add_sized_text(ValuesHandle values, string? name, byte[] text, nuint size);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Code lakedex_add_blob(ValuesHandle values, string? name, byte[] bytes, nuint size);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Code lakedex_add_uuid(ValuesHandle values, string? name, byte[] bytes);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Code lakedex_add_date(ValuesHandle values, string? name, int days);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Code lakedex_add_time(ValuesHandle values, string? name, long microseconds);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Code lakedex_add_time_ns(ValuesHandle values, string? name, long nanoseconds);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Code lakedex_add_timestamp_ns(ValuesHandle values, string? name, long nanoseconds);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Code lakedex_add_timestamp(ValuesHandle values, string? name, long microseconds);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Code lakedex_add_timestamp_tz(ValuesHandle values, string? name, long microseconds);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Code lakedex_add_interval(
        ValuesHandle values, string? name, int months, int days, long microseconds);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Code lakedex_add_list(ValuesHandle values, string? name, ValuesHandle members);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Code lakedex_add_struct(ValuesHandle values, string? name, ValuesHandle members);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Code lakedex_open(string? path, ValuesHandle options, out ConnectionHandle made);

    [LibraryImport(Library)]
    public static partial Code lakedex_connect(ConnectionHandle connection, out ConnectionHandle made);

    [LibraryImport(Library)]
    public static partial void lakedex_close(nint connection);

    [LibraryImport(Library)]
    public static partial Code lakedex_cancel(ConnectionHandle connection);

    [LibraryImport(Library)]
    public static partial Code lakedex_resume(ConnectionHandle connection);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Code lakedex_query(
        ConnectionHandle connection, string sql, ValuesHandle parameters, ArrowArrayStream* rows);

    [LibraryImport(Library)]
    public static partial Code lakedex_enable(ConnectionHandle connection);

    [LibraryImport(Library)]
    public static partial Code lakedex_disable(ConnectionHandle connection);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Code lakedex_create_index(
        ConnectionHandle connection, string name, string source, ValuesHandle options, ArrowArrayStream* rows);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Code lakedex_refresh_index(
        ConnectionHandle connection, string name, ValuesHandle options, ArrowArrayStream* rows);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Code lakedex_optimize_index(
        ConnectionHandle connection, string name, ValuesHandle options, ArrowArrayStream* rows);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Code lakedex_delete_index(
        ConnectionHandle connection, string name, ValuesHandle options, ArrowArrayStream* rows);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Code lakedex_restore_index(
        ConnectionHandle connection, string name, ValuesHandle options, ArrowArrayStream* rows);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Code lakedex_vacuum_index(
        ConnectionHandle connection, string name, ValuesHandle options, ArrowArrayStream* rows);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Code lakedex_purge_index(
        ConnectionHandle connection, string name, ValuesHandle options, ArrowArrayStream* rows);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Code lakedex_purge_table(
        ConnectionHandle connection, string source, ValuesHandle options, ArrowArrayStream* rows);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Code lakedex_audit(
        ConnectionHandle connection, string source, string where, ValuesHandle options, ArrowArrayStream* rows);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Code lakedex_files(
        ConnectionHandle connection, string source, string where, ValuesHandle options, ArrowArrayStream* rows);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Code lakedex_maintain_index(
        ConnectionHandle connection, string name, ValuesHandle options, ArrowArrayStream* rows);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Code lakedex_verify_index(
        ConnectionHandle connection, string name, ValuesHandle options, ArrowArrayStream* rows);

    [LibraryImport(Library)]
    public static partial Code lakedex_indexes(
        ConnectionHandle connection, ValuesHandle options, ArrowArrayStream* rows);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Code lakedex_describe_index(
        ConnectionHandle connection, string name, ValuesHandle options, ArrowArrayStream* rows);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Code lakedex_history(
        ConnectionHandle connection, string name, ValuesHandle options, ArrowArrayStream* rows);

    [LibraryImport(Library)]
    public static partial Code lakedex_status(
        ConnectionHandle connection, ValuesHandle options, ArrowArrayStream* rows);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Code lakedex_explain(
        ConnectionHandle connection, string query, ValuesHandle options, ArrowArrayStream* rows);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Code lakedex_why_not(
        ConnectionHandle connection, string query, ValuesHandle options, ArrowArrayStream* rows);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Code lakedex_what_if(
        ConnectionHandle connection, string query, string source, ValuesHandle options, ArrowArrayStream* rows);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Code lakedex_analyze(
        ConnectionHandle connection, string source, ValuesHandle options, ArrowArrayStream* rows);

    [LibraryImport(Library)]
    public static partial Code lakedex_advise(
        ConnectionHandle connection, ValuesHandle options, ArrowArrayStream* rows);

    [LibraryImport(Library)]
    public static partial Code lakedex_record_usage(ConnectionHandle connection, [MarshalAs(UnmanagedType.U1)] bool on);

    [LibraryImport(Library)]
    public static partial Code lakedex_usage(ConnectionHandle connection, ValuesHandle options, ArrowArrayStream* rows);

    [LibraryImport(Library)]
    public static partial Code lakedex_clear_usage(
        ConnectionHandle connection, ValuesHandle options, ArrowArrayStream* rows);
}
