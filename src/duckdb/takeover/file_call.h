#pragma once

#include "duckdb/takeover/takeover.h"
#include "table/files/pattern.h"

namespace lakedex::duck {

// A call of read_parquet, read_csv or read_json, with a path, a glob or a list of them.
class FileCall {
 public:
  // `io` must outlive it.
  FileCall(ClientContext& context, const Io& io, FileFormat format, OfficialScan call);

  // The sources with indexes that its files may lie in, the nearest first. The rows never depend on this guess.
  std::vector<files::Pattern> IndexedSources() const;
  // The narrowest source that holds them.
  files::Pattern OwnSource(const db::OpenFileInfo& first) const;
  // The source whose index served the same call the last time, if one did. Sets the call's `files_call`.
  static std::optional<files::Pattern> LastSource(ClientContext& context, const Io& io, OfficialScan& call);
  std::string TableId(const files::Pattern& source) const { return source.TableId(format_); }

  // Null, with a note for why_not, if only DuckDB's reader can give its rows.
  db::unique_ptr<ScanBind> Bind(const files::Pattern& source, db::vector<LogicalType>& types, Names& names);

 private:
  Replacement Replace(const files::Pattern& source) const;
  bool MayHoldFiles(const files::Pattern& folder, const files::Pattern& own) const;

  ClientContext& context_;
  const Io& io_;
  FileFormat format_;
  OfficialScan call_;
  // What the paths mean in each folder of DuckDB's file_search_path, and last in the working folder.
  std::vector<files::Pattern> named_;
};

}  // namespace lakedex::duck
