#include "planner/row_finder.h"

#include <ranges>

#include "planner/fetching.h"

namespace lakedex {

void RowFinder::Search(const Io& io, std::span<const KeyTest> tests, uint64_t rows) {
  constexpr uint64_t kRowsPerEffort = 8;
  constexpr uint64_t kLeastEffort = 65'536;
  if (found_ && (!found_->is_cut_short || rows <= 2 * searched_for_rows_)) return;
  const Coverage& coverage = *version().coverage;
  std::vector<uint64_t> effort;
  for (const RunCoverage& run : coverage.runs) {
    const uint64_t own = std::min(run.run->ref().rows, coverage.covered.rows);
    const auto share = static_cast<uint64_t>(Int128{rows} * own / (coverage.covered.rows + 1));
    effort.push_back(is_forced_ ? INT64_MAX : std::max(kLeastEffort, share / kRowsPerEffort / tests.size()));
  }
  const uint64_t bytes = found_ ? found_->use.bytes : 0;
  found_ = Find(io, tests, effort);
  found_->use.bytes += bytes;
  found_->use.must_gain = true;
  searched_for_rows_ = rows;
}

std::vector<std::optional<uint64_t>> RowFinder::Count(const Io& io, std::span<const KeyTest> tests) {
  constexpr uint64_t kRowsOfFirstLook = 4'000'000;
  Search(io, tests, std::min(kRowsOfFirstLook, version().coverage->covered.rows));
  std::vector<std::optional<uint64_t>> counts;
  for (const std::vector<Hits>& runs : found_.value().hits) {
    std::optional<uint64_t>& count = counts.emplace_back();
    if (!std::ranges::all_of(runs, &Hits::has_value)) continue;
    uint64_t sum = 0;
    for (const Hits& hits : runs) {
      for (const auto& [file, rows] : hits.value()) sum += rows->size();
    }
    count = sum;
  }
  return counts;
}

std::optional<std::vector<FileScan>> RowFinder::FilesFor(const Io& io, const Snapshot& snapshot,
                                                         std::span<const size_t> tests) {
  constexpr uint64_t kAlwaysRows = 16;
  constexpr uint64_t kFilesPerRow = 64;
  const std::vector<RunCoverage>& runs = version().coverage->runs;
  uint64_t count = 0;
  std::set<Place> places;
  for (const size_t test : tests) {
    for (size_t run = 0; run < runs.size(); ++run) {
      for (const auto& [number, rows] : found_.value().hits[test][run].value()) {
        if (!runs[run].Owns(number)) continue;
        places.emplace(run, number);
        count += rows->size();
      }
    }
  }
  if (count > kAlwaysRows + (version().coverage->covered.files / kFilesPerRow)) return std::nullopt;
  found_.value().is_cut_short = found_.value().use.must_gain = false;
  std::vector<FileScan> files;
  for (const Place& place : places) {
    auto file = std::make_shared<DataFile>(runs[place.first].run->File(io, place.second));
    snapshot.Locate(*file);
    named_.emplace(file, place);
    files.push_back({std::move(file)});
  }
  return files;
}

std::optional<RowFinder::Place> RowFinder::PlaceOf(const Io& io, const FileScan& scan) const {
  if (const auto named = named_.find(scan.file); named != named_.end()) return named->second;
  const std::vector<RunCoverage>& runs = version().coverage->runs;
  for (size_t run = 0; run < runs.size(); ++run) {
    const auto number = runs[run].owned == 0 ? std::nullopt : runs[run].run->FindFile(io, *scan.file);
    if (number && runs[run].Owns(*number)) return Place(run, *number);
  }
  return std::nullopt;
}

PrunerUse RowFinder::Judge(const Io& io, std::span<const KeyTest> tests, std::span<FileScan> files,
                           Verdicts& verdicts) {
  std::vector<std::pair<size_t, Place>> covered;
  uint64_t rows = 0;
  for (size_t file = 0; file < files.size(); ++file) {
    const auto place = PlaceOf(io, files[file]);
    if (!place) continue;
    covered.emplace_back(file, *place);
    rows += RowsToRead(files[file]);
  }
  if (!covered.empty()) Search(io, tests, rows);
  if (!found_) return {};
  for (const auto& [file, place] : covered) {
    const auto [run, number] = place;
    if (files[file].map.stem_path.empty()) files[file].map = StoredMapOf(index(), version().state->runs[run], number);
    for (size_t test = 0; test < tests.size(); ++test) {
      const Hits& hits = found_->hits[test][run];
      if (hits) verdicts[test][file] = hits->contains(number) ? hits->at(number) : NoRows();
    }
  }
  return found_->use;
}

}  // namespace lakedex
