#include "check.h"

#include <inttypes.h>

void Check(bool holds, const char* condition, const char* file, int line) {
  if (holds) return;
  fprintf(stderr, "%s:%d: %s\nThe last error is %d: %s\n", file, line, condition, lakedex_last_code(),
          lakedex_last_error());
  _Exit(1);
}

void CheckSame(const char* actual, const char* expected, const char* file, int line) {
  Check(strcmp(actual, expected) == 0, actual, file, line);
}

lakedex_values* Fresh(void) {
  static lakedex_values* values = NULL;
  lakedex_values_free(values);
  OK(lakedex_values_new(&values));
  return values;
}

lakedex_values* Option(const char* name, const char* text) {
  lakedex_values* values = Fresh();
  OK(lakedex_add_text(values, name, text));
  return values;
}

lakedex_connection* OpenWith(const char* path, lakedex_values* options) {
  if (options == NULL) options = Fresh();
  lakedex_add_text(options, "home", "home");
  lakedex_add_bool(options, "autoinstall_known_extensions", false);
  lakedex_connection* connection = NULL;
  OK(lakedex_open(path, options, &connection));
  return connection;
}

lakedex_connection* OpenIndexed(void) {
  lakedex_connection* connection = OpenWith(NULL, NULL);
  const char* const include[] = {"name"};
  lakedex_values* options = Option("keys", "id");
  lakedex_add_texts(options, "include", include, 1);
  OK(lakedex_create_index(connection, "i", "people", options, NULL));
  return connection;
}

static bool Bit(const void* bits, int64_t place) {
  return ((const uint8_t*)bits)[place / 8] >> (place % 8) & 1;
}

static void Write(FILE* text, const struct ArrowSchema* type, const struct ArrowArray* values, int64_t row) {
  row += values->offset;
  const int32_t* offsets = values->buffers[1];
  if (values->buffers[0] != NULL && !Bit(values->buffers[0], row)) {
    fputs("NULL", text);
  } else if (strcmp(type->format, "b") == 0) {
    fputs(Bit(values->buffers[1], row) ? "true" : "false", text);
  } else if (strcmp(type->format, "l") == 0) {
    fprintf(text, "%" PRId64, ((const int64_t*)values->buffers[1])[row]);
  } else if (strcmp(type->format, "u") == 0) {
    fwrite((const char*)values->buffers[2] + offsets[row], 1, offsets[row + 1] - offsets[row], text);
  } else {
    SAME(type->format, "+l");
    for (int32_t item = offsets[row]; item < offsets[row + 1]; ++item) {
      if (item > offsets[row]) fputc('+', text);
      Write(text, type->children[0], values->children[0], item);
    }
  }
}

const char* Column(struct ArrowArrayStream* stream, const char* name) {
  static char* joined = NULL;
  free(joined);
  size_t size = 0;
  FILE* text = open_memstream(&joined, &size);
  struct ArrowSchema schema;
  OK(stream->get_schema(stream, &schema));
  int64_t column = 0;
  while (strcmp(schema.children[column]->name, name) != 0) CHECK(++column < schema.n_children);
  for (const char* separator = "";;) {
    struct ArrowArray batch;
    OK(stream->get_next(stream, &batch));
    if (batch.release == NULL) break;
    for (int64_t row = 0; row < batch.length; ++row, separator = ",") {
      fputs(separator, text);
      Write(text, schema.children[column], batch.children[column], row);
    }
    batch.release(&batch);
  }
  stream->release(stream);
  schema.release(&schema);
  fclose(text);
  return joined;
}

const char* Answer(lakedex_connection* connection, const char* sql, const lakedex_values* parameters) {
  struct ArrowArrayStream rows;
  OK(lakedex_query(connection, sql, parameters, &rows));
  return Column(&rows, "x");
}

const char* IndexesUsed(lakedex_connection* connection, const char* query) {
  struct ArrowArrayStream rows;
  OK(lakedex_explain(connection, query, NULL, &rows));
  return Column(&rows, "indexes_used");
}
