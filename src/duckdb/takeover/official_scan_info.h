#pragma once

#include <optional>

#include "duckdb/compat/api.h"

namespace lakedex::duck {

// What DuckDB's Iceberg extension is about to read of an attached table.
struct CatalogRead {
  std::string table_uuid;
  // Nothing for a table without snapshots.
  std::optional<int64_t> snapshot_id;
  int32_t schema_id = 0;
  std::string manifest_list;
  // Whether the transaction's own changes are part of it.
  bool has_writes = false;
};

bool IsKnownIcebergBuild(ClientContext& context);
// That extension has no API for this, so it is read from its private objects. Gives nothing for a build of it whose
// layout is not known.
std::optional<CatalogRead> CatalogReadOf(ClientContext& context, const db::TableFunctionInfo& scan_info);

// The same for the version of an attached Delta table.
std::optional<int64_t> AttachedDeltaVersion(ClientContext& context, const db::TableFunctionInfo& scan_info);

}  // namespace lakedex::duck
