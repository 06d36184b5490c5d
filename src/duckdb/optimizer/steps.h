#pragma once

#include "duckdb/compat/api.h"
#include "planner/advisor/workload.h"

namespace lakedex::duck {

// What the operators of a plan have to do with the workload's scans.
struct ScanLinks {
  const std::map<const db::LogicalOperator*, size_t>& places;
  // The scan and the term that an expression above an operator comes from.
  std::function<std::optional<std::pair<size_t, Term>>(db::LogicalOperator&, const Expression&)> origin_of;
};

// The work of an optimized plan, for the advisor.
std::vector<advisor::Step> StepsOf(ClientContext& context, db::LogicalOperator& plan, const ScanLinks& links);

// How many the query has once it is bound.
size_t CountExpressions(ClientContext& context, const std::string& sql);

}  // namespace lakedex::duck
