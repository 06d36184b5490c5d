#pragma once

#include <memory>

#include "duckdb/compat/functions.h"

namespace lakedex::duck {

bool HasStringBounds(const db::BaseStatistics& statistics);

// DuckDB's reader of one Parquet file, with options that do not depend on the connection. Threads share it.
class ParquetFile {
 public:
  ParquetFile(ClientContext& context, const db::OpenFileInfo& file);

  // For its columns, and to say which of them and of its rows to read.
  db::BaseFileReader& reader() const { return *reader_; }
  const duckdb_parquet::FileMetaData& footer() const { return *reader_->metadata->metadata; }
  uint64_t footer_bytes() const { return reader_->metadata->footer_size; }
  const db::ParquetColumnSchema& SchemaOf(idx_t column) const { return reader_->root_schema->children[column]; }
  // For each row group. Null where it has none.
  std::vector<db::unique_ptr<db::BaseStatistics>> StatisticsOf(ClientContext& context, idx_t column) const;

 private:
  friend class RowGroupScan;

  db::shared_ptr<db::ParquetReader> reader_;
#if LAKEDEX_DUCKDB_MAJOR > 1
  BoundFunction function_;
  db::unique_ptr<db::FunctionData> bind_;
#endif
};

// Reads row groups of a file, which must outlive it. For one thread.
class RowGroupScan {
 public:
  RowGroupScan(ClientContext& context, const ParquetFile& file);
  RowGroupScan(const RowGroupScan&) = delete;
  RowGroupScan& operator=(const RowGroupScan&) = delete;
  ~RowGroupScan();

  // Returns false if statistics rule the row group out. `chunk` has the reader's types.
  bool Start(idx_t group, DataChunk& chunk);
  // The rows may be none. Returns false at the row group's end.
  bool Next(DataChunk& chunk);

 private:
  struct State;

  ClientContext& context_;
  const ParquetFile& file_;
  std::unique_ptr<State> state_;
};

// Takes a file's bytes out of DuckDB's cache of files, which may otherwise grow to the memory limit.
void Uncache(ClientContext& context, const std::string& path);

}  // namespace lakedex::duck
