#pragma once

#include <atomic>

#include "duckdb/compat/api.h"
#include "maintenance/engine.h"

namespace lakedex::duck {

// Engine::WriteSorted. Each entry adds 2 to `steps`.
//
// DuckDB's sort takes twice as long once it spills, and writes several times the size of the index. So entries are
// sorted in pieces that fit in memory, which spill as leaves and are merged. Older runs are merged without a sort. Only
// wide entries, a spatial order and changed columns leave the spilling to the sort.
bool WriteSortedEntries(ClientContext& context, const Io& io, const EntrySource& source, RunWriter& run,
                        std::atomic<uint64_t>& steps);

}  // namespace lakedex::duck
