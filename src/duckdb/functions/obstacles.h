#pragma once

#include "duckdb/scan/scan_bind.h"

namespace lakedex::duck {

// The planner sees only the filters that an index can use. These add to its reasons what else the query has.

// Names what keeps each index from the query's conditions on its key. `above` leads from the plan's root to the scan.
void NameObstacles(ClientContext& context, std::span<db::LogicalOperator* const> above, db::LogicalGet& get,
                   ScanPlan& plan);

// Says in each reason which indexes serve the scan instead.
void NameIndexesUsed(ScanPlan& plan);

// For a table without indexes: names those of other sources that hold its files, or lie within it.
void NameNearIndexes(ClientContext& context, const Snapshot& snapshot, ScanPlan& plan);

}  // namespace lakedex::duck
