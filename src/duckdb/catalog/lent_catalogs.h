#pragma once

#include "duckdb/compat/api.h"
#include "table/io.h"

namespace lakedex::duck {

// The table, if `source` starts with the name of a catalog that is not attached and that the host knows: in Python, one
// of PyIceberg's configuration. The credentials for its files become a secret of the connection's transaction.
std::optional<CatalogTable> FindInLentCatalog(ClientContext& context, const std::string& source);

// Has a query that names such a table read it with lakedex_scan.
void RegisterLentCatalogs(db::DBConfig& config);

}  // namespace lakedex::duck
