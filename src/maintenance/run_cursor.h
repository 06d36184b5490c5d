#pragma once

#include "index/runs/block.h"
#include "maintenance/merge_plan.h"

namespace lakedex {

// By place in EntrySource::files: the rows to leave out. Null for most.
using OmittedRowsByFile = std::vector<std::shared_ptr<const Bitmap>>;

// Goes through the entries that a merge task takes from one run, a block at a time. It is not moved.
class RunCursor {
 public:
  // All must outlive the cursor.
  RunCursor(const Io& io, const EntrySource& source, const OmittedRowsByFile& omitted, const MergeTask& task,
            const MergeTask::Leaves& leaves);

  // Moves to the next block that has such entries, if there is one.
  bool NextBlock();
  // Those of the block, in order.
  const std::vector<uint32_t>& rows() const { return rows_; }
  const PrimitiveData& Data(size_t primitive) const { return *data_[primitive]; }
  // A row's first slot in a repeated primitive column. The next row's, or `rows`'s, is its end.
  uint32_t SlotOf(size_t primitive, uint32_t row) const { return starts_[primitive][row]; }
  // In EntrySource::files.
  int64_t FileAt(uint32_t row) const { return old_.numbers[Data(old_.run->layout().file_primitive()).integers[row]]; }

 private:
  void Load();
  void ChooseRows();
  void FindSlots(size_t primitive);
  bool IsInRange(Key key) const;

  const Io& io_;
  const EntrySource::OldRun& old_;
  const OmittedRowsByFile& omitted_;
  const MergeTask& task_;
  size_t end_leaf_;
  std::vector<size_t> primitives_;
  Block block_;
  ReadAhead ahead_;
  // The first block of the leaf that `ahead_` lacks.
  size_t ahead_end_ = 0;
  BlockDecoder decoder_;
  std::vector<const PrimitiveData*> data_;
  std::vector<std::vector<uint32_t>> starts_;
  std::vector<uint32_t> rows_;
};

}  // namespace lakedex
