#pragma once

#include <set>

#include "planner/advisor/model.h"

namespace lakedex::advisor {

struct PlannedIndex {
  size_t table = 0;
  Design design;
  std::set<Term> include;
  double bytes = 0;
  // Of one that exists already.
  std::string name;

  // Whether it stores the term, or one that the term follows from.
  bool Holds(Term term) const;
  bool Covers(const ScanModel& scan) const;
  const Access::Way& WayOf(const Access& access, const ScanModel& scan) const {
    return Covers(scan) ? access.covered : access.fetching;
  }
};

struct Selection {
  static constexpr size_t kNoIndex = SIZE_MAX;

  std::vector<PlannedIndex> indexes;
  // By scan: its cost, and the index that gives it that.
  std::vector<double> costs;
  std::vector<size_t> winners;
  // By query, with its operators.
  std::vector<double> query_costs;
  // After a search, by query: the size of the smallest index that would have helped it, within any budget.
  std::map<size_t, double> wanted_bytes;

  // Assigns each scan to the index that the planner would take.
  Selection(const Model& model, std::vector<PlannedIndex> planned);
};

// Adds indexes to those that exist, so that all of them fit the budget, and the geometric mean of the queries' costs is
// about as low as it can be.
Selection Search(const Io& io, Model& model, const std::vector<PlannedIndex>& existing, double budget);

}  // namespace lakedex::advisor
