#pragma once

#include "duckdb/compat/api.h"
#include "planner/advisor/workload.h"

namespace lakedex::duck {

// Adds a query, and the scans of the optimized plan of `sql`, children first.
void AddQueryShape(ClientContext& context, const std::string& sql, db::LogicalOperator& plan,
                   advisor::Workload::Query query, advisor::Workload& workload);

}  // namespace lakedex::duck
