#pragma once

#include <optional>

#include "duckdb/compat/api.h"

namespace lakedex::duck {

// Of a name such as catalog."name space".table. None if it is no such name.
std::vector<std::string> PartsOfName(const std::string& source);
bool IsInDuckLake(ClientContext& context, const std::string& source);

// The tables of catalogs that DuckDB's own Iceberg extension has attached.

// Null unless `source` is catalog.namespace.table with such a catalog. Fails if that has no such table.
db::optional_ptr<db::TableCatalogEntry> FindCatalogTable(ClientContext& context, const std::string& source);
// In the form that FindCatalogTable takes.
std::string QualifiedNameOf(const db::TableCatalogEntry& table);
// Asks the catalog for the table's current metadata file.
std::string MetadataLocationOf(ClientContext& context, const db::TableCatalogEntry& table);
// Lets the connection's transaction use the credentials that the catalog vends for the table.
void AcceptVendedCredentials(ClientContext& context, db::TableCatalogEntry& table);
// The names of all tables in the catalog that `source` names, those of its own namespace first.
std::vector<std::string> TablesBeside(ClientContext& context, const std::string& source);

}  // namespace lakedex::duck
