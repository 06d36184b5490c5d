#pragma once

#include "maintenance/engine.h"

namespace lakedex {

// One worker's share of a merge. The tasks of a plan give the new run's entries in order.
struct MergeTask {
  struct Leaves {
    // A place in EntrySource::runs.
    size_t run;
    size_t first;
    size_t count;
  };

  // It takes the entries from the key `from` on and below `to`. An empty key sets no bound.
  Key from;
  Key to;
  // All that may hold such entries.
  std::vector<Leaves> leaves;

  bool StartsAfter(Key key) const;
  bool EndsBefore(Key key) const;
};

// Cuts the runs of `source` into tasks of about `rows` entries, from their headers alone. The keys point into those.
// A single run is cut between its leaves, and needs no sort. Several are cut into ranges of keys. Gives no task if
// the runs' order does not follow from the keys that the new run will have.
std::vector<MergeTask> PlanMerge(const EntrySource& source, uint64_t rows);

}  // namespace lakedex
