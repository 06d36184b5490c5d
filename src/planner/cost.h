#pragma once

#include "index/cover.h"
#include "planner/request.h"

// Rough times, in microseconds of one core, for local files. Only their ratios and kSlack matter.
namespace lakedex::cost {

// A difference that nobody would notice.
constexpr double kSlack = 500;

// For a row that comes to a large hash table apart from those with its key.
constexpr double kPerScatteredGrouping = 0.04;
constexpr double kPerScatteredProbe = 0.003;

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

// How an index's blocks are read.
struct Reading {
  size_t primitives = 0;
  double width = 0;
  bool follows_pointers = false;
  bool fetches = false;
  bool is_spatial = false;
};

double OfBlocks(const Blocks& blocks, const Reading& reading);
// Of `files`, those that this many scattered rows are fetched from.
FileTotals FilesWith(uint64_t rows, const FileTotals& files);

// Scattered rows that an index points to.
struct Fetch {
  double rows = 0;
  // Those among which they are.
  FileTotals files;
  size_t columns = 0;
  bool has_pages = true;
};

double OfFetch(const Fetch& fetch, size_t table_columns, double width);
// Whether so many of a file's rows are fetched sooner by page than from their row groups.
bool AreFewRows(double rows, double rows_in_file);

// With more keys from a join, nearly every block of an index would be read, and the search would only add to that.
uint64_t MostJoinKeys(uint64_t table_rows);

}  // namespace lakedex::cost
