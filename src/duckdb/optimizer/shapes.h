#pragma once

#include "duckdb/compat/api.h"
#include "planner/advisor/workload.h"

namespace lakedex::duck {

// Adds the scans of an optimized plan, children first, as those of the workload's next query.
void AddScanShapes(ClientContext& context, db::LogicalOperator& plan, advisor::Workload& workload);

}  // namespace lakedex::duck
