#pragma once

#include "maintenance/engine.h"

namespace lakedex {

// Whether MergeRuns can take the runs of `source`: they have its very columns, and PlanMerge can cut them.
bool CanMergeRuns(const EntrySource& source);

// Writes the entries of the runs as the leaves of `run`, by ranges of keys and with no sort. Each thread holds a block
// of each run. Of equal keys, those of the earlier run come first. `on_progress` gets numbers of entries.
void MergeRuns(const Io& io, const EntrySource& source, RunWriter& run,
               const std::function<void(uint64_t)>& on_progress);

}  // namespace lakedex
