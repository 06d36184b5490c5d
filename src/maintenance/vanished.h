#pragma once

#include <unordered_set>

#include "maintenance/holdings.h"
#include "maintenance/place.h"

namespace lakedex {

// A data file has vanished if it has left the table, and the store says that it no longer exists. The index must then
// not go on holding its rows.
struct Vanished {
  // By FileKey.
  std::unordered_set<uint64_t> files;
  // The runs that list one of them.
  std::set<std::string, std::less<>> stems;
  // What the store said instead of an answer, if anything.
  std::string failure;
};

// Only the files that have left the table are looked for.
Vanished FindVanished(const Io& io, const Index& index, const IndexState& head, const std::vector<HeldRun>& held,
                      const TableFate& table);

struct Expiry {
  int64_t version = 0;
  uint64_t data_files = 0;
  std::vector<StoredFile> removed;
  // For the user, if it could not be told whether all data files exist.
  std::string doubt;
};

// Rewrites the current runs that list a vanished file, and releases the older versions that do, whatever the grace.
Expiry EraseVanished(const Workspace& work, const Index& index, bool dry_run);

}  // namespace lakedex
