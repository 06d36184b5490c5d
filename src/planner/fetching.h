#pragma once

#include <array>

#include "fetch/fetches.h"
#include "planner/candidate.h"

namespace lakedex {

StoredMap StoredMapOf(const Index& index, const RunRef& run, uint32_t file);

// As far as that is known before its map is read. `scan` has positions.
FetchWay PlannedWayOf(const FileScan& scan);
inline bool IsFetchedByPage(const FileScan& scan) {
  return scan.only && IsByPage(PlannedWayOf(scan));
}
// About as many rows of a plain scan take as long.
uint64_t RowsToRead(const FileScan& scan);
RowsToFetch RowsOf(const FileScan& scan);

// Those of the request, and those that the files' equality deletes compare. Null if no file is fetched by page.
std::unique_ptr<ColumnChoice> ColumnsToFetch(const Io& io, const Snapshot& snapshot, const ScanRequest& request,
                                             const std::vector<FileScan>& files);

// How the rows that indexes point to would be read.
struct FetchForecast {
  // By FetchWay.
  std::array<uint64_t, static_cast<size_t>(FetchWay::kNoPages) + 1> files{};
  // Of the files whose maps were looked at: the wanted pages, and the wanted columns of their row groups.
  uint64_t page_bytes = 0;
  uint64_t group_bytes = 0;

  // Reads the maps of the first few hundred files, and no page. Returns the way of each file that has positions.
  std::vector<FetchWay> Add(const Io& io, const std::vector<FileScan>& scans, const ColumnChoice* columns);
  void Add(const FetchForecast& other);
  // A line for each way. With `has_unseen`, some files lack a map because no run has them.
  std::string Text(Host& host, bool has_unseen) const;
  // A few words, or none.
  std::string Label() const;
};

}  // namespace lakedex
