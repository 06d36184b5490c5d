#include <errno.h>
#include <pthread.h>
#include <time.h>

#include "check.h"

#define ENDLESS "SELECT range AS x FROM range(1000000000000000)"

static struct ArrowArrayStream rows;
static struct ArrowArray batch;

void TestParametersKeepTheirTypes(void) {
  lakedex_connection* dex = OpenWith(NULL, NULL);
  OK(lakedex_query(dex, "SET TimeZone = 'UTC'", NULL, NULL));
  lakedex_values* values = NULL;
#define GIVES(add, expected) \
  values = Fresh();          \
  OK(add);                   \
  SAME(Answer(dex, "SELECT concat(typeof(v), ' ', v::VARCHAR) AS x FROM (SELECT ? AS v)", values), expected)
  GIVES(lakedex_add_bool(values, NULL, true), "BOOLEAN true");
  GIVES(lakedex_add_int64(values, NULL, INT64_MIN), "BIGINT -9223372036854775808");
  GIVES(lakedex_add_uint64(values, NULL, UINT64_MAX), "UBIGINT 18446744073709551615");
  GIVES(lakedex_add_float(values, NULL, 0.1F), "FLOAT 0.1");
  GIVES(lakedex_add_double(values, NULL, 0.1), "DOUBLE 0.1");
  GIVES(lakedex_add_decimal(values, NULL, "-012.50"), "DECIMAL(4,2) -12.50");
  GIVES(lakedex_add_decimal(values, NULL, "0"), "DECIMAL(1,0) 0");
  GIVES(lakedex_add_decimal(values, NULL, "-1234567890123456789012345678901234.5678"),
        "DECIMAL(38,4) -1234567890123456789012345678901234.5678");
  GIVES(lakedex_add_sized_text(values, NULL, "it's more", 4), "VARCHAR it's");
  GIVES(lakedex_add_blob(values, NULL, "a\0\xff", 3), "BLOB a\\x00\\xFF");
  GIVES(lakedex_add_blob(values, NULL, NULL, 0), "BLOB ");
  const uint8_t uuid[] = {0xf0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  GIVES(lakedex_add_uuid(values, NULL, uuid), "UUID f0010203-0405-0607-0809-0a0b0c0d0e0f");
  GIVES(lakedex_add_date(values, NULL, -1), "DATE 1969-12-31");
  GIVES(lakedex_add_time(values, NULL, 1), "TIME 00:00:00.000001");
  GIVES(lakedex_add_time_ns(values, NULL, 1), "TIME_NS 00:00:00.000000001");
  GIVES(lakedex_add_timestamp_ns(values, NULL, 1), "TIMESTAMP_NS 1970-01-01 00:00:00.000000001");
  GIVES(lakedex_add_timestamp(values, NULL, 1000000), "TIMESTAMP 1970-01-01 00:00:01");
  GIVES(lakedex_add_timestamp_tz(values, NULL, 0), "TIMESTAMP WITH TIME ZONE 1970-01-01 00:00:00+00");
  GIVES(lakedex_add_interval(values, NULL, 1, 2, 3000000), "INTERVAL 1 month 2 days 00:00:03");

  lakedex_values* members = NULL;
  OK(lakedex_values_new(&members));
  lakedex_add_null(members, NULL);
  lakedex_add_decimal(members, NULL, "10");
  lakedex_add_decimal(members, NULL, "1.25");
  GIVES(lakedex_add_list(values, NULL, members), "DECIMAL(4,2)[] [NULL, 10.00, 1.25]");
  lakedex_values_free(members);

  values = Option("b", "2");
  lakedex_add_null(values, "c");
  lakedex_add_list(values, "a", NULL);
  SAME(Answer(dex, "SELECT concat(len($a), $b, $c IS NULL) AS x", values), "02true");
  lakedex_close(dex);
}

void TestAValueThatArrowCannotHoldIsRefused(void) {
  lakedex_connection* dex = OpenWith(NULL, NULL);
  const char* queries[] = {"SELECT [{'a': ~0::UHUGEINT}]", "SELECT INTERVAL '3000000 hours'"};
  for (int i = 0; i < 2; ++i) {
    OK(lakedex_query(dex, queries[i], NULL, &rows));
    CHECK(rows.get_next(&rows, &batch) == ENOSYS && strstr(rows.get_last_error(&rows), "VARCHAR") != NULL);
    rows.release(&rows);
  }
  lakedex_close(dex);
}

void TestAScriptGivesItsLastRows(void) {
  lakedex_connection* dex = OpenWith(NULL, NULL);
  SAME(Answer(dex, "CREATE TABLE t AS SELECT 'x' AS k, 'a' AS v; FROM t; SELECT v || ? AS x FROM t", Option(NULL, "b")),
       "ab");
  SAME(Answer(dex, "PIVOT t ON k USING first(v)", NULL), "a");
  FAILS(lakedex_query(dex, "SELECT error('late') FROM range(3000000) WHERE range = 2999999; DROP TABLE t", NULL, NULL),
        LAKEDEX_USAGE, "late");
  OK(lakedex_query(dex, "INSERT INTO t VALUES ('y', 'c') RETURNING *", NULL, &rows));
  rows.release(&rows);
  SAME(Answer(dex, "SELECT v AS x FROM t", NULL), "a,c");
  lakedex_close(dex);
}

void TestRowsAreStreamed(void) {
  lakedex_connection* dex = OpenIndexed();
  OK(lakedex_query(dex, "BEGIN; CREATE TABLE t AS SELECT 'kept' AS x; " ENDLESS, NULL, &rows));
  OK(rows.get_next(&rows, &batch));
  CHECK(((const int64_t*)batch.children[0]->buffers[1])[5] == 5);
  batch.release(&batch);
  FAILS(lakedex_indexes(dex, NULL, NULL), LAKEDEX_USAGE, "busy");
  rows.release(&rows);
  CHECK(rows.release == NULL);
  CHECK(rows.get_next(&rows, &batch) == EINVAL);
  SAME(Answer(dex, "COMMIT; FROM t", NULL), "kept");

  OK(lakedex_indexes(dex, NULL, &rows));
  SAME(Answer(dex, LOOKUP, NULL), "name-42");
  lakedex_close(dex);
  SAME(Column(&rows, "name"), "i");
}

void TestALateErrorIsNoEnd(void) {
  lakedex_connection* dex = OpenWith(NULL, Option("threads", "4"));
  OK(lakedex_query(dex, "SET streaming_buffer_size = '100kB'; SET preserve_insertion_order = false", NULL, NULL));
  // Often, since either this thread or one of DuckDB's may meet the error.
  for (int round = 0; round < 200; ++round) {
    OK(lakedex_query(dex, "SELECT if(range < 100000, range, error('late')) FROM range(200000)", NULL, &rows));
    CHECK(rows.get_last_error(&rows) == NULL);
    while (rows.get_next(&rows, &batch) == 0) {
      CHECK(batch.release != NULL);
      batch.release(&batch);
      nanosleep(&(struct timespec){.tv_nsec = 1}, NULL);
    }
    SAME(rows.get_last_error(&rows), "late");
    CHECK(rows.get_next(&rows, &batch) == EINVAL && lakedex_last_code() == LAKEDEX_USAGE);
    OK(lakedex_query(dex, "SELECT 1", NULL, NULL));
    rows.release(&rows);
  }
  lakedex_close(dex);
}

void TestThingsAreFreedInAnyOrder(void) {
  lakedex_connection* dex = OpenIndexed();
  OK(lakedex_query(dex, "SELECT name::ENUM('name-42') AS x FROM lakedex_scan('people') WHERE id = 42", NULL, &rows));
  lakedex_close(dex);
  struct ArrowSchema schema;
  OK(rows.get_schema(&rows, &schema));
  struct ArrowSchema moved = *schema.children[0];
  schema.children[0]->release = NULL;
  schema.release(&schema);
  OK(rows.get_next(&rows, &batch));
  rows.release(&rows);
  SAME(moved.name, "x");
  SAME(moved.dictionary->format, "u");
  CHECK(memcmp(batch.children[0]->dictionary->buffers[2], "name-42", 7) == 0);
  moved.release(&moved);
  batch.release(&batch);
}

static void* CancelSoon(void* connection) {
  nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
  OK(lakedex_cancel(connection));
  return NULL;
}

void TestCancellingStopsWhatRunsAndWhatFollows(void) {
  lakedex_connection* dex = OpenIndexed();
  const char* endless = "SELECT sum(x) FROM (" ENDLESS ")";
  for (int explains = 0; explains < 2; ++explains) {
    pthread_t thread;
    OK(pthread_create(&thread, NULL, CancelSoon, dex));
    FAILS(explains ? lakedex_explain(dex, endless, Option("profile", "true"), &rows)
                   : lakedex_query(dex, endless, NULL, NULL),
          LAKEDEX_CANCELLED, "cancelled");
    OK(pthread_join(thread, NULL));
    FAILS(lakedex_delete_index(dex, "i", NULL, NULL), LAKEDEX_CANCELLED, "lakedex_resume");
    OK(lakedex_resume(dex));
  }
  OK(lakedex_query(dex, ENDLESS, NULL, &rows));
  OK(lakedex_cancel(dex));
  CHECK(rows.get_next(&rows, &batch) == ECANCELED);
  rows.release(&rows);
  OK(lakedex_resume(dex));
  SAME(IndexesUsed(dex, LOOKUP), "i");
  SAME(Answer(dex, LOOKUP, NULL), "name-42");
  lakedex_close(dex);
}

static void* LookUp(void* first) {
  lakedex_connection* own = NULL;
  OK(lakedex_connect(first, &own));
  for (int64_t id = 0; id < 30; ++id) {
    lakedex_values* key = NULL;
    OK(lakedex_values_new(&key));
    lakedex_add_int64(key, NULL, id);
    struct ArrowArrayStream found;
    struct ArrowArray one;
    OK(lakedex_query(own, "SELECT name[6:]::BIGINT FROM lakedex_scan('people') WHERE id = ?", key, &found));
    OK(found.get_next(&found, &one));
    CHECK(one.length == 1 && *(const int64_t*)one.children[0]->buffers[1] == id);
    one.release(&one);
    found.release(&found);
    lakedex_values_free(key);
  }
  SAME(lakedex_last_error(), "");
  lakedex_close(own);
  return NULL;
}

void TestThreadsShareADatabase(void) {
  lakedex_connection* dex = OpenIndexed();
  FAILS(lakedex_history(dex, "j", NULL, NULL), LAKEDEX_NOT_FOUND, "'j'");
  pthread_t threads[4];
  for (int i = 0; i < 4; ++i) OK(pthread_create(&threads[i], NULL, LookUp, dex));
  OK(lakedex_refresh_index(dex, "i", Option("mode", "full"), NULL));
  for (int i = 0; i < 4; ++i) OK(pthread_join(threads[i], NULL));
  SAME(IndexesUsed(dex, LOOKUP), "i");
  lakedex_close(dex);
}
