#pragma once

#include <string>
#include <vector>

#include "common/json.h"
#include "index/runs/layout.h"
#include "table/open.h"

namespace lakedex {

// The term identifies the column. The name is the one it had when the index was made.
struct ColumnRef {
  Term term;
  std::string name;
};

struct Definition {
  std::string name;
  std::string table_id;
  // Where to find the table's current state, and its format.
  std::string source;
  std::string format;
  // Of a skipping index, the columns that have sketches.
  std::vector<ColumnRef> keys;
  std::vector<ColumnRef> include;
  // A SQL predicate that selects the files to cover, or empty for all; and the columns that it may name.
  std::string partitions;
  std::vector<ColumnRef> partition_columns;
  ReaderOptions reader_options;
  Arrangement arrangement;

  // The table, if it is at `path`.
  Source SourceAt(std::string path) const { return {std::move(path), format, reader_options}; }
  // The keys, then the included columns that the table still has. Fails if it has lost a key.
  std::vector<Field> ColumnsIn(const Schema& schema) const;
  Layout LayoutIn(const Schema& schema) const { return {ColumnsIn(schema), keys.size(), arrangement}; }
  bool HasKeysIn(const Schema& schema) const;

  JsonObject ToJson() const;
  static Definition FromJson(const Json& json);
};

std::vector<std::string> SketchNames(uint8_t sketches);

// Their names in `schema`, or as recorded where it lacks them or is null.
std::vector<std::string> NamesOf(const std::vector<ColumnRef>& columns, const Schema* schema);

}  // namespace lakedex
