#pragma once

#include <atomic>

#include "duckdb/entries/placement.h"
#include "duckdb/entries/sort_memory.h"

namespace lakedex::duck {

// Sorts entries with DuckDB's sort, which spills within the memory limit, and writes them as leaves.
class Sorter {
 public:
  // Each entry adds to `steps` when it comes in, and again when it goes out.
  Sorter(ClientContext& context, const Layout& layout, const Placement& placement, std::atomic<uint64_t>& steps);

  // On several threads at once. `is_full` is asked between the reader's tasks.
  void Add(EntryReader& reader, const std::function<bool()>& is_full);
  SortMemory::Totals taken() { return memory_.Total(); }
  void Write(size_t threads, RunWriter& run);

 private:
  static constexpr idx_t kPlace = SIZE_MAX;

  void WriteSlices(db::GlobalSourceState& sorted, idx_t batches_per_slice, RunWriter& run);
  void Append(DataChunk& entries, LeafWriter& leaves) const;

  ClientContext& context_;
  const Layout& layout_;
  const Placement& placement_;
  std::atomic<uint64_t>& steps_;
  // Of the sort's output: the layout's columns, and the pointer.
  db::vector<LogicalType> entry_types_;
  db::vector<LogicalType> input_types_;
  // For each vector of the sort's input, the reader's vector that it is, or kPlace.
  db::vector<idx_t> inputs_;
  SortMemory memory_;
  std::unique_ptr<db::Sort> sort_;
  db::unique_ptr<db::GlobalSinkState> sink_;
  std::mutex mutex_;
  std::vector<db::unique_ptr<db::LocalSinkState>> filled_;
  std::atomic<bool> failed_ = false;
};

}  // namespace lakedex::duck
