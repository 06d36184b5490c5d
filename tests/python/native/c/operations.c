#include "check.h"

static struct ArrowArrayStream rows;

void TestAnIndexAnswersAQuery(void) {
  lakedex_connection* dex = OpenIndexed();
  SAME(Answer(dex, LOOKUP, NULL), "name-42");
  SAME(IndexesUsed(dex, LOOKUP), "i");
  lakedex_values* key = Fresh();
  lakedex_add_int64(key, NULL, 7);
  SAME(Answer(dex, "SELECT name AS x FROM lakedex_scan('people') WHERE id = ?", key), "name-7");
  OK(lakedex_query(dex, "EXPLAIN ANALYZE SELECT name FROM lakedex_scan('people') WHERE id = ?", key, &rows));
  CHECK(strstr(Column(&rows, "explain_value"), "Index: i") != NULL);

  OK(lakedex_disable(dex));
  OK(lakedex_why_not(dex, LOOKUP, NULL, &rows));
  SAME(Column(&rows, "code"), "DISABLED");
  OK(lakedex_enable(dex));
  OK(lakedex_why_not(dex, LOOKUP, NULL, &rows));
  SAME(Column(&rows, "code"), "");
  lakedex_close(dex);
}

void TestAnIndexIsInspected(void) {
  lakedex_connection* dex = OpenIndexed();
  OK(lakedex_indexes(dex, Option("source", "people"), &rows));
  SAME(Column(&rows, "include"), "name");
  OK(lakedex_describe_index(dex, "i", NULL, &rows));
  SAME(Column(&rows, "rows"), "300");
  OK(lakedex_history(dex, "i", NULL, &rows));
  SAME(Column(&rows, "operation"), "create");
  OK(lakedex_status(dex, Option("name", "i"), &rows));
  SAME(Column(&rows, "ok"), "true");
  lakedex_close(dex);
}

void TestAnIndexIsMaintained(void) {
  lakedex_connection* dex = OpenIndexed();
  OK(lakedex_refresh_index(dex, "i", Option("mode", "full"), &rows));
  SAME(Column(&rows, "version"), "1");
  OK(lakedex_optimize_index(dex, "i", NULL, &rows));
  SAME(Column(&rows, "operation"), "optimize");
  OK(lakedex_purge_index(dex, "i", NULL, &rows));
  SAME(Column(&rows, "operation"), "purge");
  OK(lakedex_purge_table(dex, "people", NULL, &rows));
  SAME(Column(&rows, "name"), "i");
  OK(lakedex_audit(dex, "people", "id = 42", NULL, &rows));
  SAME(Column(&rows, "matches"), "1");
  OK(lakedex_files(dex, "people", "id = 42", NULL, &rows));
  SAME(Column(&rows, "has_deletes"), "false");
  OK(lakedex_refresh_index(dex, "i", Option("mode", "full"), NULL));
  lakedex_values* no_grace = Fresh();
  lakedex_add_double(no_grace, "grace", 0);
  OK(lakedex_maintain_index(dex, "i", no_grace, &rows));
  SAME(Column(&rows, "operation"), "vacuum");
  OK(lakedex_delete_index(dex, "i", NULL, NULL));
  SAME(IndexesUsed(dex, LOOKUP), "");
  OK(lakedex_restore_index(dex, "i", NULL, NULL));
  SAME(IndexesUsed(dex, LOOKUP), "i");
  SAME(Answer(dex, LOOKUP, NULL), "name-42");
  OK(lakedex_delete_index(dex, "i", NULL, NULL));
  OK(lakedex_vacuum_index(dex, "i", NULL, NULL));
  FAILS(lakedex_describe_index(dex, "i", NULL, NULL), LAKEDEX_NOT_FOUND, "'i'");
  lakedex_close(dex);
}

void TestSketchesAndReaderOptionsAreStructs(void) {
  lakedex_connection* dex = OpenWith(NULL, NULL);
  OK(lakedex_query(dex, "COPY (FROM lakedex_scan('people')) TO 'it''s.csv' (HEADER false, DELIM ';')", NULL, NULL));
  const char* const names[] = {"a", "b", "c", "d"};
  lakedex_values* options = NULL;
  OK(lakedex_values_new(&options));
  lakedex_values* reader = Option("delim", ";");
  lakedex_add_texts(reader, "names", names, 4);
  lakedex_add_struct(options, "options", reader);
  lakedex_add_struct(options, "sketches", Option("b", "values"));
  lakedex_add_null(options, "keys");
  OK(lakedex_create_index(dex, "s", "it's.csv", options, NULL));
  lakedex_values_free(options);
  SAME(Answer(dex, "SELECT kind || sketches['b'] AS x FROM lakedex_indexes()", NULL), "skippingvalues");
  lakedex_close(dex);
}

void TestSearchIndexFindsASubstring(void) {
  lakedex_connection* dex = OpenWith(NULL, NULL);
  const char* search = "SELECT name AS x FROM lakedex_scan('people') WHERE name LIKE '%ame-142%'";
  OK(lakedex_create_index(dex, "t", "people", Option("text", "name"), NULL));
  OK(lakedex_query(dex, "SET lakedex_force = true", NULL, NULL));
  SAME(Answer(dex, search, NULL), "name-142");
  OK(lakedex_explain(dex, search, NULL, &rows));
  SAME(Column(&rows, "indexes_used"), "t");
  OK(lakedex_indexes(dex, NULL, &rows));
  SAME(Column(&rows, "text"), "name");
  lakedex_close(dex);
}

void TestAdviceCanBeFollowed(void) {
  lakedex_connection* dex = OpenWith(NULL, NULL);
  const char* lookup = "SELECT name AS x FROM lakedex_scan('crowd') WHERE id = 42";
  OK(lakedex_analyze(dex, "crowd", Option("columns", "id"), &rows));
  SAME(Column(&rows, "most_files"), "20");
  OK(lakedex_what_if(dex, lookup, "crowd", Option("keys", "id"), &rows));
  SAME(Column(&rows, "indexes_used"), "what_if");
  OK(lakedex_advise(dex, Option("queries", lookup), &rows));
  OK(lakedex_query(dex, Column(&rows, "sql"), NULL, NULL));
  CHECK(strlen(IndexesUsed(dex, lookup)) > 0);
  SAME(Answer(dex, lookup, NULL), "name-42");
  lakedex_close(dex);
}

void TestUsageIsRecorded(void) {
  lakedex_connection* dex = OpenIndexed();
  OK(lakedex_record_usage(dex, true));
  SAME(Answer(dex, LOOKUP, NULL), "name-42");
  OK(lakedex_record_usage(dex, false));
  SAME(Answer(dex, LOOKUP, NULL), "name-42");
  OK(lakedex_usage(dex, NULL, &rows));
  SAME(Column(&rows, "hits"), "1");
  OK(lakedex_clear_usage(dex, NULL, NULL));
  OK(lakedex_usage(dex, NULL, &rows));
  SAME(Column(&rows, "hits"), "0");
  lakedex_close(dex);
}

static void CountWarning(const char* message, void* count) {
  *(int*)count += strstr(message, "'i'") != NULL;
}

void TestDamageIsWarnedOfAndRepaired(void) {
  lakedex_connection* dex = OpenIndexed();
  CHECK(remove(Answer(dex, "SELECT file AS x FROM glob('home/**/*.parquet') LIMIT 1", NULL)) == 0);
  lakedex_close(dex);
  int warnings = 0;
  lakedex_on_warning(CountWarning, &warnings);
  dex = OpenWith(NULL, NULL);
  SAME(Answer(dex, LOOKUP, NULL), "name-42");
  CHECK(warnings == 1);
  lakedex_close(dex);

  lakedex_on_warning(NULL, NULL);
  dex = OpenWith(NULL, NULL);
  SAME(Answer(dex, LOOKUP, NULL), "name-42");
  CHECK(warnings == 1);
  OK(lakedex_verify_index(dex, "i", NULL, &rows));
  SAME(Column(&rows, "ok"), "false");
  lakedex_values* repair = Fresh();
  lakedex_add_bool(repair, "repair", true);
  OK(lakedex_verify_index(dex, "i", repair, &rows));
  SAME(Column(&rows, "ok"), "true");
  SAME(IndexesUsed(dex, LOOKUP), "i");
  lakedex_close(dex);
}
