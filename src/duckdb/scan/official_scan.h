#pragma once

#include <map>

#include "duckdb/files/casts.h"
#include "table/io.h"

namespace lakedex::duck {

// What is known of the columns of one of DuckDB's own readers. Any number of scans share it.
struct OfficialColumns {
  db::virtual_column_map_t virtuals;
  // Those that only that reader can give, each with the reason.
  std::map<db::column_t, std::string> exclusive;
  // Of those that some Parquet file has in another type.
  std::map<db::column_t, std::vector<TypeChange>> changes;
  // If its options add a file's name or a row's number: for each of its columns, the place in the table's schema or the
  // id of that virtual column; and those that they add, by their places.
  std::vector<db::column_t> places;
  std::map<db::column_t, db::TableColumn> added;
};

// The call of DuckDB's reader whose place a scan has taken, so that the scan can be handed back once more is known of
// the query.
struct OfficialScan {
  BoundFunction function;
  db::vector<Value> inputs;
  NamedArguments options;
  std::shared_ptr<const OfficialColumns> columns;
  // For plain files: the call, and the settings that it depends on. Empty for a table.
  std::string files_call;

  // The indexed source that lakedex has read for such a call, as long as it expects to read it again.
  using TakenSource = CachedText<struct TakenSourceTag>;
  void ExpectUnserved(const Io& io) const { io.cache.Erase<TakenSource>(files_call); }

  // With the reader's own bind, which may change `bound`.
  db::unique_ptr<db::FunctionData> Bind(ClientContext& context, BoundFunction& bound, db::vector<LogicalType>& types,
                                        Names& names) const;
};

// Tells explain and why_not that the table's indexes cannot serve a scan. `table_id` is empty if it is not known.
void NoteLeftToReader(ClientContext& context, const std::string& table_id, const std::string& reason);

// Makes a lakedex_scan the official scan again.
void HandBack(ClientContext& context, db::LogicalGet& get);
// The same if it reads a column that only that can give, or if an attached table has other types.
void HandBackForColumns(ClientContext& context, db::LogicalGet& get);
// The same if DuckDB's reader would round a constant, which it casts to each file's type. Returns whether it did so.
bool HandBackForConditions(ClientContext& context, db::LogicalGet& get, const Expressions& conditions);

}  // namespace lakedex::duck
