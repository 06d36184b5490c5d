#pragma once

#include "duckdb/compat/api.h"
#include "storage/store.h"
#include "table/data_file.h"

namespace lakedex::duck {

// Lets DuckDB's Parquet reader read the clouds through a Store, so that data files get the same endpoint, renewed
// credentials and retries as all else.
void RegisterStoreFileSystem(db::DatabaseInstance& instance);

// What to give that reader for a file. `store` must outlive the reader.
db::OpenFileInfo ReadableThrough(Store& store, const DataFile& file);
// The same for a file whose bytes are in memory.
db::OpenFileInfo ReadableFrom(const std::string& content, const DataFile& file);

}  // namespace lakedex::duck
