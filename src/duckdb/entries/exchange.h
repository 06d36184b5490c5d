#pragma once

#include <atomic>

#include "duckdb/compat/api.h"
#include "maintenance/engine.h"

namespace lakedex::duck {

// Engine::Scatter on DuckDB's threads. Each row adds two to `steps`.
std::unique_ptr<Exchange> ScatterOnThreads(ClientContext& context, const Io& io, const EntrySource& source,
                                           size_t partitions, std::atomic<uint64_t>& steps);

}  // namespace lakedex::duck
