#pragma once

#include "index/cover.h"
#include "index/runs/run.h"
#include "table/file_filter.h"
#include "table/snapshot.h"

namespace lakedex {

struct RunCoverage {
  enum class File : uint8_t {
    // Not in the snapshot, or owned by another run.
    kMasked,
    kOwned,
    // It lacks purged rows that the snapshot has.
    kIncomplete,
  };

  std::shared_ptr<const Run> run;
  bool usable = false;
  // By file number.
  std::vector<File> files;
  size_t owned = 0;

  bool Owns(uint32_t number) const { return files[number] == File::kOwned; }
};

// The files of a group that must be read from the table.
struct UncoveredFiles {
  struct File {
    // In the group's list.
    uint32_t position;
    // False if a run has it, but it is listed twice or incomplete: indexing it again would not help.
    bool is_new;
  };

  size_t group;
  std::vector<File> files;
};

enum class Need : uint8_t {
  // A run whose keys still read alike serves queries, with the other columns fetched from the table if need be.
  kKeys,
  // Maintenance wants runs that hold all of the index's columns.
  kAllColumns,
};

// Which of a snapshot's data files one version of an index stands in for. Each listed file is either owned by exactly
// one run, or uncovered.
struct Coverage {
  // As in the state.
  std::vector<RunCoverage> runs;
  std::vector<UncoveredFiles> uncovered_files;
  FileTotals covered;
  FileTotals uncovered;

  // Cached. `state` is a committed one.
  static std::shared_ptr<const Coverage> Of(const Io& io, const Snapshot& snapshot, const Index& index,
                                            const IndexState& state, Need need);
  // Fills in `cover` too, if given.
  static Coverage Compute(const Io& io, const Snapshot& snapshot, const Index& index, const IndexState& state,
                          Need need, Cover* cover = nullptr);

  // The places in `state`, whose coverage this is, of runs that had to be read to see that they need no calendar.
  std::vector<size_t> RunsToMarkChecked(const IndexState& state) const;
  size_t MemoryBytes() const;
};

// The bounds to read with file lists, so that most queries on the index find those lists in the cache.
inline std::vector<int> UsualBounds(const Definition& definition) {
  const std::optional<int> id = BoundedId(definition.keys.front().term);
  return id ? std::vector{*id} : std::vector<int>();
}

}  // namespace lakedex
