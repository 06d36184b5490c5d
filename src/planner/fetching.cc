#include "planner/fetching.h"

#include <numeric>

#include "common/parallel.h"
#include "index/pages/packed_map.h"
#include "planner/cost.h"

namespace lakedex {
namespace {

// Leaves only the fields that are on one of the paths. `column` is `depth` steps into them.
void KeepPaths(ColumnName& column, std::vector<FieldPath> paths, size_t depth) {
  if (std::ranges::any_of(paths, [&](const FieldPath& path) { return path.size() == depth; })) return;
  std::vector<ColumnName> kept;
  for (ColumnName& field : column.fields) {
    std::vector<FieldPath> inner;
    std::ranges::copy_if(paths, std::back_inserter(inner),
                         [&](const FieldPath& path) { return path[depth] == field.id; });
    if (!inner.empty()) KeepPaths(kept.emplace_back(std::move(field)), std::move(inner), depth + 1);
  }
  column.fields = std::move(kept);
}

}  // namespace

StoredMap StoredMapOf(const Index& index, const RunRef& run, uint32_t file) {
  return run.pages ? StoredMap{index.PathOf(run.pages->stem), run.pages->header, file} : StoredMap();
}

FetchWay PlannedWayOf(const FileScan& scan) {
  if (!HasPages(*scan.file)) return FetchWay::kNoPages;
  return cost::AreFewRows(static_cast<double>(scan.only->size()), static_cast<double>(scan.file->rows))
             ? FetchWay::kPages
             : FetchWay::kManyRows;
}

uint64_t RowsToRead(const FileScan& scan) {
  constexpr uint64_t kRowsPerFetched = 5000;
  return scan.only ? std::min(scan.file->rows, scan.only->size() * kRowsPerFetched) : scan.file->rows;
}

RowsToFetch RowsOf(const FileScan& scan) {
  return {scan.file, scan.only->ToVector(), scan.map};
}

std::unique_ptr<ColumnChoice> ColumnsToFetch(const Io& io, const Snapshot& snapshot, const ScanRequest& request,
                                             const std::vector<FileScan>& files) {
  if (std::ranges::none_of(files, IsFetchedByPage)) return nullptr;
  std::vector<ColumnName> columns;
  columns.reserve(request.columns.size());
  for (const Field* column : request.columns) columns.push_back(ColumnName::Of(column->stored()));
  for (const auto& [place, paths] : request.parts) {
    if (!request.columns[place]->derivation) KeepPaths(columns[place], paths, 0);
  }
  if (snapshot.Deletes(io).equality_field_ids.empty()) return std::make_unique<ColumnChoice>(std::move(columns));
  std::set<std::shared_ptr<const EqualityDeletes>> seen;
  for (const FileScan& scan : files) {
    if (!IsFetchedByPage(scan)) continue;
    for (const auto& deletes : snapshot.DeletesOf(io, *scan.file).equality) {
      if (seen.insert(deletes).second)
        std::ranges::transform(deletes->columns, std::back_inserter(columns), ColumnName::Of);
    }
  }
  return std::make_unique<ColumnChoice>(std::move(columns));
}

std::vector<FetchWay> FetchForecast::Add(const Io& io, const std::vector<FileScan>& scans,
                                         const ColumnChoice* columns) {
  constexpr size_t kMostLocated = 512;
  std::vector<FetchWay> ways(scans.size(), FetchWay::kNoPages);
  std::vector<size_t> places;
  for (size_t i = 0; i < scans.size(); ++i) {
    if (scans[i].only) ways[i] = PlannedWayOf(scans[i]);
    if (ways[i] == FetchWay::kPages && places.size() < kMostLocated) places.push_back(i);
  }
  std::mutex mutex;
  ParallelFor(places.empty() ? 1 : ReadersFor(scans[places.front()].file->path), places.size(), [&](size_t i) {
    const RowsToFetch rows = RowsOf(scans[places[i]]);
    FileRanges file(io.store, rows.file->path);
    const LocatedRows located = Locate(io, rows, *columns, file, 0);
    ways[places[i]] = located.way;
    if (located.way != FetchWay::kPages) return;
    const std::scoped_lock lock(mutex);
    for (const LocatedRows::Group& group : located.groups) {
      const std::vector<uint64_t> wanted = group.RowsOf(rows.positions);
      for (const auto& chunk : group.chunks) {
        group_bytes += chunk->end() - chunk->start;
        if (chunk->StretchOf(wanted.front()) < chunk->dictionary_stretches) page_bytes += chunk->dictionary_bytes;
        ForEachStretch(*chunk, wanted,
                       [&](size_t stretch, uint64_t /*last*/) { page_bytes += chunk->RangeOf(stretch).size; });
      }
    }
  });
  for (size_t i = 0; i < scans.size(); ++i) files.at(static_cast<size_t>(ways[i])) += scans[i].only ? 1 : 0;
  return ways;
}

void FetchForecast::Add(const FetchForecast& other) {
  std::ranges::transform(files, other.files, files.begin(), std::plus());
  page_bytes += other.page_bytes;
  group_bytes += other.group_bytes;
}

std::string FetchForecast::Text(Host& host, bool has_unseen) const {
  std::string text;
  const auto add = [&](FetchWay way, const std::string& rest) {
    const uint64_t count = files.at(static_cast<size_t>(way));
    if (count > 0)
      text +=
          Concat(IsByPage(way) ? "Fetched by page: " : "Read by row group: ", Count(count, "data file"), rest, "\n");
  };
  add(FetchWay::kPages, Concat(", ", HumanBytes(page_bytes), " of their row groups' ", HumanBytes(group_bytes)));
  add(FetchWay::kUnmappedPages,
      Concat(" with no stored page map, so each process first reads their row groups. Run ",
             host.Spell({has_unseen ? Remedy::Step::kRefresh : Remedy::Step::kOptimize, "NAME"}), "."));
  add(FetchWay::kLargePages,
      ", whose pages are too large for a fetch to gain anything. Have the table's writer make smaller pages.");
  add(FetchWay::kUnreadable, " whose pages lakedex cannot find.");
  add(FetchWay::kManyRows, ", of which the query wants too many rows for a fetch by page to gain anything.");
  add(FetchWay::kNoPages, " with no Parquet pages.");
  return text;
}

std::string FetchForecast::Label() const {
  const uint64_t by_page = files[0] + files[1];
  const uint64_t all = std::accumulate(files.begin(), files.end(), uint64_t{0});
  if (all == 0) return "";
  return by_page == all ? "by page"
         : by_page == 0 ? "by row group"
                        : Concat("by page in ", by_page, " of ", all, " files");
}

}  // namespace lakedex
