#pragma once

#include "index/coverage.h"
#include "maintenance/mapping.h"
#include "maintenance/operations.h"
#include "maintenance/transaction.h"

namespace lakedex {

// The uncovered files that a refresh would index: within the definition's partitions, and without their erased rows.
std::vector<RunFile> PendingFiles(const Workspace& work, const Snapshot& snapshot, const Definition& definition,
                                  const Coverage& coverage);

// What to tell a user if a purge keeps files out of the index because the table has their erased rows again; or
// nothing.
std::string WithheldNotice(const Workspace& work, const Snapshot& snapshot, const Definition& definition,
                           const Coverage& coverage);

FileTotals TotalsOf(const std::vector<RunFile>& files);

// Moves out the files of one batch, from `next` on, which it advances.
std::vector<RunFile> TakeBatch(const Workspace& work, std::vector<RunFile>::iterator& next,
                               std::vector<RunFile>::iterator end);

// Writes a run, which the caller then commits.
RunRef WriteRun(const Workspace& work, Transaction& transaction, const EntrySource& source);

// Adds the files that `coverage` owns to `source`, to be read from the run itself.
void AddOwnedFiles(const Io& io, const RunCoverage& coverage, EntrySource& source);

// Writes the cover for the runs of `next` at `snapshot`, and names it in `next`. Returns their coverage.
Coverage WriteCover(const Io& io, Transaction& transaction, const Snapshot& snapshot, IndexState& next);

// Indexes files in batches, and commits each batch. All of them together make one version.
class Build {
 public:
  Build(const Workspace& work, Transaction& transaction, std::shared_ptr<const Snapshot> snapshot,
        std::string operation);

  // The runs with these stems leave the index with the last batch. Until then they serve what the new ones do not yet.
  void Replace(std::set<std::string, std::less<>> stems) { replaced_ = std::move(stems); }
  // Applies `edit` to each entry before it is committed.
  void Amend(std::function<void(IndexState&)> edit) { amend_ = std::move(edit); }
  // Older runs then get no page maps.
  void SpareDataFiles() { spares_data_files_ = true; }
  // Commits at least once, even for no files, unless another writer has done the same work meanwhile.
  // `after_commit` returns whether to go on.
  Outcome Run(std::vector<RunFile> files, const std::function<bool()>& after_commit = nullptr);

 private:
  bool Commit(const std::optional<RunRef>& run, const std::vector<RunFile>& files, bool is_last);
  bool IsDone(const IndexState& state, const std::vector<RunFile>& files) const;

  const Workspace& work_;
  Transaction& transaction_;
  std::shared_ptr<const Snapshot> snapshot_;
  std::string operation_;
  Mapper mapper_;
  std::set<std::string, std::less<>> replaced_;
  std::function<void(IndexState&)> amend_;
  bool spares_data_files_ = false;
  bool committed_ = false;
};

}  // namespace lakedex
