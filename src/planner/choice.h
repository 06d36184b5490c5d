#pragma once

#include <functional>

#include "planner/table_probe.h"

namespace lakedex {

// When entries are read in place of the table. The planner decides by these, and the advisor foretells that by the
// same.

// The plain scan that an index competes with. What takes reading to find out is asked for only if it matters.
struct PlainScan {
  const Hashed& hashed;
  // Whether the query has any filter.
  bool is_filtered = false;
  size_t groups = 0;
  size_t table_columns = 0;
  // As far as the columns' types tell.
  double width = 0;
  uint64_t covered_files = 0;
  // The files that it reads, and a scan through the index would not.
  std::function<FileTotals()> replaced;
  // Looks at the footers of at most this many files.
  std::function<std::optional<TableReading>(size_t most)> probe;
};

bool Pays(const EntryPath& path, const PlainScan& plain);
// Indexes are tried in this order, the lowest first. `uncovered` is the cost of the files that this one lacks.
double Rank(const EntryPath& path, const Hashed& hashed, double uncovered);
// The table answers a count from its metadata, and a LIMIT from its first file, sooner than any whole index.
inline bool IsQuickOnTable(bool has_columns, bool stops_early, bool has_predicate) {
  return !has_columns || (stops_early && !has_predicate);
}

}  // namespace lakedex
