#pragma once

#include "duckdb/takeover/takeover.h"
#include "table/files/pattern.h"

namespace lakedex::duck {

// The files that DuckDB lists for a call of its reader.
struct ListedFiles {
  // The indexed source that they lie in.
  files::Pattern pattern;
  // The narrowest source that holds them, which is that one or lies within it.
  files::Pattern own;
  FileFormat format;
  // In DuckDB's order and spelling.
  db::vector<db::OpenFileInfo> paths;
  // What comes before their names within the source.
  std::string prefix;
};

// The table that DuckDB's own bind makes of such files: its columns, types and partitions. lakedex only chooses rows.
struct BoundFiles {
  Replacement replacement;
  // Why there is none, if a user can do something about it.
  std::string obstacle;

  size_t MemoryBytes() const {
    return sizeof(BoundFiles) + (replacement.snapshot ? replacement.snapshot->MemoryBytes() : 0);
  }
};

// `reading` names the call, the settings that it depends on, and the state of its files.
BoundFiles BindFiles(ClientContext& context, const Io& io, const OfficialScan& call, const ListedFiles& listed,
                     const ReaderOptions& options, const std::string& reading);

}  // namespace lakedex::duck
