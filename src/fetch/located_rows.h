#pragma once

#include <algorithm>

#include "fetch/column_choice.h"
#include "index/section.h"
#include "table/io.h"

namespace lakedex {

// Where a run keeps a data file's page map.
struct StoredMap {
  // Empty if the run has no maps.
  std::string stem_path;
  Section header;
  uint32_t file = 0;
};

struct RowsToFetch {
  std::shared_ptr<const DataFile> file;
  // In order, and at least one.
  std::vector<uint64_t> positions;
  StoredMap map;
};

// How the rows of a file are read. With the last four, the engine reads their row groups.
enum class FetchWay : uint8_t {
  kPages,
  // By page too, but the pages must first be found.
  kUnmappedPages,
  kLargePages,
  kUnreadable,
  kManyRows,
  kNoPages,
};

inline bool IsByPage(FetchWay way) {
  return way <= FetchWay::kUnmappedPages;
}

// The column chunks that hold some rows of a file.
struct LocatedRows {
  struct Group {
    uint64_t first_row = 0;
    // One for each of the projection's columns.
    std::vector<std::shared_ptr<const parquet::ChunkMap>> chunks;

    // Those of `positions` that are in it, counted from its first row.
    std::vector<uint64_t> RowsOf(std::span<const uint64_t> positions) const;
  };

  FetchWay way = FetchWay::kUnreadable;
  const parquet::Projection* projection = nullptr;
  // Stands for the file in the cache.
  std::string key;
  std::vector<Group> groups;
  // Of the stored map.
  uint64_t bytes_read = 0;
};

// Takes the stored map, or else the file's footer. What that leaves open is found by up to `walkers` threads, and kept
// in the cache. Trouble with the stored map gives a warning.
LocatedRows Locate(const Io& io, const RowsToFetch& rows, const ColumnChoice& columns, FileRanges& file,
                   size_t walkers);

// Visits each stretch that has one of `rows`, with the last of those.
template <typename Visit>
void ForEachStretch(const parquet::ChunkMap& chunk, std::span<const uint64_t> rows, const Visit& visit) {
  for (auto next = rows.begin(); next != rows.end();) {
    const size_t stretch = chunk.StretchOf(*next);
    next = std::lower_bound(next, rows.end(), chunk.stretches[stretch].end_row);
    visit(stretch, *std::prev(next));
  }
}

}  // namespace lakedex
