#pragma once

#include "duckdb/base/terms.h"
#include "duckdb/scan/scan_bind.h"

namespace lakedex::duck {

// Null unless `op` is one of lakedex's scans.
ScanBind* ScanAt(db::LogicalOperator& op);

// The scalar term of the scan `get` that an expression above `op` stands for. Every operator from `op` down to the
// scan has the next as its first child.
std::optional<Field> TermAbove(db::LogicalOperator& op, db::LogicalGet& get, const Expression& expression);

// Reads such terms. Both operators must outlive it.
TermReader TermsAbove(db::LogicalOperator& op, db::LogicalGet& get);

// Null unless `op` runs a correlated subquery or a lateral join. Else the side with the outer rows.
db::LogicalOperator* OuterRowsOf(db::LogicalOperator& op);
// The window by which DuckDB tells such rows apart, if any. It needs no order, and no row but its own.
db::LogicalOperator* NumberingOf(db::LogicalOperator& op);

bool IsEquality(const Comparison& condition);
// Null unless `op` is a join on some equality.
db::LogicalComparisonJoin* HashJoinAt(db::LogicalOperator& op);
// Whether the rows of its left side count for nothing unless they have a match.
bool DropsUnmatchedProbes(const db::LogicalComparisonJoin& join);

// In wait_for_keys.cc. Puts an operator on a hash join's probe side that holds back the scans below it which await
// these keys, until the join has read its build side.
void WaitForKeys(ClientContext& context, db::unique_ptr<db::LogicalOperator>& probe,
                 std::vector<std::shared_ptr<JoinKeys>> keys);
bool IsWaitForKeys(const db::LogicalOperator& op);

// The scan in the same pipeline as `op`, if its rows reach `op` each by itself. Only a pipeline that holds the join
// is sure to start after the join's build side has ended.
db::LogicalGet* ScanFeeding(db::LogicalOperator& op);

}  // namespace lakedex::duck
