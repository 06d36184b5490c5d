#pragma once

#include "index/home.h"
#include "planner/advisor/model.h"

namespace lakedex::advisor {

struct Recommendation {
  // Its name is free in the home.
  Definition definition;
  uint64_t bytes = 0;
  // The geometric mean, over the queries that it helps, of what all the recommendations do for each.
  double speedup = 1;
  // Places in Workload::queries.
  std::vector<size_t> queries;
};

// What all the recommendations do for one query.
struct Estimate {
  double speedup = 1;
  // The recommended ones that serve it.
  std::vector<std::string> indexes;
  // Empty if it would notice them.
  std::string obstacle;
};

struct Advice {
  // The most useful first.
  std::vector<Recommendation> recommendations;
  // As in Workload::queries.
  std::vector<Estimate> estimates;
};

// The budget holds the indexes to add and the tables' present ones; by default it is the size of the tables.
Advice Advise(const Io& io, const Home& home, const Workload& workload, std::optional<uint64_t> budget, Target target);

// What an index that does not exist would do for one query.
struct Forecast {
  struct Scan {
    bool is_of_table = false;
    bool is_served = false;
    uint64_t index_bytes = 0;
    FileTotals fetched;
    // Why it is not served: as in Rejection.
    std::string code;
    std::string message;
  };

  uint64_t bytes = 0;
  double speedup = 1;
  // As in the workload.
  std::vector<Scan> scans;
};

Forecast WhatIf(const Io& io, const Home& home, const Workload& workload, const Definition& definition, Target target);

}  // namespace lakedex::advisor
