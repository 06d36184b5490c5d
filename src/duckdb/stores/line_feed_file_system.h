#pragma once

#include "duckdb/compat/api.h"

namespace lakedex::duck {

void RegisterLineFeedFileSystem(db::DatabaseInstance& instance);

// A path under which DuckDB reads this text file, uncompressed, with each CR LF and each CR as one LF.
std::string WithLineFeeds(const std::string& path);

}  // namespace lakedex::duck
