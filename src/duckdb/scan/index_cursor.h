#pragma once

#include <algorithm>

#include "duckdb/base/outputs.h"
#include "planner/index_scan.h"

namespace lakedex::duck {

// Reads the rows that an index serves, one task of blocks after another. One for each thread.
class IndexCursor {
 public:
  static size_t TaskCount(const IndexScan& scan) {
    return std::ranges::all_of(scan.blocks, &BlockScan::is_spent)
               ? 0
               : (scan.blocks.size() + kBlocksAtOnce - 1) / kBlocksAtOnce;
  }

  using DisplayPath = std::function<std::string(const DataFile&)>;

  // All five must outlive the cursor. The outputs of kind kColumn are the columns of the scan's request.
  IndexCursor(ClientContext& context, const Io& io, const IndexScan& scan, const std::vector<Output>& outputs,
              const DisplayPath& display_path);

  void Open(size_t task);
  // Fills `chunk`, which has the outputs' types, with at least one row, or returns false at the task's end.
  bool Next(DataChunk& chunk);
  uint64_t TakeBytesRead() { return std::exchange(bytes_read_, 0); }

 private:
  struct Filtered {
    size_t output;
    uint64_t seen = 1;
    uint64_t passed = 1;
  };

  void Append(const BlockScan& block, DataChunk& chunk);
  void KeepPassing(const RunScan& run, std::vector<uint32_t>& rows);
  void AppendOutput(const RunScan& run, size_t output, const std::vector<uint32_t>& rows, Vector& result, idx_t offset);
  void AppendPieces(const Field& column, const std::vector<Piece>& pieces, const std::vector<uint32_t>& rows,
                    Vector& result, idx_t offset);
  void AppendPartitionValues(const Field& column, const std::vector<uint32_t>& rows, Vector& result, idx_t offset);

  const IndexScan& scan_;
  const std::vector<Output>& outputs_;
  const DisplayPath& display_path_;
  EntrySelector selector_;
  OutputFilters filters_;
  // Those that drop the most rows come first.
  std::vector<Filtered> filtered_;
  // By output: its place among the request's columns.
  std::vector<size_t> columns_;
  // Holds one block's values of the filtered outputs, at their places.
  DataChunk unfiltered_;
  size_t next_ = 0;
  size_t end_ = 0;
  uint64_t bytes_read_ = 0;
};

}  // namespace lakedex::duck
