#pragma once

#include "parquet/page_map.h"

namespace lakedex::parquet {

// Maps a file of `size` bytes as far as its footer and its page index tell. Fails with kCorrupt or kUnsupported.
PageMap MapFromFooter(Cache& cache, FileRanges& file, uint64_t size);

}  // namespace lakedex::parquet
