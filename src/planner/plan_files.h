#pragma once

#include "planner/planner.h"

namespace lakedex {

// What the plans of a query's scans read.
struct PlanFiles {
  std::vector<std::string> indexes;
  std::vector<std::string> index_files;
  std::vector<std::string> data_files;
  // Of the indexes' pages that are wanted, and of the data files, whole.
  uint64_t bytes = 0;
  // As in LocatorUse.
  uint64_t located_files = 0;
  uint64_t files_to_locate = 0;

  static std::vector<std::string> IndexesOf(const ScanPlan& plan);
  void Add(const ScanPlan& plan);
  // Of another query.
  void Add(const PlanFiles& other);
  void RemoveRepeats();
};

}  // namespace lakedex
