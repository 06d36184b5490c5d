#include "maintenance/mapping.h"

#include <algorithm>

#include "index/pages/page_maps.h"

namespace lakedex {
namespace {

PageMapsWriter MapsWriterOf(Transaction& transaction) {
  return {transaction.NewStem(), std::bind_front(&Transaction::Write, &transaction)};
}

// Returns false if they are damaged.
bool ForEachMap(const Io& io, const Index& index, const RunRef& run,
                const std::function<void(uint32_t, PackedMap)>& visit) {
  try {
    if (run.pages) PageMaps::Open(io, index, *run.pages)->ForEach(io, visit);
    return true;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kIndexDamaged) throw;
    return false;
  }
}

// Maps files some at a time, and hands their maps on in the order in which they came.
class MapQueue {
 public:
  using Take = std::function<void(uint32_t number, const DataFile& file, std::optional<PackedMap> map)>;

  MapQueue(const Workspace& work, const Snapshot& snapshot, bool walks_remote, Take take)
      : work_(work), snapshot_(snapshot), walks_remote_(walks_remote), take_(std::move(take)) {}

  void Add(const Run& run, uint32_t number) {
    DataFile file = run.File(work_.io, number);
    if (!IsWorthMapping(file)) return;
    snapshot_.Locate(file);
    if (!IsWorthMapping(file)) return;
    numbers_.push_back(number);
    files_.push_back(std::move(file));
    constexpr size_t kFilesPerWorker = 64;
    if (files_.size() >= kFilesPerWorker * work_.engine.files_at_once()) Flush();
  }

  void Flush() {
    if (files_.empty()) return;
    auto maps = work_.engine.MapPages(work_.io, files_, walks_remote_);
    for (size_t i = 0; i < files_.size(); ++i) take_(numbers_[i], files_[i], std::move(maps[i]));
    numbers_.clear();
    files_.clear();
  }

 private:
  const Workspace& work_;
  const Snapshot& snapshot_;
  bool walks_remote_;
  Take take_;
  std::vector<uint32_t> numbers_;
  std::vector<DataFile> files_;
};

// Each fetch checks the pages that it reads against their stretch.
bool HasSameChunks(const parquet::PageMap& left, const parquet::PageMap& right) {
  const auto outline = [](const parquet::ChunkMap& chunk) {
    return std::tuple(chunk.start, chunk.end(), chunk.rows(), chunk.codec);
  };
  return left.schema->encoded() == right.schema->encoded() &&
         std::ranges::equal(left.chunks, right.chunks, {}, outline, outline);
}

}  // namespace

Mapped UsualMapping(const Definition& definition) {
  if (!definition.kind->points_to_rows()) return Mapped::kNo;
  return definition.include.empty() ? Mapped::kFully : Mapped::kByFooters;
}

bool LacksMaps(const IndexState& state, const Coverage& coverage, Mapped wanted) {
  for (size_t i = 0; i < coverage.runs.size(); ++i) {
    if (coverage.runs[i].owned > 0 && state.runs[i].mapped < wanted) return true;
  }
  return false;
}

void Mapper::Complete(const Snapshot& snapshot, const Coverage& coverage, IndexState& next) {
  for (size_t i = 0; i < coverage.runs.size(); ++i) {
    RunRef& run = next.runs[i];
    if (coverage.runs[i].owned == 0 || run.mapped >= wanted_) continue;
    const auto [done, is_new] = mapped_.try_emplace(run.stem, run);
    if (is_new) MapRun(snapshot, coverage.runs[i], done->second);
    run.mapped = done->second.mapped;
    run.pages = done->second.pages;
  }
}

void Mapper::MapRun(const Snapshot& snapshot, const RunCoverage& coverage, RunRef& run) const {
  std::map<uint32_t, PackedMap> known;
  ForEachMap(work_.io, transaction_.index(), run, [&](uint32_t number, PackedMap map) {
    if (!map.needs_walk || wanted_ != Mapped::kFully) known.emplace(number, std::move(map));
  });
  PageMapsWriter writer = MapsWriterOf(transaction_);
  const auto add_known_before = [&](uint32_t end) {
    for (auto next = known.begin(); next != known.end() && next->first < end; next = known.erase(next))
      writer.Add(next->first, next->second);
  };
  MapQueue queue(work_, snapshot, wanted_ == Mapped::kFully,
                 [&](uint32_t number, const DataFile& /*file*/, const std::optional<PackedMap>& map) {
                   add_known_before(number);
                   if (map) writer.Add(number, *map);
                 });
  for (uint32_t number = 0; number < coverage.files.size(); ++number) {
    if (coverage.Owns(number) && !known.contains(number)) queue.Add(*coverage.run, number);
  }
  queue.Flush();
  add_known_before(UINT32_MAX);
  writer.Finish(run);
}

void CopyMaps(const Io& io, Transaction& transaction, const EntrySource& source, RunRef& merged) {
  const std::vector<RunRef>& runs = transaction.state().runs;
  PageMapsWriter writer = MapsWriterOf(transaction);
  bool has_all = true;
  for (const EntrySource::OldRun& old : source.runs) {
    const auto run = std::ranges::find(runs, old.run->ref().stem, &RunRef::stem);
    const auto copy = [&](uint32_t number, const PackedMap& map) {
      if (number < old.numbers.size() && old.numbers[number] != EntrySource::kDropped)
        writer.Add(static_cast<uint32_t>(old.numbers[number]), map);
    };
    has_all =
        run != runs.end() && ForEachMap(io, transaction.index(), *run, copy) && run->mapped != Mapped::kNo && has_all;
  }
  writer.Finish(merged);
  if (!has_all) merged.mapped = Mapped::kNo;
}

void CompareMaps(const Workspace& work, const Snapshot& snapshot, const RunCoverage& coverage, const PageMapsRef& pages,
                 Damage& damage) {
  std::map<uint32_t, PackedMap> waiting;
  MapQueue queue(
      work, snapshot, false, [&](uint32_t number, const DataFile& file, const std::optional<PackedMap>& fresh) {
        const auto stored = waiting.extract(number);
        if (fresh && stored.mapped().key == fresh->key && HasSameChunks(stored.mapped().Unpack(), fresh->Unpack()))
          return;
        damage.Add(pages.stem, Concat("The index has other pages than the data file ", Quote(file.path),
                                      ". The file may have been overwritten in place."));
      });
  PageMaps::Open(work.io, coverage.run->index(), pages)->ForEach(work.io, [&](uint32_t number, PackedMap map) {
    if (number >= coverage.files.size() || !coverage.Owns(number)) return;
    waiting.emplace(number, std::move(map));
    queue.Add(*coverage.run, number);
  });
  queue.Flush();
}

}  // namespace lakedex
