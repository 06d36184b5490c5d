#pragma once

#include "duckdb/arguments.h"
#include "maintenance/operations.h"

namespace lakedex::duck {

// The arguments that define an index. The second positional one is its source.
NamedParameters CreateParameters();
CreateOptions CreateOptionsOf(std::string name, const Arguments& arguments);

// The CALL that creates it.
std::string CreateStatement(const Definition& definition);
// A struct, as the argument `options` takes it.
std::string OptionsLiteral(const ReaderOptions& options);

}  // namespace lakedex::duck
