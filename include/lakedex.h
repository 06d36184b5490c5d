/* lakedex: indexes for the data lake, on an embedded DuckDB. This header is C99, and also C++.
 *
 * Errors. A function that can fail returns a lakedex_code, and lakedex_last_error() has the message. No exception
 * leaves a function. NULL for a pointer is a LAKEDEX_USAGE error, unless the function's comment allows it.
 *
 * Ownership. Arguments are copied, so they need to last only for the call. The caller frees each handle once, releases
 * each stream, schema and batch once, and does not use them afterwards. Any order will do: a stream outlives its
 * connection, and a batch its stream. A call that fails leaves nothing to free. Text is UTF-8.
 *
 * Threads. Any thread may use any handle. A connection runs one call at a time and refuses a second, so give each
 * thread its own, with lakedex_connect(). A stream, or a lakedex_values that is being filled, is for one thread at a
 * time. Freeing a handle must not overlap another use of it.
 *
 * Later versions keep these functions and numbers. They may add functions, codes, options and result columns, so
 * find columns by their names.
 */
#ifndef LAKEDEX_H
#define LAKEDEX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Results: the structures that Apache Arrow's C data and C stream interfaces specify ---- */

#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
  const char* format;
  const char* name;
  const char* metadata;
  int64_t flags;
  int64_t n_children;
  struct ArrowSchema** children;
  struct ArrowSchema* dictionary;
  void (*release)(struct ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  int64_t length;
  int64_t null_count;
  int64_t offset;
  int64_t n_buffers;
  int64_t n_children;
  const void** buffers;
  struct ArrowArray** children;
  struct ArrowArray* dictionary;
  void (*release)(struct ArrowArray*);
  void* private_data;
};

#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
  int (*get_schema)(struct ArrowArrayStream*, struct ArrowSchema* out);
  int (*get_next)(struct ArrowArrayStream*, struct ArrowArray* out);
  const char* (*get_last_error)(struct ArrowArrayStream*);
  void (*release)(struct ArrowArrayStream*);
  void* private_data;
};

#endif

/* ---- Errors and warnings ---- */

typedef int32_t lakedex_code;

#define LAKEDEX_OK 0
/* A failure of no other kind, such as a lack of memory. Treat a code that you do not know like this one. */
#define LAKEDEX_ERROR 1
/* A wrong argument, wrong SQL, an unknown column, a name that is taken, or a connection that is busy. */
#define LAKEDEX_USAGE 2
/* No such index or table. */
#define LAKEDEX_NOT_FOUND 3
/* A file is damaged, or cannot be read or written. */
#define LAKEDEX_STORAGE 4
/* Another process changed the index first. Trying again is safe. */
#define LAKEDEX_CONFLICT 5
/* A table feature, a file format or a DuckDB version that lakedex does not support. */
#define LAKEDEX_UNSUPPORTED 6
/* See lakedex_cancel(). */
#define LAKEDEX_CANCELLED 7

/* The cause and the remedy of this thread's last failure, be it of a function or of a stream's callback. It is empty if
 * there was none, and valid until the thread's next failure. */
const char* lakedex_last_error(void);
/* That failure's code. A stream's callbacks return only an errno value, as Arrow wants. */
lakedex_code lakedex_last_code(void);

/* Sets the process's receiver of warnings, such as that a damaged index was passed over. NULL, as at first, sets none.
 * It is called on any thread, for one message at a time, and once per cause and database. It must not throw, nor call
 * any function here but lakedex_cancel(). When this function returns, the former handler has ended for good. */
void lakedex_on_warning(void (*handler)(const char* message, void* context), void* context);

/* The library's version, such as "1.2.3". */
const char* lakedex_version(void);

/* ---- Values: a call's options, a query's parameters, or the members of a list or a struct ----
 *
 * Options and a struct's members have names. A list's members have NULL for a name. Parameters have either: `?` and
 * `$1` go by position, and `$name` by name. Wherever a function takes `const lakedex_values*`, NULL means none.
 *
 * If adding a value fails, every call that is given these values fails too. So it is enough to check that call. */

typedef struct lakedex_values lakedex_values;

lakedex_code lakedex_values_new(lakedex_values** out);
/* `values` may be NULL. */
void lakedex_values_free(lakedex_values* values);

/* An option of an operation that is NULL counts as not given. */
lakedex_code lakedex_add_null(lakedex_values* values, const char* name);
lakedex_code lakedex_add_bool(lakedex_values* values, const char* name, bool value);
lakedex_code lakedex_add_int64(lakedex_values* values, const char* name, int64_t value);
lakedex_code lakedex_add_uint64(lakedex_values* values, const char* name, uint64_t value);
lakedex_code lakedex_add_float(lakedex_values* values, const char* name, float value);
lakedex_code lakedex_add_double(lakedex_values* values, const char* name, double value);
/* Up to 38 digits, with or without a minus sign and a point: "-12.50". */
lakedex_code lakedex_add_decimal(lakedex_values* values, const char* name, const char* digits);
/* Like a string in SQL, a text parameter is cast to the type that its place calls for. */
lakedex_code lakedex_add_text(lakedex_values* values, const char* name, const char* text);
/* These two take a size in bytes. The pointer may be NULL if that is 0. */
lakedex_code lakedex_add_sized_text(lakedex_values* values, const char* name, const char* text, size_t size);
lakedex_code lakedex_add_blob(lakedex_values* values, const char* name, const void* bytes, size_t size);
/* The 16 bytes, in the order in which a UUID is written. */
lakedex_code lakedex_add_uuid(lakedex_values* values, const char* name, const uint8_t* bytes);
/* Dates and timestamps count from 1970-01-01, and times from midnight. */
lakedex_code lakedex_add_date(lakedex_values* values, const char* name, int32_t days);
lakedex_code lakedex_add_time(lakedex_values* values, const char* name, int64_t microseconds);
lakedex_code lakedex_add_time_ns(lakedex_values* values, const char* name, int64_t nanoseconds);
lakedex_code lakedex_add_timestamp_ns(lakedex_values* values, const char* name, int64_t nanoseconds);
lakedex_code lakedex_add_timestamp(lakedex_values* values, const char* name, int64_t microseconds);
lakedex_code lakedex_add_timestamp_tz(lakedex_values* values, const char* name, int64_t utc_microseconds);
lakedex_code lakedex_add_interval(lakedex_values* values, const char* name, int32_t months, int32_t days,
                                  int64_t microseconds);
/* A list of `count` texts. The pointer may be NULL if that is 0. */
lakedex_code lakedex_add_texts(lakedex_values* values, const char* name, const char* const* texts, size_t count);
/* The members that are not NULL must be of one type. */
lakedex_code lakedex_add_list(lakedex_values* values, const char* name, const lakedex_values* members);
/* There must be at least one member. */
lakedex_code lakedex_add_struct(lakedex_values* values, const char* name, const lakedex_values* members);

/* ---- Connections ---- */

typedef struct lakedex_connection lakedex_connection;

/* Opens a DuckDB database with lakedex in it. `path` is its file, or NULL for one in memory, which is all that tables
 * in a lake need.
 * Options: `home`, the folder or s3:// prefix of the indexes (else LAKEDEX_HOME, else ~/.lakedex), and the settings of
 * DuckDB and lakedex, such as `threads`, `memory_limit`, `access_mode` and `lakedex_cache_size`. */
lakedex_code lakedex_open(const char* path, const lakedex_values* options, lakedex_connection** out);
/* Another connection to the same database, with the same home and caches. `connection` may be busy. */
lakedex_code lakedex_connect(lakedex_connection* connection, lakedex_connection** out);
/* The database closes with its last connection and stream. `connection` may be NULL. */
void lakedex_close(lakedex_connection* connection);

/* Makes the connection's running call or open query fail with LAKEDEX_CANCELLED, and every later one until
 * lakedex_resume(). So it does not matter whether the call has started yet. What an operation had committed stays.
 * It does not wait. Another thread, or a signal handler, may call it at any time. */
lakedex_code lakedex_cancel(lakedex_connection* connection);
lakedex_code lakedex_resume(lakedex_connection* connection);

/* Runs DuckDB's SQL. Of several statements, the last one gets the parameters and gives the rows.
 * The rows are computed as the stream is read, so an error may come from its get_next(). The connection is busy until
 * the stream has ended, has failed or is released. If `out` is NULL, the statement runs to its end. */
lakedex_code lakedex_query(lakedex_connection* connection, const char* sql, const lakedex_values* parameters,
                           struct ArrowArrayStream* out);

/* Whether this connection's queries use indexes, as they do at first. */
lakedex_code lakedex_enable(lakedex_connection* connection);
lakedex_code lakedex_disable(lakedex_connection* connection);

/* ---- Operations ----
 *
 * Each is the SQL function of the same name, with its options and its columns. It has ended when the call returns, and
 * its stream does not keep the connection busy. `out` may be NULL.
 *
 * A `source` is a table's path or URL, or catalog.namespace.table. Columns are written as in SQL. An option that takes
 * columns or queries takes a text or a list of texts. Durations are in seconds, and shares go from 0 to 1.
 *
 * Those that change an index give a row per change: name, version, changed, files, bytes, operation, message, rows. */

/* Options: keys, include, layout (sorted, hash, zorder), buckets, kind (covering, search, skipping), text (the columns
 * to search by substring), sketches (a struct that gives each column minmax, bloom or values, or a list of them),
 * false_positive_rate, format, options (a struct with those of read_csv or read_json), partitions (a SQL predicate),
 * if_not_exists, replace. */
lakedex_code lakedex_create_index(lakedex_connection* connection, const char* name, const char* source,
                                  const lakedex_values* options, struct ArrowArrayStream* out);
/* Catches up with the table. Options: mode (incremental, full, quick), source (where the table is now). */
lakedex_code lakedex_refresh_index(lakedex_connection* connection, const char* name, const lakedex_values* options,
                                   struct ArrowArrayStream* out);
/* Merges runs. Options: mode (quick, full). */
lakedex_code lakedex_optimize_index(lakedex_connection* connection, const char* name, const lakedex_values* options,
                                    struct ArrowArrayStream* out);
/* Takes an index out of use. Its files stay until it is vacuumed. */
lakedex_code lakedex_delete_index(lakedex_connection* connection, const char* name, const lakedex_values* options,
                                  struct ArrowArrayStream* out);
/* Undoes that. */
lakedex_code lakedex_restore_index(lakedex_connection* connection, const char* name, const lakedex_values* options,
                                   struct ArrowArrayStream* out);
/* Removes a deleted index for good, or an active one's unused files and its entries of data files that no longer exist.
 * Options: grace (a day), dry_run, spare_deleted (a deleted index stays until the grace has passed). */
lakedex_code lakedex_vacuum_index(lakedex_connection* connection, const char* name, const lakedex_values* options,
                                  struct ArrowArrayStream* out);
/* Erases the values of rows that the table no longer has, from one index or from all that were made of a table or
 * in its place. Options: dry_run. The column rows has their number. */
lakedex_code lakedex_purge_index(lakedex_connection* connection, const char* name, const lakedex_values* options,
                                 struct ArrowArrayStream* out);
lakedex_code lakedex_purge_table(lakedex_connection* connection, const char* source, const lakedex_values* options,
                                 struct ArrowArrayStream* out);
/* For each index that was made of a table or in its place: how many stored entries match a SQL condition, or may.
 * Columns: name, state, location, matches, message. */
lakedex_code lakedex_audit(lakedex_connection* connection, const char* source, const char* where,
                           const lakedex_values* options, struct ArrowArrayStream* out);
/* Refreshes, optimizes and vacuums, as far as needed. Options: max_uncovered (0), max_runs (8), grace.
 * It has the further column seconds. */
lakedex_code lakedex_maintain_index(lakedex_connection* connection, const char* name, const lakedex_values* options,
                                    struct ArrowArrayStream* out);
/* Checks an index against its checksums and its table. Options: repair. Columns: name, ok, problems, repaired. */
lakedex_code lakedex_verify_index(lakedex_connection* connection, const char* name, const lakedex_values* options,
                                  struct ArrowArrayStream* out);

/* The data files of a table that may hold a row that meets a SQL condition. Options: snapshot, format, options.
 * Columns: path, bytes, has_deletes. */
lakedex_code lakedex_files(lakedex_connection* connection, const char* source, const char* where,
                           const lakedex_values* options, struct ArrowArrayStream* out);
/* The home's indexes. Options: source. Columns: name, source, kind, keys, include, layout, buckets, schema, location,
 * state, version, snapshot, bytes, coverage, sketches, text, disk_bytes. */
lakedex_code lakedex_indexes(lakedex_connection* connection, const lakedex_values* options,
                             struct ArrowArrayStream* out);
/* Those columns, and: partitions, rows, runs, files, table_snapshot, covered_files, appended_files, appended_bytes,
 * removed_files, removed_bytes, lag_seconds. */
lakedex_code lakedex_describe_index(lakedex_connection* connection, const char* name, const lakedex_values* options,
                                    struct ArrowArrayStream* out);
/* An index's versions, oldest first. Columns: version, operation, snapshot, time, runs, bytes, retained. */
lakedex_code lakedex_history(lakedex_connection* connection, const char* name, const lakedex_values* options,
                             struct ArrowArrayStream* out);
/* Whether active indexes are sound and fresh enough. Options: name, source, max_uncovered, max_age.
 * Columns: name, ok, coverage, lag_seconds, runs, problems, due, disk_bytes. */
lakedex_code lakedex_status(lakedex_connection* connection, const lakedex_values* options,
                            struct ArrowArrayStream* out);

/* A query's plan with and without indexes. Options: profile, which runs it; parameters, a list or a struct of values.
 * Columns: indexes_used, index_files, data_files, bytes, files_without, bytes_without, plan, plan_without, text,
 * bytes_read, requests. */
lakedex_code lakedex_explain(lakedex_connection* connection, const char* query, const lakedex_values* options,
                             struct ArrowArrayStream* out);
/* The reason for each index that a query does not use. Options: parameters. Columns: index, code, message. */
lakedex_code lakedex_why_not(lakedex_connection* connection, const char* query, const lakedex_values* options,
                             struct ArrowArrayStream* out);
/* Explains a query as if `source` had an index. Options: name, parameters, and those of lakedex_create_index() from
 * keys to options. Columns: those of lakedex_explain(), estimated_bytes, estimated_speedup. */
lakedex_code lakedex_what_if(lakedex_connection* connection, const char* query, const char* source,
                             const lakedex_values* options, struct ArrowArrayStream* out);
/* How many files a lookup reads without an index. Options: columns (required), format, options.
 * Columns: column, files, bounded_files, average_files, most_files, average_bytes, text. */
lakedex_code lakedex_analyze(lakedex_connection* connection, const char* source, const lakedex_values* options,
                             struct ArrowArrayStream* out);
/* The indexes to add. Options: queries (else those recorded in the last `days`), budget (bytes), engine, days,
 * parameters, each_query. Columns: name, source, kind, layout, keys, include, sketch, text, format, options,
 * estimated_bytes, estimated_speedup, sql (which creates the index), queries, query_texts, problem, indexes, reason. A
 * row with a problem is a query that was left out. each_query adds a row with indexes for each of the others. */
lakedex_code lakedex_advise(lakedex_connection* connection, const lakedex_values* options,
                            struct ArrowArrayStream* out);

/* Starts or stops the local record of this database's scans. It holds no values. */
lakedex_code lakedex_record_usage(lakedex_connection* connection, bool on);
/* How much each index was used, by that record. Options: source, days (30).
 * Columns: name, source, hits, bytes_saved, bytes, last_used, unused, recorded_scans. */
lakedex_code lakedex_usage(lakedex_connection* connection, const lakedex_values* options, struct ArrowArrayStream* out);
/* Removes the record of this home. Columns: cleared. */
lakedex_code lakedex_clear_usage(lakedex_connection* connection, const lakedex_values* options,
                                 struct ArrowArrayStream* out);

#ifdef __cplusplus
}
#endif

#endif
