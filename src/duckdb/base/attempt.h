#pragma once

#include <map>
#include <set>

#include "duckdb/compat/api.h"

namespace lakedex::duck {

// One planning of a statement. Whether an index serves a scan shows only in the optimized plan, when it is too late for
// the optimizations that DuckDB keeps for its own readers. So the statement may be planned a second time.
struct Attempt {
  // The connection's present one.
  static Attempt& Of(ClientContext& context);
  Attempt Next() const { return {.is_second = true, .unserved = unserved}; }

  bool may_repeat = false;
  bool must_repeat = false;
  bool is_second = false;
  // The scans that no index serves, by the table index that the binder gave them.
  std::set<TableIndex> unserved;
  // The files and columns that each scan was bound with, if there are several scans.
  std::map<TableIndex, std::string> readings;
  // The scans that are lakedex's only to be described or recorded.
  std::set<TableIndex> only_described;
  // For explain: plain files go to DuckDB's readers, as they do when the query runs.
  bool shows_readers = false;
  // The binds of the scans that DuckDB may copy.
  std::vector<std::shared_ptr<const db::FunctionData>> originals;
};

// Lets every connection, present or future, repeat a planning.
void RegisterAttempts(db::DatabaseInstance& instance);

// Whether lakedex also reads plain files that no index serves, to describe or to record their scans.
bool TakesEveryFileScan(ClientContext& context);

}  // namespace lakedex::duck
