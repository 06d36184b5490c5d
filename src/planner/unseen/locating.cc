#include "planner/unseen/locating.h"

#include <algorithm>
#include <unordered_set>

#include "common/parallel.h"
#include "planner/fetching.h"
#include "planner/plan_files.h"
#include "planner/table_files.h"
#include "planner/table_probe.h"
#include "planner/unseen/probes.h"
#include "planner/unseen/shelf.h"

namespace lakedex::unseen {
namespace {

struct AskedIndex {
  Index index;
  std::shared_ptr<const IndexState> state;
};

// Those that find rows for the plan, or would if the table still had any of their files.
std::vector<AskedIndex> AskedIndexes(const Io& io, const Home& home, const Snapshot& snapshot, const ScanPlan& plan) {
  std::vector<AskedIndex> asked;
  for (const IndexScan* scan : plan.IndexScans()) asked.push_back({scan->index, scan->state});
  std::set<std::string> names;
  for (const PrunerUse& use : plan.pruners) names.insert(use.index);
  for (const Rejection& one : plan.rejections) {
    if (one.code == "NOTHING_COVERED") names.insert(one.index);
  }
  if (names.empty()) return asked;
  for (const Index& index : IndexesOf(io, home, snapshot.info().table_id)) {
    const auto head = names.contains(index.name()) ? index.RecentHead(io) : nullptr;
    if (head && head->definition.kind->points_to_rows()) asked.push_back({index, head});
  }
  return asked;
}

std::vector<Probe> ProbesFor(const ScanRequest& request, const Snapshot& snapshot,
                             const std::vector<AskedIndex>& asked) {
  if (request.needs_order || !request.source_column.empty()) return {};
  std::vector<const Definition*> definitions;
  definitions.reserve(asked.size());
  for (const AskedIndex& one : asked) definitions.push_back(&one.state->definition);
  return ProbesOf(request, snapshot.schema(), definitions);
}

// The other files are likely to have the values as often as the covered ones.
bool AreCommon(const IndexScan& scan) {
  constexpr uint64_t kRowsPerMatch = 64;
  const uint64_t whole_blocks = std::ranges::count(scan.blocks, true, &BlockScan::whole);
  return whole_blocks * kBlockRows * kRowsPerMatch > scan.coverage->covered.rows;
}

class Locating {
 public:
  Locating(const Io& io, const Snapshot& snapshot, const ScanRequest& request, KeyReader* reader, ScanPlan& plan)
      : io_(io), snapshot_(snapshot), request_(request), reader_(reader), plan_(plan) {}

  // Returns false if there is nothing to locate.
  bool Choose(const Home& home) {
    for (size_t file = 0; file < plan_.files.size(); ++file) {
      if (!plan_.files[file].only) files_.push_back(file);
    }
    if (!IsWorthIt() || (plan_.index && AreCommon(*plan_.index))) return false;
    const std::vector<AskedIndex> asked = AskedIndexes(io_, home, snapshot_, plan_);
    probes_ = ProbesFor(request_, snapshot_, asked);
    if (probes_.empty()) return false;
    if (plan_.IndexScans().empty()) KeepUncovered(asked);
    // Many values touch every page.
    constexpr uint64_t kAlwaysValues = 1024;
    constexpr uint64_t kRowsPerValue = 256;
    uint64_t values = 0;
    for (const Probe& probe : probes_) values += probe.hashes.size();
    std::erase_if(files_, [&](size_t file) {
      const uint64_t rows = FileAt(file).rows;
      return rows > Locator::kMostRows || values > std::max(kAlwaysValues, rows / kRowsPerValue);
    });
    return IsWorthIt();
  }

  void Run() {
    for (const size_t file : files_) {
      for (const Probe& probe : probes_) keys_.push_back(KeyOf(FileAt(file), probe));
    }
    shelf_ = Shelf::Of(io_.cache);
    places_ = shelf_->Visit(keys_, reader_ == nullptr);
    const std::vector<size_t> due = ReserveDue();
    for (const size_t place : due) plan_.locators.read_files.push_back(FileOf(place).file);
    if (reader_ != nullptr) MakeAll(due);
    Narrow();
  }

 private:
  const DataFile& FileAt(size_t file) const { return *plan_.files[file].file; }
  const FileScan& FileOf(size_t place) const { return plan_.files[files_[place / probes_.size()]]; }
  const Probe& ProbeOf(size_t place) const { return probes_[place % probes_.size()]; }
  double Width() const { return cost::WidthOf(request_, snapshot_.schema()); }

  bool IsWorthIt() const {
    FileTotals totals;
    for (const size_t file : files_) totals.Add(FileAt(file));
    return !files_.empty() && cost::OfDataFiles(totals, snapshot_.schema().columns.size(), Width()) > cost::kSlack;
  }

  // An index that only finds rows leaves covered files whole too, if it finds too many.
  void KeepUncovered(const std::vector<AskedIndex>& asked) {
    std::unordered_set<std::string> uncovered;
    for (const auto& [index, state] : asked) {
      const IndexVersion version = BestVersion(io_, snapshot_, index, state);
      for (const FileScan& one : UncoveredFilesOf(io_, snapshot_, *version.coverage, request_.predicate))
        uncovered.insert(one.file->name);
    }
    std::erase_if(files_, [&](size_t file) { return !uncovered.contains(FileAt(file).name); });
  }

  std::string KeyOf(const DataFile& file, const Probe& probe) const {
    std::string key;
    PutFixed(key, file.table);
    PutFixed(key, MissingColumnPolicyOf(snapshot_.schema()));
    PutString(key, file.path);
    PutString(key, file.Identity());
    PutString(key, file.access ? OptionsKey(file.access->options) : "");
    // An identity leaves out the values that only some readers find in a path.
    for (const Field& field : probe.keys) {
      const Scalar* constant = file.Constant(field.stored());
      PutVarint(key, constant == nullptr ? 0 : 1);
      if (constant != nullptr) constant->Encode(key);
    }
    return key + probe.name;
  }

  // Making a locator costs somewhat more than a scan of the keys, so it waits until lookups have spent one. They spend
  // less where the statistics of row groups or a LIMIT spare them most of the file.
  bool IsDue(size_t place) const {
    constexpr double kShareForLimit = 0.125;
    constexpr uint64_t kRowsWorthAFooter = 200'000;
    const auto misses = static_cast<double>(places_[place].misses) * (request_.stops_early ? kShareForLimit : 1);
    if (places_[place].locator || misses < 1) return false;
    if (FileOf(place).file->rows < kRowsWorthAFooter) return true;
    ScanRequest keys{.predicate = request_.predicate};
    for (const Field& key : ProbeOf(place).keys) keys.columns.push_back(&key);
    const auto reading = ProbeFiles(io_, snapshot_.schema(), {FileOf(place)}, keys, 1);
    return !reading || misses * reading->share_of_rows >= 1;
  }

  std::vector<size_t> ReserveDue() {
    std::vector<size_t> due;
    std::vector<Shelf::Wish> wishes;
    for (size_t place = 0; place < places_.size(); ++place) {
      if (!IsDue(place)) continue;
      due.push_back(place);
      wishes.push_back({keys_[place], Locator::BytesFor(FileOf(place).file->rows), places_[place].gap});
    }
    const std::vector<bool> granted = shelf_->Reserve(wishes, reader_ == nullptr);
    std::erase_if(due, [&](const size_t& place) { return !granted[&place - due.data()]; });
    return due;
  }

  void MakeAll(const std::vector<size_t>& due) {
    constexpr int64_t kDelayAfterFailure = 256;
    const auto settle = [&](int64_t delay) {
      for (const size_t place : due) shelf_->Settle(keys_[place], places_[place].locator, delay);
    };
    try {
      ParallelFor(io_.host.threads(), due.size(), [&](size_t i) { places_[due[i]].locator = Make(due[i]); });
    } catch (...) {
      settle(0);
      throw;
    }
    settle(kDelayAfterFailure);
  }

  // Null unless it has every row of the file.
  std::shared_ptr<const Locator> Make(size_t place) const {
    const DataFile& file = *FileOf(place).file;
    const uint64_t most =
        file.rows_are_exact ? file.rows : std::min(Locator::kMostRows, shelf_->room() / sizeof(uint32_t));
    std::vector<uint32_t> hashes;
    hashes.reserve(file.rows);
    const auto add = [&](std::span<const KeyHash> rows) {
      for (const KeyHash& row : rows) hashes.push_back(row.value());
      return hashes.size() <= most;
    };
    const bool is_whole = reader_->Read(file, ProbeOf(place).keys, MissingColumnPolicyOf(snapshot_.schema()), add);
    return is_whole ? std::make_shared<Locator>(hashes) : nullptr;
  }

  // Null if the file has no locators, or too many of the rows.
  Rows RowsOf(size_t first_place) const {
    constexpr uint64_t kLargestShare = 8;
    std::vector<uint64_t> positions;
    for (size_t place = first_place; place < first_place + probes_.size(); ++place) {
      const Locator* locator = places_[place].locator.get();
      if (locator == nullptr) return nullptr;
      const size_t most = (locator->rows() / kLargestShare) + kBlockRows;
      for (const uint32_t hash : ProbeOf(place).hashes) locator->Find(hash, most, positions);
      if (positions.size() > most) return nullptr;
    }
    return positions.empty() ? NoRows() : std::make_shared<Bitmap>(Bitmap::Of(std::move(positions)));
  }

  void Narrow() {
    const Narrowing narrowing{snapshot_, request_.columns.size(), Width()};
    for (size_t i = 0; i < files_.size(); ++i) {
      const Rows rows = RowsOf(i * probes_.size());
      if (!rows) continue;
      ++plan_.locators.searched_files;
      FileScan& scan = plan_.files[files_[i]];
      if (!narrowing.Apply(io_, rows, scan)) scan.file = nullptr;
    }
    if (plan_.locators.searched_files == 0) return;
    std::erase_if(plan_.files, [](const FileScan& scan) { return !scan.file; });
    plan_.fetched_columns = ColumnsToFetch(io_, snapshot_, request_, plan_.files);
  }

  const Io& io_;
  const Snapshot& snapshot_;
  const ScanRequest& request_;
  KeyReader* reader_;
  ScanPlan& plan_;
  std::vector<Probe> probes_;
  // Places in the plan's files.
  std::vector<size_t> files_;
  std::shared_ptr<Shelf> shelf_;
  // File after file, one for each probe.
  std::vector<std::string> keys_;
  std::vector<Shelf::Place> places_;
};

}  // namespace

bool MayLocate(const Io& io, const Home& home, const Snapshot& snapshot, const ScanRequest& request,
               const ScanPlan& plan) {
  try {
    return !ProbesFor(request, snapshot, AskedIndexes(io, home, snapshot, plan)).empty();
  } catch (const Error& error) {
    if (!IsIndexTrouble(error)) throw;
    return false;
  }
}

void LocateRows(const Io& io, const Home& home, const Snapshot& snapshot, const ScanRequest& request, KeyReader* reader,
                ScanPlan& plan) {
  Locating locating(io, snapshot, request, reader, plan);
  try {
    if (!locating.Choose(home)) return;
  } catch (const Error& error) {
    // The next plan will tell the user.
    if (!IsIndexTrouble(error)) throw;
    return;
  }
  locating.Run();
}

}  // namespace lakedex::unseen
