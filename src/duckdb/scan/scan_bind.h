#pragma once

#include <map>
#include <memory>

#include "duckdb/base/outputs.h"
#include "duckdb/scan/join_keys.h"
#include "duckdb/scan/official_scan.h"
#include "planner/planner.h"

namespace lakedex::duck {

struct PushedCondition {
  std::shared_ptr<const Expression> expression;
  // The ids of the table's columns in it, by the places of their references.
  std::map<idx_t, int> columns;
};

// A plan that was made to see whether an index serves a scan. The scan's first run takes it.
struct EarlyPlan {
  std::shared_ptr<const ScanRequest> request;
  std::optional<ScanPlan> plan;
};

// What binding and the optimizer know of one scan. The access path is chosen later, when it starts to run.
struct ScanBind : db::TableFunctionData {
  // False, so that every execution resolves the snapshot anew.
  bool SupportStatementCache() const override { return false; }
  db::unique_ptr<db::FunctionData> Copy() const override { return db::make_uniq<ScanBind>(*this); }

  // The place in the table's schema of a column that the scan has, or the id of a virtual one.
  db::column_t Resolve(db::column_t column) const;
  // The table's or a derived one. Null for another virtual column.
  const Field* FieldAt(db::column_t column) const;
  std::string DisplayedPath(const DataFile& file) const;
  // Equal for scans that give the same rows. Nothing if the plan holds expressions that only lakedex knows.
  std::optional<std::string> Identity() const;

  std::shared_ptr<const Snapshot> snapshot;
  ReaderOptions reader_options;
  // From the conditions that the optimizer pushed down to the scan.
  Condition condition;
  // Terms that conditions now read as virtual columns, so that an index with such a key needs no other column.
  std::vector<std::shared_ptr<const Field>> derived;
  // From the operators above the scan.
  std::vector<JoinedTerm> join_keys;
  // The keys to which a join gives only a bound.
  std::set<Term> join_bounds;
  std::optional<Ends> ends;
  bool stops_early = false;
  bool needs_order = false;
  Hashed hashed;
  // By column: the values of an IN that became a membership test, which Parquet's statistics know nothing of.
  std::map<idx_t, db::vector<Value>> in_lists;
  bool has_membership_test = false;
  // What file names show in place of the table's root and its slash.
  std::optional<std::string> displayed_prefix;
  // The function that the query called, if that was not lakedex_scan.
  std::string replaced_function;
  // That call, unless it was of an attached table.
  std::shared_ptr<const OfficialScan> official;
  // What that function would have told the optimizer, so that it orders the joins as it does without lakedex.
  std::optional<uint64_t> expected_rows;

  // The table index that the binder gave it, and that its copies keep here.
  std::optional<TableIndex> bound_as;
  // If DuckDB may copy it: its place among the attempt's originals.
  std::optional<size_t> original;
  // It is that of a CTE, and each use has a copy only for the sake of indexes.
  bool is_inlined = false;
  std::shared_ptr<EarlyPlan> early_plan;

  // Only for EXPLAIN.
  PlanNotes description;
  // Only for why_not: the conditions that reached the scan, and the ids of the columns that the query compares
  // anywhere.
  std::vector<PushedCondition> pushed;
  std::set<int> compared;
};

// Gives the snapshot's columns to DuckDB.
db::unique_ptr<ScanBind> BindSnapshot(const Io& io, std::shared_ptr<const Snapshot> snapshot,
                                      db::vector<LogicalType>& types, Names& names);

db::virtual_column_map_t VirtualColumns(ClientContext& context, db::optional_ptr<db::FunctionData> bind);
// The columns of an official reader that has these virtual ones.
OfficialColumns WithVirtuals(db::virtual_column_map_t virtuals);
// The id of the first of ScanBind::derived.
constexpr db::column_t kFirstDerivedColumn = 11'000'000'000'000'000'000U;

// `filter_of` gives the filter on the i-th of `columns`, or null.
std::vector<Output> OutputsOf(const ScanBind& bind, const db::vector<db::ColumnIndex>& columns,
                              const std::function<const TableFilter*(idx_t i)>& filter_of);
// Of a scan that has been optimized.
std::vector<Output> OutputsOf(const db::LogicalGet& get);
// Unless the scan `is_running`, its joins have no keys yet.
std::shared_ptr<ScanRequest> RequestOf(const ScanBind& bind, const std::vector<Output>& outputs, bool is_running);

}  // namespace lakedex::duck
