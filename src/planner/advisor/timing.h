#pragma once

#include "planner/advisor/search.h"

namespace lakedex::advisor {

// What a user waits for one query, in microseconds. The search needs only to rank choices; this also counts what no
// index spares, so that the ratio of two times can be promised.
struct Timing {
  // To plan the query and to open its tables, on one thread.
  double fixed = 0;
  double scans = 0;
  // Of all other operators.
  double above = 0;

  double total() const { return fixed + scans + above; }
};

// The scan whose rows reach a step one by one, and all of them. Null if there is none.
const Step* ScanUnder(const Workload::Query& query, const Step& step);

class Timer {
 public:
  // `best` has the most indexes, and so knows most about the rows that filters leave. Both must outlive the timer.
  Timer(const Model& model, const Selection& best, size_t threads);

  Timing Of(const Selection& selection, size_t query) const;
  // Of a scan's table: the share of the rows that its filters and joins leave.
  double ShareOf(size_t scan) const;

 private:
  // Of the operators that are not part of a scan. It also fills in `filter_costs_` and `needed_`.
  double WorkOf(const Workload::Query& query);
  // The scan, if the step takes only its first or last rows, so that an index spares the step's work too.
  const Step* EndsUnder(const Workload::Query& query, const Step& step) const;
  double CostOfPlainScan(size_t place) const;
  double GroupsOf(const Step& step, double rows) const;
  void AddScan(const Selection& selection, size_t place, Timing& timing) const;

  const Model& model_;
  double threads_;
  // The time for a unit of cost that all threads share.
  double pace_;
  // By scan: the rows that it gives; what its filters take for each row that it reads; and how much of it is needed.
  std::vector<double> rows_;
  std::vector<double> filter_costs_;
  std::vector<double> needed_;
  // By query.
  std::vector<double> work_above_;
};

}  // namespace lakedex::advisor
