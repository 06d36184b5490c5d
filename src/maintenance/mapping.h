#pragma once

#include "index/coverage.h"
#include "maintenance/integrity.h"
#include "maintenance/operations.h"
#include "maintenance/transaction.h"

namespace lakedex {

// What a build or a refresh gives an index. One with included columns may never fetch a row, so it does not pay for a
// read of a whole remote table.
Mapped UsualMapping(const Definition& definition);
// `coverage` is that of `state`.
bool LacksMaps(const IndexState& state, const Coverage& coverage, Mapped wanted);

// Gives runs the page maps that they lack.
class Mapper {
 public:
  Mapper(const Workspace& work, Transaction& transaction, Mapped wanted)
      : work_(work), transaction_(transaction), wanted_(wanted) {}

  // For a commit's edit: if that is repeated, the work is not. `coverage` is that of `next` at `snapshot`.
  void Complete(const Snapshot& snapshot, const Coverage& coverage, IndexState& next);

 private:
  void MapRun(const Snapshot& snapshot, const RunCoverage& coverage, RunRef& run) const;

  const Workspace& work_;
  Transaction& transaction_;
  Mapped wanted_;
  // By stem.
  std::map<std::string, RunRef> mapped_;
};

// Gives `merged` the maps that the runs of `source` have for its files. It reads no data file.
void CopyMaps(const Io& io, Transaction& transaction, const EntrySource& source, RunRef& merged);

// Compares the maps of the files that a run owns with those files' footers.
void CompareMaps(const Workspace& work, const Snapshot& snapshot, const RunCoverage& coverage, const PageMapsRef& pages,
                 Damage& damage);

}  // namespace lakedex
