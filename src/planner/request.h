#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/value_set.h"
#include "table/schema.h"

namespace lakedex {

// The query needs only the rows with the lowest or the highest values of a term, among those that the predicate admits.
struct Ends {
  Term term;
  uint64_t lowest = 0;
  uint64_t highest = 0;
  bool nulls_come_first = false;
};

// The operators above a scan that put its rows into a large hash table, or look them up in one, by these terms. Both
// are much faster while equal values come together.
struct Hashed {
  std::set<Term> grouped;
  std::set<Term> probed;
};

// Struct field ids, from the outside in.
using FieldPath = std::vector<int>;

// What one scan of a snapshot must deliver.
struct ScanRequest {
  // Of the snapshot's schema, or derived from it: all that the query selects or filters.
  std::vector<const Field*> columns;
  // By place in `columns`, for a struct of which the query needs only some fields.
  std::map<size_t, std::vector<FieldPath>> parts;
  bool needs_positions = false;
  bool needs_paths = false;
  // The name of a column that only the data files can give, such as the row id; or empty.
  std::string source_column;
  Predicate predicate;
  // What holds beside the predicate, as in Condition.
  std::vector<std::vector<Condition>> alternatives;
  std::vector<Clue> clues;
  std::optional<Ends> ends;
  // A LIMIT takes whichever rows come first.
  bool stops_early = false;
  // The rows must come in the table's own order.
  bool needs_order = false;
  Hashed hashed;
  // Entries only say where to look: the engine reads every row again from its data file.
  bool rereads_rows = false;
  // A scan of more index pages than this is planned by leaf, unless it fetches rows. See IndexScan::leaves.
  uint64_t most_listed_pages = UINT64_MAX;
  // A scan that would fetch more rows than this fails with kUnsupported.
  uint64_t most_fetched_rows = UINT64_MAX;
  // Only for explaining: a join will give values of these, once the query runs.
  std::set<Term> awaited;
};

// The user's say in planning.
struct PlanOptions {
  bool enabled = true;
  // Use any index that applies, whatever it costs.
  bool force = false;
  // Index names in lower case. An empty `only` allows all.
  std::vector<std::string> only;
  std::vector<std::string> exclude;
  // Unset by an engine that finds the table's files itself where no index serves.
  bool lists_table = true;
  // Set by an engine that can read the entries of several indexes in one scan.
  bool has_branches = false;
};

}  // namespace lakedex
