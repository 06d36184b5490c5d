#include "duckdb/entries/sorter.h"

#include <numeric>

#include "common/parallel.h"
#include "duckdb/base/settings.h"
#include "duckdb/entries/shred.h"

namespace lakedex::duck {

Sorter::Sorter(ClientContext& context, const Layout& layout, const Placement& placement, std::atomic<uint64_t>& steps)
    : context_(context),
      layout_(layout),
      placement_(placement),
      steps_(steps),
      entry_types_(TypesOf(OutputsOf(layout.columns()))),
      memory_(context) {
  entry_types_.push_back(LogicalType::BIGINT);
  input_types_ = entry_types_;
  db::vector<idx_t> results(entry_types_.size());
  std::iota(results.begin(), results.end(), 0);
  for (const idx_t entry : results) {
    inputs_.push_back(entry < layout.first_table_column() ? kPlace : entry - layout.first_table_column());
  }
  db::vector<db::BoundOrderByNode> orders;
  const auto order_by = [&](idx_t input) {
    orders.emplace_back(db::OrderType::ASCENDING, db::OrderByNullType::NULLS_LAST,
                        db::make_uniq<db::BoundReferenceExpression>(input_types_[input], input));
  };
  const auto add_input = [&](idx_t source, const LogicalType& type) {
    inputs_.push_back(source);
    input_types_.push_back(type);
    return inputs_.size() - 1;
  };
  if (layout.order().is_spatial()) order_by(add_input(kPlace, placement.type()));
  for (idx_t key = 0; key < layout.key_count(); ++key) {
    // The sort restores a key from its encoding, where -0.0 has become 0.0. So it gets a second copy to sort by.
    order_by(entry_types_[key].IsFloating() ? add_input(inputs_[key], entry_types_[key]) : key);
  }
  // Equal keys keep the table's order, in which pointers and clustered columns pack well.
  order_by(entry_types_.size() - 1);
  sort_ = std::make_unique<db::Sort>(context, orders, input_types_, results);
  sink_ = sort_->GetGlobalSinkState(context);
}

void Sorter::Add(EntryReader& reader, const std::function<bool()>& is_full) {
  db::ThreadContext thread(context_);
  db::ExecutionContext execution(context_, thread, nullptr);
  db::InterruptState interrupt;
  auto local = sort_->GetLocalSinkState(execution);
  db::OperatorSinkInput sink{*sink_, *local, interrupt};
  DataChunk input;
  input.InitializeEmpty(input_types_);
  Vector places(placement_.type());
  const auto take = [&](DataChunk& entries) {
    memory_.Add(entries);
    if (placement_.is_needed()) placement_.Compute(entries, places);
    for (idx_t i = 0; i < inputs_.size(); ++i)
      input.data[i].Reference(inputs_[i] == kPlace ? places : entries.data[inputs_[i]]);
    SetRows(input, entries.size());
    sort_->Sink(execution, input, sink);
    steps_ += entries.size();
  };
  reader.Drain(take, is_full);
  const std::scoped_lock lock(mutex_);
  filled_.push_back(std::move(local));
}

void Sorter::Write(size_t threads, RunWriter& run) {
  db::InterruptState interrupt;
  // Not as each thread ends: once one has combined, the sort no longer spills for the others.
  ParallelFor(threads, filled_.size(), [&](size_t i) {
    db::ThreadContext thread(context_);
    db::ExecutionContext execution(context_, thread, nullptr);
    db::OperatorSinkCombineInput combine{*sink_, *filled_[i], interrupt};
    sort_->Combine(execution, combine);
    filled_[i].reset();
  });
  db::OperatorSinkFinalizeInput finalize{*sink_, interrupt};
  const SortMemory::Merge merge = memory_.PlanMerge(threads);
  {
    // Nothing else makes the sort's batches smaller.
    const ScopedValue by_chunks(db::ClientConfig::GetConfig(context_).verify_parallelism, merge.by_chunks);
    if (sort_->Finalize(context_, finalize) == db::SinkFinalizeType::NO_OUTPUT_POSSIBLE) return;
  }
  const auto sorted = sort_->GetGlobalSourceState(context_, *sink_);
  ParallelFor(threads, std::min<size_t>(merge.threads, sorted->MaxThreads()), [&](size_t /*thread*/) {
    try {
      WriteSlices(*sorted, merge.by_chunks ? DEFAULT_ROW_GROUP_SIZE / STANDARD_VECTOR_SIZE : 1, run);
    } catch (...) {
      failed_ = true;
      throw;
    }
  });
}

// The sort hands each thread whole slices of its output, about 120,000 entries each, which become leaves.
void Sorter::WriteSlices(db::GlobalSourceState& sorted, idx_t batches_per_slice, RunWriter& run) {
  db::ThreadContext thread(context_);
  db::ExecutionContext execution(context_, thread, nullptr);
  db::InterruptState interrupt;
  const auto local = sort_->GetLocalSourceState(execution, sorted);
  db::OperatorSourceInput source{sorted, *local, interrupt};
  DataChunk entries;
  entries.Initialize(context_, entry_types_);
  LeafWriter leaves(run);
  while (!failed_) {
    if (IsInterrupted(context_)) throw db::InterruptException();
    entries.Reset();
    sort_->GetData(execution, entries, source);
    if (entries.size() == 0) return leaves.Finish();
    leaves.MoveTo(sort_->GetPartitionData(execution, entries, sorted, *local, db::OperatorPartitionInfo::BatchIndex())
                      .batch_index /
                  batches_per_slice);
    Append(entries, leaves);
    steps_ += entries.size();
  }
}

void Sorter::Append(DataChunk& entries, LeafWriter& leaves) const {
  // The writer looks at the block's size between steps, which matters when values are large.
  constexpr idx_t kRowsPerStep = 128;
  for (Vector& vector : entries.data) FlattenDeeply(vector, entries.size());
  const auto* pointers = FlatVector::GetData<int64_t>(entries.data.back());
  std::vector<PrimitiveData>& data = leaves.primitives();
  PrimitiveData& files = data[layout_.file_primitive()];
  PrimitiveData& positions = data[layout_.position_primitive()];
  for (idx_t first = 0, count = 0; first < entries.size(); first += count) {
    count = std::min({kRowsPerStep, idx_t{leaves.room()}, entries.size() - first});
    for (size_t column = 0; column < layout_.columns().size(); ++column) {
      const size_t primitive = layout_.FirstPrimitive(column);
      Shred(layout_.columns()[column], entries.data[column], first, count, &layout_.primitives()[primitive],
            &data[primitive]);
    }
    for (idx_t row = first; row < first + count; ++row) {
      files.integers.push_back(static_cast<int64_t>(FileOfPointer(pointers[row])));
      positions.integers.push_back(static_cast<int64_t>(PositionOfPointer(pointers[row])));
    }
    files.definitions.resize(files.integers.size());
    positions.definitions.resize(positions.integers.size());
    leaves.Added();
  }
}

}  // namespace lakedex::duck
