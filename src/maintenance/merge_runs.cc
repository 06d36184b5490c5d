#include "maintenance/merge_runs.h"

#include <algorithm>
#include <deque>

#include "common/parallel.h"
#include "maintenance/run_cursor.h"

namespace lakedex {
namespace {

// As the leaves of a sort in DuckDB have. A lookup reads the whole directory of one.
constexpr uint64_t kLeafRows = 120 * kBlockRows;

// As Scalars compare, without making them.
std::weak_ordering Compare(const PrimitiveColumn& key, const PrimitiveData& left, uint32_t i,
                           const PrimitiveData& right, uint32_t j) {
  const bool left_is_null = left.definitions[i] != key.max_definition;
  const bool right_is_null = right.definitions[j] != key.max_definition;
  if (left_is_null || right_is_null) return left_is_null <=> right_is_null;
  if (key.holds_integers()) return left.integers[i] <=> right.integers[j];
  if (key.holds_reals() || key.is_decimal) return left.ScalarAt(key, i) <=> right.ScalarAt(key, j);
  return left.BytesAt(i) <=> right.BytesAt(j);
}

// Does one task.
class Merger {
 public:
  Merger(const Io& io, const EntrySource& source, const OmittedRowsByFile& omitted, const MergeTask& task,
         LeafWriter& leaves)
      : layout_(source.layout), leaves_(leaves) {
    for (const MergeTask::Leaves& some : task.leaves) {
      RunCursor& cursor = cursors_.emplace_back(io, source, omitted, task, some);
      if (cursor.NextBlock()) heap_.push_back({&cursor, cursor.rows().data(), some.run});
    }
    std::ranges::sort(heap_, [&](const Head& left, const Head& right) { return IsBefore(left, right); });
  }

  // Returns the number of entries.
  uint64_t Write() {
    // The writer looks at the block's size between steps, which matters when values are large.
    constexpr size_t kRowsPerStep = 128;
    uint64_t written = 0;
    for (uint64_t in_leaf = 0; !heap_.empty();) {
      const size_t most = std::min(kRowsPerStep, leaves_.room());
      bool block_ends = false;
      picks_.clear();
      while (!block_ends && picks_.size() < most) {
        Head& top = heap_.front();
        picks_.push_back({top.cursor, *top.row++});
        block_ends = top.row == std::to_address(top.cursor->rows().end());
        if (!block_ends) SiftDown();
      }
      for (size_t primitive = 0; primitive < layout_.primitives().size(); ++primitive) CopyPicks(primitive);
      leaves_.Added();
      written += picks_.size();
      in_leaf += picks_.size();
      if (in_leaf >= kLeafRows) {
        leaves_.Finish();
        in_leaf = 0;
      }
      if (block_ends) Refill();
    }
    leaves_.Finish();
    return written;
  }

 private:
  struct Head {
    RunCursor* cursor;
    const uint32_t* row;
    size_t run;
  };

  struct Pick {
    const RunCursor* cursor;
    uint32_t row;
  };

  bool IsBefore(const Head& left, const Head& right) const {
    for (size_t key = 0; key < layout_.key_count(); ++key) {
      const auto order =
          Compare(layout_.primitives()[key], left.cursor->Data(key), *left.row, right.cursor->Data(key), *right.row);
      if (order != 0) return order < 0;
    }
    return left.run < right.run;
  }

  void SiftDown() {
    for (size_t at = 0, child = 1; child < heap_.size(); at = child, child = (2 * at) + 1) {
      if (child + 1 < heap_.size() && IsBefore(heap_[child + 1], heap_[child])) ++child;
      if (!IsBefore(heap_[child], heap_[at])) return;
      std::swap(heap_[at], heap_[child]);
    }
  }

  void Refill() {
    Head& top = heap_.front();
    if (top.cursor->NextBlock()) {
      top.row = top.cursor->rows().data();
    } else {
      top = heap_.back();
      heap_.pop_back();
    }
    SiftDown();
  }

  void CopyPicks(size_t place) {
    const PrimitiveColumn& primitive = layout_.primitives()[place];
    PrimitiveData& to = leaves_.primitives()[place];
    const auto copy = [&](const PrimitiveData& from, uint32_t slot) {
      to.definitions.push_back(from.definitions[slot]);
      if (primitive.holds_integers()) {
        to.integers.push_back(from.integers[slot]);
      } else if (primitive.holds_reals()) {
        to.reals.push_back(from.reals[slot]);
      } else {
        to.AddBytes(from.BytesAt(slot));
      }
    };
    for (const auto& [cursor, row] : picks_) {
      const PrimitiveData& from = cursor->Data(place);
      if (primitive.max_repetition == 0) {
        copy(from, row);
        if (place == layout_.file_primitive()) to.integers.back() = cursor->FileAt(row);
        continue;
      }
      for (uint32_t slot = cursor->SlotOf(place, row); slot < cursor->SlotOf(place, row + 1); ++slot) {
        to.repetitions.push_back(from.repetitions[slot]);
        copy(from, slot);
      }
    }
  }

  const Layout& layout_;
  LeafWriter& leaves_;
  std::deque<RunCursor> cursors_;
  // The least comes first.
  std::vector<Head> heap_;
  std::vector<Pick> picks_;
};

std::string EncodedColumns(const Layout& layout) {
  std::string encoded;
  for (const Field& column : layout.columns()) column.Encode(encoded);
  return encoded;
}

}  // namespace

bool CanMergeRuns(const EntrySource& source) {
  const auto is_alike = [wanted = EncodedColumns(source.layout)](const EntrySource::OldRun& old) {
    return EncodedColumns(old.run->layout()) == wanted;
  };
  return std::ranges::all_of(source.runs, is_alike) && !PlanMerge(source, UINT64_MAX).empty();
}

void MergeRuns(const Io& io, const EntrySource& source, RunWriter& run,
               const std::function<void(uint64_t)>& on_progress) {
  constexpr uint64_t kLeavesPerTask = 8;
  OmittedRowsByFile omitted;
  for (const RunFile& one : source.files)
    omitted.push_back(one.omission ? std::make_shared<Bitmap>(one.omission->All()) : nullptr);
  const std::vector<MergeTask> tasks = PlanMerge(source, kLeavesPerTask * kLeafRows);
  ParallelFor(io.host.threads(), tasks.size(), [&](size_t task) {
    LeafWriter leaves(run);
    leaves.MoveTo(task);
    on_progress(Merger(io, source, omitted, tasks[task], leaves).Write());
  });
}

}  // namespace lakedex
