#pragma once

#include <limits>

#include "planner/request.h"
#include "table/open.h"

namespace lakedex::advisor {

// The side of a join that gives a scan its keys.
struct JoinSide {
  // Places in Workload::scans, of those whose filters narrow it.
  std::vector<size_t> scans;
  // Of its largest table that lakedex does not read.
  double other_rows = 0;
  // What its other conditions are taken to leave.
  double share = 1;
  double most_rows = std::numeric_limits<double>::infinity();
  // The scan and the term that the keys come from, if that is known.
  std::optional<std::pair<size_t, Term>> origin;
};

// A filter whose values were not kept.
struct BlindFilter {
  double ranges = 1;
  bool has_only_points = false;
  // Of the table's rows, if it is not one of points.
  double share = 1;
};

// Spark's shuffle of a scan's rows.
struct Shuffle {
  std::set<Term> keys;
  // As for a join. A grouping is content with rows that are hashed by some of its keys.
  bool needs_all_keys = true;
  // The broadcast tables that the rows are joined with beforehand.
  JoinSide narrowed_by;
};

// One scan of a query, as far as it bears on the choice of indexes.
struct ScanShape {
  // A place in Workload::queries.
  size_t query = 0;
  std::shared_ptr<const Snapshot> snapshot;
  ReaderOptions reader_options;
  // All that it selects or filters.
  std::vector<Term> columns;
  Predicate predicate;
  // These two are as in Condition.
  std::vector<std::vector<Condition>> alternatives;
  std::vector<Clue> clues;
  std::map<Term, BlindFilter> blind_filters;
  // The number of those that no index can use.
  int other_filters = 0;
  std::vector<std::pair<Term, JoinSide>> joins;
  // For each join that it takes part in: its key there, and the other side.
  std::vector<std::pair<Term, JoinSide>> partners;
  // Only where Spark itself planned the query.
  std::optional<Shuffle> shuffle;
  std::optional<Term> ends;
  bool stops_early = false;
  Hashed hashed;
  // It needs what only the table has: row ids, or its own order.
  bool needs_table = false;
  // Whether the engine's own reader reads the table while no index serves it.
  bool has_other_reader = false;
};

// An operator of a query's plan.
struct Step {
  enum class Kind : uint8_t {
    // It gives the rows of all its inputs.
    kPass,
    kScan,
    // Any other source of rows, which has `most_rows`.
    kOtherSource,
    kFilter,
    kGroup,
    kSort,
    kTop,
    kLimit,
    // By hash, of which the second input is the build side; and of each row with each.
    kJoin,
    kProduct,
  };

  Kind kind = Kind::kPass;
  // Places among the query's earlier steps.
  std::vector<size_t> inputs;
  // For kScan: a place in Workload::scans.
  size_t scan = 0;
  size_t columns = 0;
  // Of its expressions, for each row that it gets or reads.
  double cost_per_row = 0;
  double most_rows = std::numeric_limits<double>::infinity();
  // For kGroup: the scan and the term of each key, if that is known.
  std::vector<std::optional<std::pair<size_t, Term>>> keys;
};

struct Workload {
  struct Query {
    // From 1, counting those that were skipped.
    size_t number;
    std::string text;
    // How often it runs.
    double weight = 1;
    // The last gives the result. None if only its scans are known.
    std::vector<Step> steps;
    // Before it is optimized. A view has one for each of its columns.
    size_t expressions = 0;
  };

  struct Skipped {
    Query query;
    std::string problem;
  };

  std::vector<Query> queries;
  // In the order of their queries.
  std::vector<ScanShape> scans;
  std::vector<Skipped> skipped;
  // Of the Spark cluster that runs it, or 0.
  size_t cores = 0;

  size_t next_number() const { return queries.size() + skipped.size() + 1; }
};

ScanShape ShapeOf(std::shared_ptr<const Snapshot> snapshot, const ScanRequest& request);
// Fails if an index that is built now would not cover the snapshot of the scan.
void RequireIndexable(const Io& io, const ScanShape& scan);

}  // namespace lakedex::advisor
