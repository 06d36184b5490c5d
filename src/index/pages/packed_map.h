#pragma once

#include "parquet/page_map.h"
#include "table/io.h"

namespace lakedex {

// One data file's page map as it is stored: in parts, so that a lookup reads only those with its row groups and
// columns.
struct PackedMap {
  struct Part {
    uint64_t chunks = 0;
    std::string bytes;
  };

  // The FileKey of the data file.
  uint64_t key = 0;
  // Whether one of its chunks does.
  bool needs_walk = false;
  std::shared_ptr<const parquet::FileSchema> schema;
  std::vector<uint64_t> group_rows;
  std::vector<Part> parts;

  static PackedMap Of(const parquet::PageMap& map, uint64_t key);
  // These fail with kCorrupt.
  parquet::PageMap Unpack() const;
  // `first` counts the chunks of the earlier parts.
  static std::vector<parquet::ChunkMap> UnpackPart(std::string_view bytes, uint64_t first, uint64_t chunks,
                                                   std::span<const uint64_t> group_rows, size_t columns);

  // For a message between processes.
  void Encode(std::string& out) const;
  static PackedMap Decode(Cache& cache, ByteReader& in);
};

// Whether it is a Parquet file of its own.
bool HasPages(const DataFile& file);
// A smaller one takes a single read, footer and all.
bool IsWorthMapping(const DataFile& file);

// Nothing for a file that lakedex cannot map, or whose map is not to be stored. Where a remote file has no page index,
// finding the pages takes a read of all of it, and is done only with `walks_remote`.
std::vector<std::optional<PackedMap>> MapFiles(const Io& io, std::span<const DataFile> files, bool walks_remote);

}  // namespace lakedex
