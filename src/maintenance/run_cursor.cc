#include "maintenance/run_cursor.h"

#include <algorithm>
#include <numeric>

namespace lakedex {

RunCursor::RunCursor(const Io& io, const EntrySource& source, const OmittedRowsByFile& omitted, const MergeTask& task,
                     const MergeTask::Leaves& leaves)
    : io_(io),
      old_(source.runs[leaves.run]),
      omitted_(omitted),
      task_(task),
      end_leaf_(leaves.first + leaves.count),
      primitives_(source.layout.primitives().size()),
      block_{old_.run.get(), leaves.first},
      data_(primitives_.size()),
      starts_(primitives_.size()) {
  std::iota(primitives_.begin(), primitives_.end(), 0);
}

bool RunCursor::NextBlock() {
  if (block_.directory) ++block_.number;
  for (; block_.leaf < end_leaf_; ++block_.leaf) {
    if (!block_.directory) block_.directory = old_.run->Directory(io_, block_.leaf);
    const KeyBounds& bounds = block_.directory->bounds;
    for (; block_.number < bounds.size(); ++block_.number) {
      if (task_.StartsAfter(bounds.Last(block_.number))) continue;
      if (task_.EndsBefore(bounds.First(block_.number))) return false;
      Load();
      ChooseRows();
      if (!rows_.empty()) return true;
    }
    block_.directory.reset();
    block_.number = ahead_end_ = 0;
  }
  return false;
}

void RunCursor::Load() {
  constexpr uint64_t kBytesAhead = uint64_t{1} << 20;
  io_.host.CheckInterrupt();
  if (block_.number >= ahead_end_) {
    ahead_ = {};
    Block next{block_.run, block_.leaf, block_.number, block_.directory};
    for (uint64_t bytes = 0; bytes < kBytesAhead && next.number < next.directory->block_count(); ++next.number) {
      ahead_.Expect(next, primitives_);
      bytes += next.StoredBytes(primitives_);
    }
    ahead_end_ = next.number;
    ahead_.Fetch(io_);
  }
  block_.Load(io_.store, primitives_, ahead_);
  decoder_.Open(block_);
  for (const size_t primitive : primitives_) {
    data_[primitive] = &decoder_.Data(primitive);
    if (!data_[primitive]->repetitions.empty()) FindSlots(primitive);
  }
}

void RunCursor::FindSlots(size_t primitive) {
  const std::vector<uint8_t>& repetitions = data_[primitive]->repetitions;
  std::vector<uint32_t>& starts = starts_[primitive];
  starts.clear();
  for (uint32_t slot = 0; slot < repetitions.size(); ++slot) {
    if (repetitions[slot] == 0) starts.push_back(slot);
  }
  if (starts.size() != block_.rows()) {
    Fail(ErrorKind::kIndexDamaged, Quote(old_.run->LeafPath(block_.leaf)),
         " is damaged: a page has other rows than its block.");
  }
  starts.push_back(static_cast<uint32_t>(repetitions.size()));
}

void RunCursor::ChooseRows() {
  const KeyBounds& bounds = block_.directory->bounds;
  const bool is_whole = IsInRange(bounds.First(block_.number)) && IsInRange(bounds.Last(block_.number));
  std::vector<Scalar> key(is_whole ? 0 : old_.run->layout().key_count());
  rows_.clear();
  for (uint32_t row = 0, count = block_.rows(); row < count; ++row) {
    const int64_t file = old_.numbers[decoder_.FileAt(row)];
    if (file == EntrySource::kDropped || (omitted_[file] && omitted_[file]->Contains(decoder_.PositionAt(row))))
      continue;
    for (size_t i = 0; i < key.size(); ++i) key[i] = decoder_.ScalarAt(i, row);
    if (is_whole || IsInRange(key)) rows_.push_back(row);
  }
}

bool RunCursor::IsInRange(Key key) const {
  return !task_.StartsAfter(key) && !task_.EndsBefore(key);
}

}  // namespace lakedex
