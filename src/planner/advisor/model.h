#pragma once

#include <deque>

#include "planner/advisor/design.h"
#include "planner/advisor/sample.h"
#include "planner/advisor/workload.h"
#include "planner/choice.h"
#include "planner/reasons.h"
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
  // Of the reading's width: the columns that the reader needs only for rows that pass its filters.
  double late_width = 0;
  // For each row that is read and that the filters let through: what the joins take to drop it.
  double cost_per_probe = 0;
  // On Spark: the parts of the cost that a hash layout can spare.
  std::vector<std::pair<Shuffle, double>> shuffles;
  // The rows that its filters and joins leave, and roughly what the operators above it take for those.
  double rows_out = 0;
  double other_cost = 0;
  // What the planner knows before it reads a footer.
  size_t groups = 0;
  double typed_width = 0;
  bool has_pages = true;

  // The few that leave the fewest rows, in that order.
  std::vector<std::pair<Term, Lookup>> SelectiveLookups() const;
  // Of reading this many of its files.
  double CostOfFiles(double count) const;
  // Of reading this many scattered rows.
  double CostOfFetch(double rows) const;
  // Whether the planner would read these entries in place of so many of the files.
  bool Takes(const EntryPath& path, double count) const;
};

// A scan through an index.
struct Access {
  struct Way {
    // Infinite where the index does not apply.
    double cost = std::numeric_limits<double>::infinity();
    // What the planner would weigh. Nothing for an index that only rules out files.
    std::optional<EntryPath> entries;
  };

  Way covered;
  // If the index lacks one of the scan's columns.
  Way fetching;
  // Spark then takes the index whatever the planner says.
  bool spares_shuffle = false;
  // Of the index.
  double share_read = 0;
  double files_fetched = 0;
  // Of the rows: at most so many pass the filters, where the index tells more than the lookups do.
  double share_of_rows = 1;
  // Where the index does not apply, if the kind knows the cause.
  std::optional<Rejection> rejection;
};

// For looking into an index at all.
constexpr double kCostPerIndex = 30;

// The share of `places` that at least one of `throws` falls into.
double ShareHit(double throws, double places);

struct TableModel {
  std::shared_ptr<const Snapshot> snapshot;
  ReaderOptions reader_options;
  // Places in Model::scans().
  std::vector<size_t> scans;
  std::optional<Sample> sample;
  std::map<Design, std::unique_ptr<Sizes>> sizes;

  double BytesOf(const Design& design, const std::set<Term>& include);
};

// A workload in numbers.
class Model {
 public:
  // An index takes no more of one scan's columns: it would be a copy of the table.
  static constexpr size_t kMostColumns = 64;

  // `workload` must outlive it. `present` are the indexes of its tables, and `imagined` is one more.
  Model(const Io& io, const Workload& workload, Target target, std::vector<Definition> present,
        const Definition* imagined = nullptr);

  const std::vector<Definition>& present() const { return present_; }
  const Workload& workload() const { return workload_; }
  const std::vector<ScanModel>& scans() const { return scans_; }
  std::deque<TableModel>& tables() { return tables_; }
  const std::deque<TableModel>& tables() const { return tables_; }
  const Sample& SampleOf(const ScanModel& scan) const { return tables_[scan.table].sample.value(); }
  // The result points into `design`.
  Access Through(const Design& design, const ScanModel& scan) const;

 private:
  void SampleTable(const Io& io, TableModel& table, const std::multimap<std::string, Term>& more);
  void AddFilters(ScanModel& scan) const;
  void AddJoins(const Io& io, ScanModel& scan) const;
  void AddShuffles(ScanModel& scan, double rows_out) const;
  double RowsOf(const JoinSide& side) const;
  std::optional<ValueSet> SpanOf(const JoinSide& side) const;

  const Workload& workload_;
  Target target_;
  std::vector<Definition> present_;
  std::vector<ScanModel> scans_;
  std::deque<TableModel> tables_;
};

}  // namespace lakedex::advisor
