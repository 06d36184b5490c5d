#pragma once

#include <map>

#include "duckdb/compat/api.h"

namespace lakedex::duck {

// SQL expressions, by the parameter's number, or its name in lower case.
using Parameters = std::map<std::string, std::string>;

// From a list or a row of values, a struct or a map of them, or a single one. None from null.
Parameters ParametersOf(const Value* given);
// Gives the same to ParametersOf.
std::string ParametersLiteral(const Parameters& parameters);
std::string TypedLiteral(const Value& value);

// These two take a query as DuckDB writes it. The names are in the order of their first use.
std::vector<std::string> ParametersIn(std::string_view sql);
// Parameters that have no value stay.
std::string WithValues(std::string_view sql, const Parameters& values);

}  // namespace lakedex::duck
