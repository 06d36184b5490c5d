#pragma once

#include <duckdb.h>

#include <string>

namespace lakedex::capi {

// When one of its threads fails, DuckDB interrupts the others. A streamed query may then report that interrupt, and
// drop the error. This writes the error's text to `error` when the connection's open query ends, if there was one.
void KeepThreadError(duckdb_connection connection, std::string& error);

}  // namespace lakedex::capi
