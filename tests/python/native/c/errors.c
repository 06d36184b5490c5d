#include "check.h"

void TestEachKindOfErrorHasItsCode(void) {
  lakedex_connection* dex = OpenIndexed();
  FAILS(lakedex_create_index(dex, "j", "people", Option("keys", "idd"), NULL), LAKEDEX_USAGE, "Did you mean");
  FAILS(lakedex_refresh_index(dex, "i", Option("mo\"de", "full"), NULL), LAKEDEX_USAGE, "mo\"de");
  FAILS(lakedex_refresh_index(dex, "i", Option(NULL, "full"), NULL), LAKEDEX_USAGE, "needs a name");
  FAILS(lakedex_history(dex, "'); SELECT 1; --", NULL, NULL), LAKEDEX_NOT_FOUND, "SELECT 1");
  FAILS(lakedex_history(dex, "\xff", NULL, NULL), LAKEDEX_USAGE, "UTF-8");
  FAILS(lakedex_query(dex, "SELECT '\xff'", NULL, NULL), LAKEDEX_USAGE, "unicode");
  FAILS(lakedex_history(dex, "j", NULL, NULL), LAKEDEX_NOT_FOUND, "'j'");
  FAILS(lakedex_query(dex, "FROM read_parquet('absent.parquet')", NULL, NULL), LAKEDEX_STORAGE, "absent.parquet");
  FAILS(lakedex_create_index(dex, "j", "orc", Option("keys", "id"), NULL), LAKEDEX_UNSUPPORTED, "ORC");
  FAILS(lakedex_query(dex, " -- nothing", NULL, NULL), LAKEDEX_USAGE, "no statement");
  FAILS(lakedex_query(dex, "CREATE TABLE t (a INT UNIQUE); INSERT INTO t VALUES (1), (1)", NULL, NULL), LAKEDEX_ERROR,
        "constraint");

  lakedex_connection* other = NULL;
  OK(lakedex_connect(dex, &other));
  OK(lakedex_query(dex, "INSERT INTO t VALUES (1); BEGIN; DELETE FROM t", NULL, NULL));
  FAILS(lakedex_query(other, "DELETE FROM t", NULL, NULL), LAKEDEX_CONFLICT, "Conflict");
  OK(lakedex_query(other, "SET errors_as_json = true", NULL, NULL));
  FAILS(lakedex_query(other, "SELECT error('stop')", NULL, NULL), LAKEDEX_USAGE, "stop");
  SAME(lakedex_last_error(), "stop");
  lakedex_close(other);
  lakedex_close(dex);
}

void TestAnErrorQuotesNoSecret(void) {
  lakedex_connection* dex = OpenWith(NULL, NULL);
  FAILS(lakedex_query(dex, "CREATE SECRET (TYPE s3, SECRET 'a' 'hunter2')", NULL, NULL), LAKEDEX_USAGE, "syntax");
  CHECK(strstr(lakedex_last_error(), "hunter2") == NULL);
  FAILS(lakedex_query(dex, "CREATE SECRET (TYPE s3, SECRET 'hunter2',, A 1)", NULL, NULL), LAKEDEX_USAGE, "syntax");
  CHECK(strstr(lakedex_last_error(), "hunter2") == NULL);
  lakedex_close(dex);
}

void TestNullIsRefused(void) {
  SAME(lakedex_last_error(), "");
  lakedex_connection* dex = OpenWith(NULL, NULL);
  lakedex_connection* other = dex;
  struct ArrowArrayStream rows;
  memset(&rows, 1, sizeof rows);
  FAILS(lakedex_open(NULL, NULL, NULL), LAKEDEX_USAGE, "`out`");
  FAILS(lakedex_connect(NULL, &other), LAKEDEX_USAGE, "`connection`");
  FAILS(lakedex_query(dex, NULL, NULL, &rows), LAKEDEX_USAGE, "`sql`");
  CHECK(other == NULL && rows.release == NULL);
  FAILS(lakedex_query(NULL, "SELECT 1", NULL, NULL), LAKEDEX_USAGE, "`connection`");
  FAILS(lakedex_indexes(NULL, NULL, &rows), LAKEDEX_USAGE, "`connection`");
  FAILS(lakedex_create_index(dex, "i", NULL, NULL, NULL), LAKEDEX_USAGE, "`source`");
  FAILS(lakedex_cancel(NULL), LAKEDEX_USAGE, "`connection`");
  FAILS(lakedex_resume(NULL), LAKEDEX_USAGE, "`connection`");
  FAILS(lakedex_values_new(NULL), LAKEDEX_USAGE, "`out`");
  FAILS(lakedex_add_null(NULL, NULL), LAKEDEX_USAGE, "`values`");
  FAILS(lakedex_add_text(Fresh(), NULL, NULL), LAKEDEX_USAGE, "`text`");
  FAILS(lakedex_add_blob(Fresh(), NULL, NULL, 1), LAKEDEX_USAGE, "`bytes`");
  FAILS(lakedex_add_uuid(Fresh(), NULL, NULL), LAKEDEX_USAGE, "`bytes`");
  FAILS(lakedex_add_texts(Fresh(), NULL, NULL, 1), LAKEDEX_USAGE, "`texts`");
  FAILS(lakedex_add_decimal(Fresh(), NULL, NULL), LAKEDEX_USAGE, "`digits`");
  lakedex_values_free(NULL);
  lakedex_close(NULL);
  lakedex_close(dex);
}

void TestBadValuesAreRefused(void) {
  lakedex_connection* dex = OpenWith(NULL, NULL);
  const char* const wrong[] = {"", "-", ".", "1.2.3", "1e5", "123456789012345678901234567890123456789"};
  for (size_t i = 0; i < sizeof wrong / sizeof *wrong; ++i) {
    FAILS(lakedex_add_decimal(Fresh(), NULL, wrong[i]), LAKEDEX_USAGE, "no decimal number");
  }
  FAILS(lakedex_add_time(Fresh(), NULL, -1), LAKEDEX_USAGE, "within the day");
  FAILS(lakedex_add_struct(Fresh(), NULL, NULL), LAKEDEX_USAGE, "at least one");
  lakedex_values* mixed = Fresh();
  lakedex_add_int64(mixed, NULL, 1);
  lakedex_add_double(mixed, NULL, 1.5);
  FAILS(lakedex_add_list(mixed, NULL, mixed), LAKEDEX_USAGE, "of one type");

  lakedex_values* twice = Option("source", "a");
  FAILS(lakedex_add_text(twice, "source", "b"), LAKEDEX_USAGE, "twice");
  FAILS(lakedex_query(dex, "SELECT ?", NULL, NULL), LAKEDEX_USAGE, "1 parameter, and was given 0 values");
  FAILS(lakedex_indexes(dex, twice, NULL), LAKEDEX_USAGE, "twice");
  FAILS(lakedex_query(dex, "SELECT $a", Option("b", ""), NULL), LAKEDEX_USAGE, "$b");
  lakedex_close(dex);
}

void TestSettingsAreTakenOrRefused(void) {
  const char* allows = "SELECT current_setting('allow_unsigned_extensions') AS x";
  lakedex_values* options = Option("lakedex_cache_size", "1MiB");
  lakedex_add_int64(options, "threads", 3);
  lakedex_add_bool(options, "lock_configuration", true);
  lakedex_add_bool(options, "enable_external_access", false);
  lakedex_connection* dex = OpenWith(NULL, options);
  SAME(Answer(dex, allows, NULL), "false");
  SAME(Answer(dex, "SELECT current_setting('threads') || current_setting('lakedex_cache_size') AS x", NULL), "31MiB");
  FAILS(lakedex_query(dex, "SET threads = 1", NULL, NULL), LAKEDEX_USAGE, "locked");
  FAILS(lakedex_query(dex, LOOKUP, NULL, NULL), LAKEDEX_STORAGE, "people");
  lakedex_close(dex);
  dex = OpenWith(NULL, Option("allow_unsigned_extensions", "true"));
  SAME(Answer(dex, allows, NULL), "true");
  lakedex_close(dex);
  FAILS(lakedex_open(NULL, Option("threads", "many"), &dex), LAKEDEX_USAGE, "'threads'");
  FAILS(lakedex_open(NULL, Option("thredz", "1"), &dex), LAKEDEX_USAGE, "thredz");
  FAILS(lakedex_open("no/such/folder.db", NULL, &dex), LAKEDEX_STORAGE, "folder.db");
}

void TestAFileIsOpenOnlyOnce(void) {
  lakedex_connection* dex = OpenWith("own.db", NULL);
  OK(lakedex_query(dex, "CREATE TABLE t AS SELECT 'kept' AS x", NULL, NULL));
  lakedex_connection* again = NULL;
  FAILS(lakedex_open("./own.db", NULL, &again), LAKEDEX_USAGE, "open already");
  SAME(Answer(dex, LOOKUP, NULL), "name-42");
  lakedex_close(dex);
  dex = OpenWith("own.db", Option("access_mode", "read_only"));
  SAME(Answer(dex, "FROM t", NULL), "kept");
  lakedex_close(dex);
}
