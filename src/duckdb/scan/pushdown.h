#pragma once

#include "duckdb/compat/api.h"

namespace lakedex::duck {

// Notes in the scan's bind what the conditions say, and turns some into forms that cost less. They all stay in force.
void PushDownConditions(ClientContext& context, db::LogicalGet& get, db::FunctionData* bind,
                        db::vector<db::unique_ptr<Expression>>& conditions);

}  // namespace lakedex::duck
