#pragma once

#include "planner/indexes.h"
#include "planner/pruning.h"
#include "planner/reasons.h"

namespace lakedex {

// What locators in memory do for the files that an index has not seen.
struct LocatorUse {
  uint64_t searched_files = 0;
  // Those whose keys are read, to make their locators.
  std::vector<std::shared_ptr<const DataFile>> read_files;
};

// Together the two halves give each row that the request admits exactly once, and may give others too.
struct ScanPlan {
  // The index or the branches.
  std::vector<const IndexScan*> IndexScans() const;

  // Null if the table is read without an index.
  std::unique_ptr<IndexScan> index;
  // In its place: the indexes that each give the entries of some branches of an OR.
  std::vector<std::unique_ptr<IndexScan>> branches;
  std::vector<FileScan> files;
  // For those of `files` that are fetched by page. Null if none is.
  std::unique_ptr<ColumnChoice> fetched_columns;
  std::vector<Rejection> rejections;
  // The indexes that have thinned out `files`.
  std::vector<PrunerUse> pruners;
  // Only when explaining: these would be asked for a join's keys.
  std::vector<std::string> awaiting;
  // Set by unseen::LocateRows.
  LocatorUse locators;
};

// Trouble with the home or an index gives a warning and a plan without it. Trouble with the table is an error.
ScanPlan PlanScan(const Io& io, const Home& home, const std::shared_ptr<const Snapshot>& snapshot,
                  const std::shared_ptr<const ScanRequest>& request, const PlanOptions& options);

}  // namespace lakedex
