#pragma once

#include "duckdb/base/predicates.h"

namespace lakedex::duck {

// A condition that is true exactly where the list's is, and tests a row in constant time. DuckDB would search a list
// parameter from the start for every row, and build a hash join for a literal list, which takes longer than a lookup.
db::unique_ptr<Expression> MembershipTest(const InList& list);

}  // namespace lakedex::duck
