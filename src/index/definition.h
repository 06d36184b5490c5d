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
  std::vector<ColumnRef> keys;
  std::vector<ColumnRef> include;
  // A SQL predicate that selects the files to cover, or empty for all; and the columns that it may name.
  std::string partitions;
  std::vector<ColumnRef> partition_columns;
  ReaderOptions reader_options;
  KindPtr kind;
  // If `source` is a name in a catalog: where the table last had its metadata, so that a purge of that place finds it.
  std::string metadata_folder;

  // The table, if it is at `path`.
  Source SourceAt(std::string path) const {
    return {.path = std::move(path), .format = format, .options = reader_options, .table_id = table_id};
  }
  // The keys, then the included columns that the table still has. Fails if it has lost a key.
  std::vector<Field> ColumnsIn(const Schema& schema) const;
  Layout LayoutIn(const Schema& schema) const { return {ColumnsIn(schema), keys.size(), kind}; }
  void NoteFolderOf(const Snapshot& snapshot);
  bool HasKeysIn(const Schema& schema) const;

  JsonObject ToJson() const;
  static Definition FromJson(const Json& json);
};

// Their names in `schema`, or as recorded where it lacks them or is null.
std::vector<std::string> NamesOf(const std::vector<ColumnRef>& columns, const Schema* schema);

}  // namespace lakedex
