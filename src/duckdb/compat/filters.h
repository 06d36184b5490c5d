#pragma once

#include <functional>
#include <span>

#include "duckdb/compat/headers.h"

// The filters that DuckDB pushes into a scan, each on one column.

namespace lakedex::duck {

// One of the conditions that a filter joins with AND.
struct FilterTest {
  // A comparison, COMPARE_IN or OPERATOR_IS_NOT_NULL. INVALID for any other test.
  db::ExpressionType type = db::ExpressionType::INVALID;
  std::span<const Value> values;
  // The places of the struct fields that lead from the column to what is tested.
  std::span<const idx_t> path;
  // The query is right without it, as it is without a join's run-time filter.
  bool is_optional = false;
};

void ForEachTest(const TableFilter& filter, const std::function<void(const FilterTest&)>& visit);
// Whether it computes more than comparisons, and so may fail on some rows.
bool HasExpression(const TableFilter& filter);

// By the place among the scan's columns. Null if there is none.
const TableFilter* FilterOn(const db::TableFunctionInitInput& input, idx_t place);
const TableFilter* FilterOn(const db::LogicalGet& get, idx_t place);

// Makes a copy of `filter` the set's only one at that place.
void PutFilter(db::TableFilterSet& set, idx_t place, const TableFilter& filter);
// `filter`, which may be null, and a list by which statistics can rule out row groups.
db::unique_ptr<TableFilter> WithInHint(const TableFilter* filter, const db::vector<Value>& values);

}  // namespace lakedex::duck
