#pragma once

#include <functional>

#include "duckdb/compat/names.h"

// Table functions.

namespace lakedex::duck {

// As a call holds it.
using BoundFunction = decltype(db::LogicalGet::function);
using NamedArguments = decltype(db::LogicalGet::named_parameters);
using NamedParameters = std::vector<std::pair<const char*, LogicalType>>;
using PlanNotes = db::InsertionOrderPreservingMap<std::string>;

db::TableFunction MakeTableFunction(const std::string& name, const db::vector<LogicalType>& positional,
                                    const NamedParameters& named, db::table_function_bind_t bind);
// From the catalog. Fails if there is none.
BoundFunction FindTableFunction(db::DatabaseInstance& instance, const std::string& name);
// Calls `change` with each overload that takes one positional argument, if there is such a function.
void ChangeTableFunction(db::DatabaseInstance& instance, const std::string& name,
                         const std::function<void(db::TableFunction&)>& change);

const std::string& FunctionName(const BoundFunction& function);
// What EXPLAIN calls the operator.
void Relabel(BoundFunction& function, const std::string& name, const std::string& remark);
// What a profile shows of it, once it has run.
template <PlanNotes (*kDescribe)(const db::GlobalTableFunctionState&)>
void DescribeRuns(db::TableFunction& function) {
#if LAKEDEX_DUCKDB_MAJOR == 1
  function.dynamic_to_string = [](db::TableFunctionDynamicToStringInput& input) {
    return kDescribe(*input.global_state);
  };
#else
  function.get_metrics = [](db::TableFunctionGetMetricsInput& input) {
    for (auto& [key, text] : kDescribe(*input.global_state)) input.operator_metrics.AddExtraInfo(key, text);
  };
#endif
}

// Before those that are there.
void PrependReplacementScan(db::DBConfig& config, db::replacement_scan_t scan);

// Stands in for a scan of an attached table that is not bound yet, and fails with `refuse` if it is run.
BoundFunction PlaceholderFor(const BoundFunction& scan, db::table_function_init_global_t refuse);

}  // namespace lakedex::duck
