#pragma once

#include "duckdb/optimizer/column_uses.h"
#include "duckdb/scan/scan_bind.h"
#include "table/snapshot.h"

namespace lakedex::duck {

// Makes DuckDB's own readers, loaded now or later, hand tables that have an index to lakedex_scan. They start their
// work when they are bound, so a later hook would be too late. Whenever anything is in doubt or fails, the official
// bind runs instead, and gives its own result or its own error.
void TakeOverReaders(db::DatabaseInstance& instance);

// A call of the reader of Iceberg or Delta tables, while indexes are on and the home has some.
struct OfficialCall {
  ClientContext& context;
  const Io& io;
  const db::TableFunctionBindInput& input;
  std::string path;

  std::string PathAsPrefix() const { return path.substr(0, path.find_last_not_of('/') + 1) + "/"; }
  // Whether to take over a scan of this table.
  bool Concerns(const std::string& table_id) const;
  // Tells why_not of any other.
  bool HasOnlyOptions(std::initializer_list<std::string_view> names) const;
};

// What lakedex reads in its place.
struct Replacement {
  // Null to leave the call alone.
  std::shared_ptr<const Snapshot> snapshot;
  // As in ScanBind.
  std::optional<std::string> displayed_prefix;
  ReaderOptions reader_options;
  std::optional<uint64_t> expected_rows;
  // Null if they are those of lakedex_scan.
  std::shared_ptr<const OfficialColumns> columns;
};

Replacement ForIcebergScan(const OfficialCall& call);
Replacement ForDeltaScan(const OfficialCall& call);

// Null if the table has a type that only DuckDB's reader knows.
db::unique_ptr<ScanBind> BindReplacement(ClientContext& context, const Io& io, Replacement replacement,
                                         OfficialScan call, db::vector<LogicalType>& types, Names& names);

// Runs a step towards a takeover. If that fails, why_not is told, and DuckDB's reader will give its own result or
// error.
void InAnyDoubt(ClientContext& context, const std::function<void()>& step);

// For why_not.
std::string UnknownOption(std::string_view name);

// A running statement reads it once, however many scans it has.
std::shared_ptr<const HomeState> HomeForBinds(ClientContext& context, const Io& io);

}  // namespace lakedex::duck
