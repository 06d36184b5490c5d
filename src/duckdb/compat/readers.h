#pragma once

#include "duckdb/compat/headers.h"

namespace lakedex::duck {

// Where the versions' readers of several files give other values.

// Otherwise read_csv may read a file with the quotes and line ends of the first, unless it unites them by name.
constexpr bool kDetectsQuotingPerFile = LAKEDEX_DUCKDB_MAJOR == 1;
// Otherwise a file's VARCHAR column becomes a BLOB by a cast, which reads \x escapes. Within a nested one it always
// does.
constexpr bool kTakesTextAsItsBytes = LAKEDEX_DUCKDB_MAJOR > 1;

}  // namespace lakedex::duck
