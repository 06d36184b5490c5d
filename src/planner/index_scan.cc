#include "planner/index_scan.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "table/folder_pruning.h"

namespace lakedex {
namespace {

constexpr auto kAllRows = [] {
  std::array<uint32_t, kBlockRows> rows{};
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}();

bool FiltersPartitions(const Snapshot& snapshot, const ScanRequest& request) {
  return std::ranges::any_of(snapshot.PartitionSources(), [&](int id) { return request.predicate.contains(id); });
}

}  // namespace

std::string TakenKey(const DataFile& file) {
  return Concat(file.generation, " ", file.sequence, " ", file.name);
}

IndexScan::IndexScan(const Io& io, Index scanned, std::shared_ptr<const IndexState> version,
                     std::shared_ptr<const Coverage> covers, std::shared_ptr<const Snapshot> table,
                     std::shared_ptr<const ScanRequest> wanted)
    : index(std::move(scanned)),
      state(std::move(version)),
      coverage(std::move(covers)),
      snapshot(std::move(table)),
      request(std::move(wanted)),
      filter(request->predicate, snapshot->schema()),
      ranges(RangesOf(request->predicate, state->definition.keys)) {
  const DeleteSummary& deletes = snapshot->Deletes(io);
  const bool always_follows =
      deletes.any || request->needs_positions || request->needs_paths || FiltersPartitions(*snapshot, *request);
  for (const RunCoverage& of_run : coverage->runs) {
    if (of_run.owned == 0) continue;
    const Run& run = *of_run.run;
    const Layout& layout = run.layout();
    RunScan& scan = runs.emplace_back(RunScan{&of_run, layout.order().Search(request->predicate, ranges, layout)});
    scan.follows_pointers = always_follows || of_run.owned < of_run.files.size();
    const FindStored find = [&](const Field& column) { return run.FindColumn(column); };
    const auto load = [&](size_t place) {
      const size_t first = layout.FirstPrimitive(place);
      for (size_t i = 0; i < PrimitiveCount(layout.columns()[place]); ++i) scan.primitives.push_back(first + i);
    };
    const auto lack = [&](const Field* column) {
      scan.follows_pointers = true;
      scan.may_fetch = scan.may_fetch || column == nullptr || !run.IsConstant(column->id);
    };
    for (size_t i = 0; i < request->columns.size(); ++i) {
      for (const Piece& piece : scan.columns.emplace_back(PiecesOf(*request, i, snapshot->schema(), find))) {
        load(piece.place);
      }
      if (scan.columns.back().empty()) lack(request->columns[i]);
    }
    if (request->rereads_rows) lack(nullptr);
    for (const int id : deletes.equality_field_ids) {
      const Field* column = snapshot->schema().Find(id);
      const auto place = column == nullptr ? std::nullopt : find(*column);
      place ? load(*place) : lack(column);
    }
    for (size_t key = 0; scan.search->is_selective() && key < layout.key_count(); ++key) load(key);
    if (scan.follows_pointers || scan.primitives.empty()) {
      scan.primitives.insert(scan.primitives.end(), {layout.file_primitive(), layout.position_primitive()});
    }
    std::ranges::sort(scan.primitives);
    scan.primitives.erase(std::ranges::unique(scan.primitives).begin(), scan.primitives.end());
  }
}

void EntrySelector::Expect(size_t first) {
  ahead_ = {};
  for (size_t i = first; i < std::min(first + kBlocksAtOnce, scan_.blocks.size()); ++i) {
    const BlockScan& one = scan_.blocks[i];
    if (!one.block.is_loaded() && !one.is_spent) ahead_.Expect(one.block, scan_.runs[one.run].primitives);
  }
  ahead_.Fetch(io_);
}

std::vector<uint32_t>& EntrySelector::Select(const BlockScan& block) {
  run_ = block.run;
  const RunScan& run = scan_.runs[run_];
  if (!block.block.is_loaded()) {
    loaded_.Become(block.block);
    loaded_.Load(io_.store, run.primitives, ahead_);
  }
  decoder_.Open(block.block.is_loaded() ? block.block : loaded_);
  rows_.assign(kAllRows.begin(), kAllRows.begin() + (block.whole ? decoder_.rows() : 0));
  if (!block.whole) run.search->Rows(decoder_, block.ranges, run.may_fetch, rows_);
  if (run.follows_pointers) std::erase_if(rows_, [&](uint32_t row) { return !Keeps(row); });
  return rows_;
}

bool EntrySelector::Keeps(uint32_t row) {
  const uint32_t number = decoder_.FileAt(row);
  if (!scan_.runs[run_].coverage->Owns(number)) return false;
  File& file = Resolve(number);
  if (file.use == File::Use::kSkip) return false;
  if (file.deletes.positions && file.deletes.positions->Contains(decoder_.PositionAt(row))) return false;
  if (file.use == File::Use::kServe) return !IsDeletedByEquality(file, row);
  file.to_fetch.push_back(decoder_.PositionAt(row));
  return false;
}

bool EntrySelector::IsDeletedByEquality(const File& file, uint32_t row) {
  for (size_t set = 0; set < file.deletes.equality.size(); ++set) {
    const EqualityDeletes& deletes = *file.deletes.equality[set];
    encoded_row_.clear();
    for (size_t i = 0; i < deletes.columns.size(); ++i) {
      const std::optional<size_t>& primitive = file.equality_primitives[set][i];
      (primitive ? decoder_.ScalarAt(*primitive, row) : *file.file.Constant(deletes.columns[i])).Encode(encoded_row_);
    }
    if (deletes.Removes(encoded_row_, file.file.sequence)) return true;
  }
  return false;
}

EntrySelector::File& EntrySelector::Resolve(uint32_t number) {
  std::vector<uint32_t>& slots = slots_[run_];
  if (slots.empty()) slots.resize(scan_.runs[run_].coverage->files.size());
  if (slots[number] == 0) {
    files_.push_back(Describe(number));
    slots[number] = static_cast<uint32_t>(files_.size());
  }
  return files_[slots[number] - 1];
}

EntrySelector::File EntrySelector::Describe(uint32_t number) const {
  const RunScan& scan = scan_.runs[run_];
  const Run& run = *scan.coverage->run;
  File described{.file = run.File(io_, number), .run = run_, .number = number};
  if (!scan_.filter.MayMatch(described.file)) return described;
  const auto taken = scan_.taken.empty() ? scan_.taken.end() : scan_.taken.find(TakenKey(described.file));
  if (taken != scan_.taken.end() && !taken->second) return described;
  if (scan_.request->needs_paths) scan_.snapshot->Locate(described.file);
  described.deletes = scan_.snapshot->DeletesOf(io_, described.file);
  if (taken != scan_.taken.end()) {
    auto gone = std::make_shared<Bitmap>(*taken->second);
    if (described.deletes.positions) gone->AddAll(*described.deletes.positions);
    described.deletes.positions = std::move(gone);
  }
  bool complete = !scan_.request->rereads_rows;
  for (size_t i = 0; i < scan.columns.size(); ++i) {
    complete = complete && (!scan.columns[i].empty() || described.file.Constant(*scan_.request->columns[i]) != nullptr);
  }
  for (const auto& deletes : described.deletes.equality) {
    auto& primitives = described.equality_primitives.emplace_back();
    for (const Field& column : deletes->columns) {
      // The scan loads only columns that the snapshot's schema has.
      const bool is_current = column.is_scalar() && scan_.snapshot->schema().Find(column.id) != nullptr;
      const auto place = is_current ? run.FindColumn(column) : std::nullopt;
      primitives.push_back(place ? std::optional(run.layout().FirstPrimitive(*place)) : std::nullopt);
      complete = complete && (place || described.file.Constant(column) != nullptr);
    }
  }
  if (!complete && !FolderMayMatch(scan_.filter, described.file)) {
    scan_.snapshot->Locate(described.file);
    if (PrunedByFolder(io_, scan_.snapshot->schema(), scan_.filter, {&described.file}).front()) return described;
  }
  described.use = complete ? File::Use::kServe : File::Use::kFetch;
  if (complete) return described;
  if (!scan.may_fetch) {
    Fail(ErrorKind::kIndexDamaged, "A partition value of ", Quote(described.file.name),
         " does not have its column's type.");
  }
  return described;
}

}  // namespace lakedex
