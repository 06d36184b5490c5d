#pragma once

#include "maintenance/engine.h"
#include "maintenance/erasure.h"
#include "maintenance/holdings.h"

namespace lakedex {

struct DeletedCount {
  uint64_t rows = 0;
  // False if rows were told from their rewritten copies only by their number.
  bool is_exact = true;
};

// How many rows the runs hold that the table no longer has. A row counts once, however many runs and data files have
// it, and not at all if a writer has only copied it to a newer file. Without a snapshot, `is_gone` tells which files
// the table lacks.
DeletedCount CountDeleted(const Io& io, Engine& engine, const std::vector<HeldRun>& held, const Snapshot& snapshot,
                          const LiveFiles& live, const Erasure& erasure);
DeletedCount CountDeleted(const Io& io, const std::vector<HeldRun>& held,
                          const std::function<bool(const DataFile&)>& is_gone);

}  // namespace lakedex
