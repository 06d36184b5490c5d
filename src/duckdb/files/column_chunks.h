#pragma once

#include "duckdb/compat/api.h"
#include "table/io.h"

namespace lakedex::duck {

// Host::ChunksOf.
std::vector<ColumnChunks> ReadColumnChunks(ClientContext& context, Store& store, const DataFile& file,
                                           const std::vector<Field>& columns);

struct FileStatistics {
  // Null where there are none to trust.
  std::vector<db::unique_ptr<db::BaseStatistics>> columns;

  size_t MemoryBytes() const { return columns.size() * sizeof(db::BaseStatistics); }
};

// Of a Parquet file.
FileStatistics ReadStatistics(ClientContext& context, Store& store, const DataFile& file,
                              const std::vector<Field>& columns);

}  // namespace lakedex::duck
