#pragma once

#include <optional>

#include "duckdb/compat/names.h"

namespace lakedex::duck {

// The query within a statement that stores, exports, prepares or explains its rows.
struct InnerQuery {
  // As DuckDB writes it: without comments, and with each parameter as $1 or $name.
  std::string sql;
  // If the statement creates a view or a table.
  std::string name;
  std::vector<std::string> columns;
  bool is_stored = false;
};

// A SELECT gives itself. Nothing for a statement that has no such query.
std::optional<InnerQuery> InnerQueryOf(const db::SQLStatement& statement);

}  // namespace lakedex::duck
