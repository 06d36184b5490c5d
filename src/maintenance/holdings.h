#pragma once

#include <unordered_map>

#include "index/coverage.h"
#include "index/runs/block.h"

namespace lakedex {

// What an index holds in all its retained versions, whichever engine can use it.

struct HeldRun {
  // Null if it is damaged.
  std::shared_ptr<const Run> run;
  // The newest entry that names it, and its place among that entry's runs.
  std::shared_ptr<const IndexState> entry;
  size_t place = 0;

  const RunRef& ref() const { return entry->runs[place]; }
};

// Each run once, starting with those of `head`.
std::vector<HeldRun> HeldRuns(const Io& io, const Index& index, const IndexState& head);

// Visits the data files that a run lists. Returns false if the list is damaged.
bool ForEachFile(const Io& io, const Run& run, const std::function<void(uint32_t number, DataFile file)>& visit);

// Visits the rows of a leaf of entries, with the row pointers and these columns of the layout loaded.
void ForEachRow(const Io& io, const Run& run, size_t leaf, const std::vector<size_t>& columns,
                const std::function<void(BlockDecoder& block, uint32_t row)>& visit);

// Whether the run was built by an engine that reads other values from the data files than this one.
bool IsForeign(Host& host, const Run& run, const Snapshot& snapshot);

// A snapshot's data files, by their keys.
class LiveFiles {
 public:
  LiveFiles(const Io& io, const Snapshot& snapshot);

  // The snapshot's own description of a file that a run lists, or null.
  const DataFile* Find(const DataFile& listed) const;
  const std::unordered_map<uint64_t, std::shared_ptr<const DataFile>>& by_key() const { return by_key_; }

 private:
  std::unordered_map<uint64_t, std::shared_ptr<const DataFile>> by_key_;
};

}  // namespace lakedex
