#pragma once

#include "duckdb/functions/parameters.h"

namespace lakedex::duck {

// Values for the parameters of a query, as DuckDB writes it. One that is compared with a column of a lake table gets a
// value from a sample of that, so that an equality finds rows, and a range a hundredth of the values.
Parameters TypicalValues(ClientContext& context, const std::string& sql);

}  // namespace lakedex::duck
