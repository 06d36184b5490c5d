#pragma once

#include "planner/planner.h"

namespace lakedex {

// The snapshot's data files that may hold a row that meets the condition, by path. Each is there once.
std::vector<std::shared_ptr<const DataFile>> MatchingFiles(const Io& io, const Home& home,
                                                           const std::shared_ptr<const Snapshot>& snapshot,
                                                           Condition condition, PlanOptions options);

}  // namespace lakedex
