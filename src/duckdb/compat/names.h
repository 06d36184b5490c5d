#pragma once

#include "duckdb/compat/headers.h"

namespace lakedex::duck {

// Of a column, a function or a catalog's entry. Compare their texts: DuckDB 2's own comparison ignores case.
#if LAKEDEX_DUCKDB_MAJOR == 1
using Name = std::string;

inline const std::string& TextOf(const Name& name) {
  return name;
}
const std::string& TextOf(Name&& name) = delete;
#else
using Name = db::Identifier;

inline const std::string& TextOf(const Name& name) {
  return name.GetIdentifierName();
}
#endif

using Names = db::vector<Name>;

inline std::vector<std::string> TextsOf(const Names& names) {
  std::vector<std::string> texts;
  texts.reserve(names.size());
  for (const Name& name : names) texts.push_back(TextOf(name));
  return texts;
}

}  // namespace lakedex::duck
