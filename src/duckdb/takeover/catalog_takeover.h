#pragma once

#include "duckdb/compat/api.h"

namespace lakedex::duck {

// Scans of attached Iceberg tables. The official bind starts reading all manifests, yet at that point neither the
// table's name nor the kind of statement is known. So the bind of an indexed table is put off until the whole statement
// is bound, and is then either replaced with lakedex's scan or made up for.

// For the official function's bind. Null if it should run now.
db::unique_ptr<db::FunctionData> DeferCatalogScan(ClientContext& context, db::TableFunctionBindInput& input);
void RegisterCatalogTakeover(db::DBConfig& config);

}  // namespace lakedex::duck
