#pragma once

#include <vector>

#include "capi/owned.h"

namespace lakedex::capi {

// Keeps DuckDB's Arrow export from changing values. A TIMETZ, whose offset it would drop, becomes text; a value that
// would overflow is refused.
class ExactExport {
 public:
  using Chunk = Owned<duckdb_data_chunk, duckdb_destroy_data_chunk>;

  ExactExport(duckdb_result* result, duckdb_arrow_options options);

  // Of the columns, as they are to be exported. They belong to this.
  std::vector<duckdb_logical_type> types() const;
  Chunk Prepare(Chunk chunk) const;

 private:
  struct Type {
    duckdb_type id;
    OwnedType exported;
    // Whether it, or a type within it, becomes text; and whether such a one may overflow.
    bool is_converted = false;
    bool is_checked = false;
    std::vector<Type> children;
  };

  static Type Plan(OwnedType type, bool is_lossless);
  // Of the rows from `first` to before `end`. `to` is null unless the type is converted.
  static void Visit(const Type& type, duckdb_vector from, duckdb_vector to, idx_t first, idx_t end);
  // Gives `to` all of `from` but the values that become text.
  static void Mirror(const Type& type, duckdb_vector from, duckdb_vector to, idx_t count);

  std::vector<Type> columns_;
};

}  // namespace lakedex::capi
