#pragma once

#include "duckdb/compat/api.h"

namespace lakedex::duck {

// DuckDB's Iceberg extension keeps the last state of each table that any connection loaded, and a transaction's first
// write starts from that. So while another transaction is open, this one gets its own attachment of each Iceberg
// catalog that it has not used yet, under the same name.
void UsePrivateCatalogs(ClientContext& context);
// The same on the caller's connection, unless the user has begun a transaction there, whose state the plan should see.
void PlanPrivately(ClientContext& context);

}  // namespace lakedex::duck
