#pragma once

#include "duckdb/compat/api.h"

namespace lakedex::duck {

// Apache ORC's library is too heavy to build with lakedex, so the host lends one: in Python, pyarrow's.

struct OrcRequest {
  void* file;
  uint64_t file_size;
  // Returns 0, or 1 if it failed.
  int (*read)(void* file, uint64_t offset, uint64_t size, char* bytes);
  // The stripe to decode, or -1 for the schema alone.
  int64_t stripe;
  // Places among the top-level columns, in ascending order.
  const int64_t* columns;
  int64_t column_count;
  // The results, in Arrow's C data interface.
  ArrowSchema* schema;
  ArrowArray* rows;
  char* error;
  uint64_t error_capacity;
};

constexpr int64_t kOrcUnreadable = -1;
constexpr int64_t kOrcUnavailable = -2;

// Returns the file's number of stripes, or one of the two above. It is called on any thread.
using OrcReader = int64_t (*)(OrcRequest* request);

void SetOrcReader(OrcReader reader);

}  // namespace lakedex::duck
