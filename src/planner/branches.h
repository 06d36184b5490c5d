#pragma once

#include "planner/kind_planning.h"
#include "planner/planner.h"

namespace lakedex {

// Serves an OR over the keys of several indexes from their entries alone. Each row comes from the first that has it.
// Gives no branches unless each alternative finds few entries in an index that has all the columns.
// `guard` runs each step that reads an index.
void PlanBranches(const std::vector<Inquiry>& indexes, const Pruning::Guard& guard, ScanPlan& plan);

}  // namespace lakedex
