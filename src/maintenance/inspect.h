#pragma once

#include "index/cover.h"
#include "maintenance/operations.h"

namespace lakedex {

// The operations that only look.

// How an index stands against its table's current snapshot.
struct Freshness {
  std::optional<int64_t> table_snapshot;
  FileTotals covered;
  FileTotals uncovered;
  // The uncovered files that a refresh would index.
  FileTotals pending;
  // Listed by the runs, and no longer in the table.
  FileTotals removed;
  // How long ago the table first went past the index.
  double lag_seconds = 0;
  // Not empty if a purge keeps files of the table out of the index.
  std::string withheld;
  // Whether a refresh would give some run its page maps.
  bool lacks_maps = false;

  double coverage() const;
  double pending_share() const;
};

struct Description {
  std::string name;
  std::string location;
  // Null if the index's log cannot be read.
  std::shared_ptr<const IndexState> state;
  std::vector<std::string> keys;
  std::vector<std::string> include;
  std::string schema;
  // Nothing if the index or the table cannot be read, and `trouble` says why.
  std::optional<Freshness> freshness;
  std::string trouble;
};

// With a `source`, only that table's. By name.
std::vector<Description> ListIndexes(const Workspace& work, const std::string& source);
Description Describe(const Workspace& work, const std::string& name);

struct VersionRecord {
  int64_t version = 0;
  std::string operation;
  std::optional<int64_t> snapshot;
  int64_t time_ms = 0;
  uint64_t runs = 0;
  uint64_t bytes = 0;
  // Whether vacuum and purge have left its files.
  bool retained = false;
};

std::vector<VersionRecord> History(const Workspace& work, const std::string& name);

struct Limits {
  std::optional<double> max_uncovered;
  std::optional<double> max_lag_seconds;
};

// Damage, by checksums alone, a table that is out of reach, and staleness past the limits.
std::vector<std::string> ProblemsOf(const Workspace& work, const Description& index, const Limits& limits);

// Which of "refresh", "vacuum" and "purge" has work to do: files to index or to map, entries of data files that no
// longer exist, and entries of rows that the table no longer has.
std::vector<std::string> DueOperations(const Workspace& work, const Description& index);

void CheckShare(double max_uncovered);

}  // namespace lakedex
