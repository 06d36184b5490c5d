#pragma once

#include <map>

#include "duckdb/files/casts.h"

namespace lakedex::duck {

// What is known of the columns of one of DuckDB's own readers. Any number of scans share it.
struct OfficialColumns {
  db::virtual_column_map_t virtuals;
  // Those that only that reader can give, each with the reason.
  std::map<db::column_t, std::string> exclusive;
  // Of those that some Parquet file has in another type.
  std::map<db::column_t, std::vector<TypeChange>> changes;
};

// The call of DuckDB's reader whose place a scan has taken, so that the scan can be handed back once more is known of
// the query.
struct OfficialScan {
  BoundFunction function;
  db::vector<Value> inputs;
  NamedArguments options;
  std::shared_ptr<const OfficialColumns> columns;

  // With the reader's own bind, which may change `bound`.
  db::unique_ptr<db::FunctionData> Bind(ClientContext& context, BoundFunction& bound, db::vector<LogicalType>& types,
                                        Names& names) const;
};

// Tells explain and why_not that the table's indexes cannot serve a scan.
void NoteLeftToReader(ClientContext& context, const std::string& table_id, const std::string& reason);

// Makes a lakedex_scan the official scan again if it reads a column that only that can give.
void HandBackForColumns(ClientContext& context, db::LogicalGet& get);
// The same if DuckDB's reader would round a constant, which it casts to each file's type. Returns whether it did so.
bool HandBackForConditions(ClientContext& context, db::LogicalGet& get, const Expressions& conditions);

}  // namespace lakedex::duck
