#pragma once

#include <map>

#include "duckdb/compat/api.h"

namespace lakedex::duck {

// What a plan does with a column, in rising order of what an index could gain.
enum class ColumnUse : uint8_t { kRead, kSortedOrAggregated, kCompared };
// By the ids that the scan has for them. Those that the plan drops unread are missing.
using ColumnUses = std::map<db::column_t, ColumnUse>;

// For each scan of a plan that is not optimized yet, by its table index.
std::map<TableIndex, ColumnUses> ColumnUsesIn(db::LogicalOperator& plan);

}  // namespace lakedex::duck
