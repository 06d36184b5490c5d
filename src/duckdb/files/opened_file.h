#pragma once

#include <map>
#include <memory>

#include "duckdb/base/outputs.h"
#include "duckdb/files/row_source.h"
#include "fetch/fetches.h"
#include "table/deletes.h"
#include "table/io.h"

namespace lakedex::duck {

// A data file and which of its rows to read.
struct FileRead {
  std::shared_ptr<const DataFile> file;
  FileDeletes deletes;
  // If set, no other positions.
  std::shared_ptr<const Bitmap> only;
  // If set, it is read in place of the file. Its rows are live as far as positions tell.
  std::shared_ptr<const Fetches::Portion> fetched;
};

// Old writers compared a decimal's bytes as signed, and stored the result in the statistics' deprecated fields.
bool HasDoubtfulBounds(const ParquetFile& file, idx_t column);

// A file, opened for certain outputs. Threads share a Parquet file, each with its own scan state; others have one
// reader.
class OpenedFile {
 public:
  struct Source {
    std::optional<ColumnMapping> mapping;
    // The vector of the reader's chunk that the mapping takes.
    std::optional<idx_t> input;
    // Whether the reader applies the output's filter itself.
    bool is_filtered = false;
    // If set, the mapping gives its source.
    std::shared_ptr<const Derivation> derivation;

    void Apply(DataChunk& raw, Vector& result) const;
  };

  // `store` and `outputs` must outlive it.
  OpenedFile(ClientContext& context, Store& store, FileRead read, const std::vector<Output>& outputs,
             MissingColumnPolicy on_missing);

  const FileRead& read() const { return read_; }
  const FileColumns& columns() const { return rows_ ? rows_->columns() : parquet_->reader().columns; }
  bool is_parquet() const { return parquet_ != nullptr; }
  const ParquetFile& parquet() const { return *parquet_; }
  // For the other formats: fills a chunk of raw_types() with the next rows that positions do not rule out, if any.
  bool NextRows(DataChunk& raw) const;
  const db::vector<LogicalType>& raw_types() const { return raw_types_; }
  // One for each output.
  const std::vector<Source>& sources() const { return sources_; }
  // For each of the equality deletes, one for each of its columns.
  const std::vector<std::vector<Source>>& equality_sources() const { return equality_sources_; }
  // Where the reader's chunk has the row positions, if some output needs them.
  idx_t position_input() const { return position_input_; }

  // For an excerpt: puts the file's positions in place of its own.
  void RestorePositions(DataChunk& raw) const;

  // The row groups that start in the `slice`-th of `slices` equal parts of the rows, and hold a wanted position.
  db::vector<idx_t> RowGroups(size_t slice, size_t slices) const;
  uint64_t StoredBytes(idx_t row_group) const;

 private:
  // `parts` are as in Output.
  Source Want(const Field& field, MissingColumnPolicy on_missing, const db::vector<db::ColumnIndex>& parts = {});
  idx_t Input(const db::ColumnIndex& column, const LogicalType& type);
  void PushDown(const Output& output, Source& source);

  ClientContext& context_;
  FileRead read_;
  // Of a Parquet file that lies inside another.
  std::string content_;
  std::unique_ptr<ParquetFile> parquet_;
  std::unique_ptr<RowSource> rows_;
  // For `rows_`.
  std::vector<idx_t> wanted_;
  mutable uint64_t next_position_ = 0;
  db::vector<LogicalType> raw_types_;
  // By the file's column.
  std::map<idx_t, idx_t> inputs_;
  std::vector<Source> sources_;
  std::vector<std::vector<Source>> equality_sources_;
  idx_t position_input_ = 0;
  bool needs_positions_ = false;
  idx_t last_found_ = 0;
};

}  // namespace lakedex::duck
