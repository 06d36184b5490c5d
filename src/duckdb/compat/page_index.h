#pragma once

#include "common/bitmap.h"
#include "duckdb/compat/headers.h"

namespace lakedex::duck {

// For DuckDB 2, which itself uses a file's page index only to judge filters, and not for row positions. Makes a row
// group that is about to be read fetch only the pages that hold `positions`, in place of the reads that are planned.
// Returns the bytes that this saves. With 0, nothing has changed.
uint64_t KeepPagesOf(const Bitmap& positions, const duckdb_parquet::RowGroup& group, db::ParquetReaderScanState& state);

}  // namespace lakedex::duck
