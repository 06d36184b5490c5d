#pragma once

#include <deque>

#include "planner/advisor/sizes.h"
#include "planner/advisor/workload.h"
#include "planner/table_probe.h"

namespace lakedex::advisor {

// The engine that will run the queries. DuckDB hands a join's keys to a scan; Spark shuffles both sides.
enum class Target : uint8_t { kDuckDb, kSpark };

// What a scan asks of one term.
struct Lookup {
  // Of the table's rows: those that match, and those between the least and the greatest value that does.
  double share = 1;
  double span = 1;
  double ranges = 1;
  bool has_only_points = false;
};

// Costs are those of planner/cost.h.
struct ScanModel {
  const ScanShape* shape = nullptr;
  size_t table = 0;
  // Those that an index must hold to serve it alone.
  std::vector<Term> columns;
  std::map<Term, Lookup> lookups;
  // Of the rows, by its filters alone.
  double share = 1;
  // What the plain scan reads, and its cost.
  FileTotals files;
  TableReading reading;
  double plain_cost = 0;
  // For each row that is read and that the filters let through: what the joins take to drop it.
  double cost_per_probe = 0;
  // On Spark: the parts of the cost that a hash layout can spare.
  std::vector<std::pair<Shuffle, double>> shuffles;
  // Of the operators above it.
  double other_cost = 0;
};

// A scan through an index. A cost is infinite where the index does not apply.
struct Access {
  double covered_cost = std::numeric_limits<double>::infinity();
  // If the index lacks one of the scan's columns.
  double fetching_cost = std::numeric_limits<double>::infinity();
  // Of the index.
  double share_read = 0;
  double files_fetched = 0;
};

struct TableModel {
  std::shared_ptr<const Snapshot> snapshot;
  ReaderOptions reader_options;
  // Places in Model::scans().
  std::vector<size_t> scans;
  std::optional<Sample> sample;
  std::map<Design, Sizes> sizes;

  Sizes& SizesOf(const Design& design) {
    return sizes.try_emplace(design, *sample, snapshot->schema(), design).first->second;
  }
};

// A workload in numbers.
class Model {
 public:
  // An index takes no more of one scan's columns: it would be a copy of the table.
  static constexpr size_t kMostColumns = 64;

  // `workload` must outlive it. `more` are terms to sample besides the workload's, by table id.
  Model(const Io& io, const Workload& workload, Target target, const std::multimap<std::string, Term>& more);

  const Workload& workload() const { return workload_; }
  const std::vector<ScanModel>& scans() const { return scans_; }
  std::deque<TableModel>& tables() { return tables_; }
  Access Through(const Design& design, const ScanModel& scan) const;

 private:
  void SampleTable(const Io& io, TableModel& table, const std::multimap<std::string, Term>& more);
  void AddFilters(ScanModel& scan) const;
  void AddJoins(const Io& io, ScanModel& scan) const;
  void AddShuffles(ScanModel& scan, double rows_out) const;
  double RowsOf(const JoinSide& side) const;
  std::optional<ValueSet> SpanOf(const JoinSide& side) const;
  const Sample& SampleOf(const ScanModel& scan) const { return tables_[scan.table].sample.value(); }

  const Workload& workload_;
  Target target_;
  std::vector<ScanModel> scans_;
  std::deque<TableModel> tables_;
};

}  // namespace lakedex::advisor
