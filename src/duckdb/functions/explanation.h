#pragma once

#include <optional>

#include "duckdb/compat/api.h"
#include "operations/report.h"

namespace lakedex::duck {

// Optimizes a query with every scan that lakedex can read as its own. `enabled` takes the place of the setting.
void WithPlan(ClientContext& context, const std::string& query, std::optional<bool> enabled,
              const std::function<void(db::unique_ptr<db::LogicalOperator>)>& use);
Explanation Explain(ClientContext& context, const std::string& query, std::optional<bool> enabled,
                    const Imagined* imagined = nullptr);
// Makes DuckDB's own EXPLAIN show each scan's access path.
void RegisterExplainHook(db::DBConfig& config);
// lakedex_explain, lakedex_what_if and lakedex_why_not.
void RegisterExplainFunctions(db::ExtensionLoader& loader);
// lakedex_advise.
void RegisterAdviceFunctions(db::ExtensionLoader& loader);

}  // namespace lakedex::duck
