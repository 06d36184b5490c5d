#pragma once

#include "duckdb/compat/api.h"

namespace lakedex::duck {

// After DuckDB's own optimizers, tells lakedex's scans what the operators above them need.
void RegisterOptimizerRules(db::DBConfig& config);

// Before those: lets DuckDB copy the scans of a CTE that has several uses, and has it do so if indexes may serve them.
void InlineCtes(ClientContext& context, db::LogicalOperator& plan);

// First, so that a scan is known again in the optimized plan.
void NoteBoundScans(ClientContext& context, const std::vector<db::LogicalGet*>& scans);
// Last: finds the scans that another attempt would plan better, since no index serves them.
void NoteUnservedScans(ClientContext& context, db::LogicalOperator& plan);

// Marks the scans whose rows the plan numbers, pairs or samples in the order in which they come.
void PassNeedForOrder(db::LogicalOperator& plan);

// Gives scans the clues of filters on the elements of their lists, which DuckDB does not push down.
void PassCluesOfElements(ClientContext& context, db::LogicalOperator& plan);

// Each looks at one operator.
void PassJoinKeys(ClientContext& context, db::LogicalOperator& op, bool is_in_recursion);
// DuckDB keeps a filter that may raise an error above a view or a subquery.
void PassFallibleFilters(ClientContext& context, db::LogicalOperator& op);
void PassHashedTerms(ClientContext& context, db::LogicalOperator& op);
void PassLimits(db::LogicalOperator& op);
// DuckDB pushes a join's run-time filter through a LIMIT, which then takes other rows than it should. In a recursion,
// a scan below an aggregate may start early, and get the filter of the round before.
void WithdrawUnsafeJoinFilters(db::LogicalOperator& op, bool is_in_recursion);

}  // namespace lakedex::duck
