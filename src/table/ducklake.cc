#include "table/ducklake.h"

#include <algorithm>

#include "common/error.h"
#include "common/text.h"
#include "storage/path.h"

namespace lakedex::ducklake {

bool IsCatalogPath(std::string_view source) {
  return AsciiLower(source).starts_with("ducklake:") || source.ends_with(".ducklake");
}

// ducklake-UUID.parquet, or ducklake-UUID-delete.parquet.
bool IsDataFile(std::string_view name) {
  constexpr int kDashes = 5;
  name = NameOf(name);
  return name.starts_with("ducklake-") && name.ends_with(".parquet") && std::ranges::count(name, '-') >= kDashes;
}

void Refuse(std::string_view subject) {
  Fail(ErrorKind::kUnsupported, subject, " belongs to a DuckLake, which lakedex cannot read or index: only its ",
       "database knows which files and rows are a table's. Query it with DuckDB's ducklake extension, or copy the ",
       "table to Iceberg, Delta or Parquet and index that.");
}

}  // namespace lakedex::ducklake
