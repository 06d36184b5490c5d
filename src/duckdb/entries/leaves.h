#pragma once

#include "duckdb/compat/api.h"
#include "maintenance/exchange.h"

namespace lakedex::duck {

// Hands the leaves of each row's keys to `sink`. The chunk is one of an EntryReader.
void SendLeaves(DataChunk& entries, std::span<const Field> keys, ValueSink& sink);

}  // namespace lakedex::duck
