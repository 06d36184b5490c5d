#pragma once

#include "maintenance/build.h"

namespace lakedex {

// Says whether a data file stays in a run, and may give it an omission with more rows.
using Sieve = std::function<bool(RunFile& listed)>;

// Takes entries out of runs. Each run keeps its place, its columns and its calendar, so that it does not matter which
// engine built it, and a run of entries needs no data file.
class Rewrite {
 public:
  // `snapshot` may be null if `sieve` changes no omission.
  Rewrite(const Workspace& work, const Index& index, const IndexState& state, const Snapshot* snapshot,
          const Sieve& sieve);

  bool differs() const { return !changes_.empty(); }
  uint64_t replaced_leaves() const { return replaced_leaves_; }

  // Returns the runs that take the place of the state's.
  std::vector<RunRef> Write(Transaction& transaction) const;
  // Those that stay as they are.
  std::vector<RunRef> Untouched() const;

 private:
  const Workspace& work_;
  std::vector<RunRef> runs_;
  // By place in `runs_`.
  std::map<size_t, EntrySource> changes_;
  uint64_t replaced_leaves_ = 0;
};

}  // namespace lakedex
