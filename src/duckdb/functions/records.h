#pragma once

#include "duckdb/base/rows.h"
#include "index/definition.h"

namespace lakedex::duck {

// Between the core's records and DuckDB's values.

NamedParameters NamedParametersOf(const Attributes& options);
Columns ColumnsOf(const Attributes& columns);
// An argument that is NULL counts as not given.
Record ArgumentsOf(const db::TableFunctionBindInput& input, const Attributes& parameters, const Attributes& options);
Row RowOf(const Record& record, const Attributes& columns);

// The CALL that creates it.
std::string CreateStatement(const Definition& definition);
// A struct, as the argument `options` takes it.
std::string OptionsLiteral(const ReaderOptions& options);

}  // namespace lakedex::duck
