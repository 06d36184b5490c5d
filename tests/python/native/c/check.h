// What the C tests share. Each runs in a folder that holds the Iceberg table `people`, with ids 0 to 299.
#ifndef CHECK_H
#define CHECK_H

#include <lakedex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) Check(condition, #condition, __FILE__, __LINE__)
#define OK(call) CHECK((call) == LAKEDEX_OK)
#define FAILS(call, code, words) \
  CHECK((call) == (code) && lakedex_last_code() == (code) && strstr(lakedex_last_error(), words) != NULL)
#define SAME(actual, expected) CheckSame(actual, expected, __FILE__, __LINE__)

#define LOOKUP "SELECT name AS x FROM lakedex_scan('people') WHERE id = 42"

void Check(bool holds, const char* condition, const char* file, int line);
void CheckSame(const char* actual, const char* expected, const char* file, int line);

// With the home `home`. `options` may be NULL.
lakedex_connection* OpenWith(const char* path, lakedex_values* options);
// With the index `i` of `people`, on `id`, that includes `name`.
lakedex_connection* OpenIndexed(void);
// Empty values, which last until the next call.
lakedex_values* Fresh(void);
// Those, with one text.
lakedex_values* Option(const char* name, const char* text);

// Reads one column to the end, and releases the stream. Values are joined by commas, and last until the next call.
const char* Column(struct ArrowArrayStream* stream, const char* name);
// `Column`, for the column `x` of a query.
const char* Answer(lakedex_connection* connection, const char* sql, const lakedex_values* parameters);
const char* IndexesUsed(lakedex_connection* connection, const char* query);

#endif
