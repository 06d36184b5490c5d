#pragma once

#include "index/cover.h"
#include "planner/request.h"

// Rough times, in microseconds of one core, for local files. Only their ratios and kSlack matter.
namespace lakedex::cost {

// An index that serves a filter is used unless it looks worse than the table by both of these.
constexpr double kSlack = 500;
constexpr double kSlackShare = 0.01;
// One that must be read whole has to look better by this.
constexpr double kWholeShare = 0.75;

// For a row that comes to a large hash table apart from those with its key.
constexpr double kPerScatteredGrouping = 0.04;
constexpr double kPerScatteredProbe = 0.003;
// Along a curve nothing can be searched, so before a fetch the keys of every entry in a block are compared.
constexpr double kPerComparedEntry = 0.05;

// The bytes of a row's values, as far as their types tell.
double WidthOf(const Field& column);
double WidthOf(const ScanRequest& request, const Schema& schema);

// The same for Parquet columns whose size is known.
double WidthOfChunks(size_t columns, double plain_bytes_per_row);
// The same in an index's blocks.
double WidthInBlocks(const Field& column);

double OfListing(size_t groups);
double OfDataFiles(const FileTotals& files, size_t table_columns, double width);

struct Blocks {
  uint64_t count = 0;
  uint64_t rows = 0;
  // Those that the query gets. The others are decoded too.
  uint64_t wanted_rows = 0;
};

double OfBlocks(const Blocks& blocks, size_t primitives, double width, bool follows_pointers, bool fetches);

// With more keys from a join, nearly every block of an index would be read, and the search would only add to that.
uint64_t MostJoinKeys(uint64_t table_rows);

}  // namespace lakedex::cost
