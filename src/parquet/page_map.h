#pragma once

#include <span>

#include "parquet/schema.h"
#include "storage/file_ranges.h"

namespace lakedex::parquet {

// Where a column chunk has its rows.
struct ChunkMap {
  // Whole pages that hold whole rows: mostly one page. Each starts where the one before it ends.
  struct Stretch {
    // In the file, and in the row group.
    uint64_t end = 0;
    uint64_t end_row = 0;

    bool operator==(const Stretch&) const = default;
  };

  uint64_t start = 0;
  uint64_t plain_bytes = 0;
  Codec codec = Codec::kNone;
  // If set, it is one stretch only because nobody has looked for its pages.
  bool needs_walk = false;
  // Of the dictionary page before the first stretch. 0 if there is none, or if it lies within the only stretch.
  uint64_t dictionary_bytes = 0;
  // The later ones are not expected to use it.
  uint64_t dictionary_stretches = 0;
  // At least one.
  std::vector<Stretch> stretches;

  uint64_t end() const { return stretches.back().end; }
  uint64_t rows() const { return stretches.back().end_row; }
  ByteRange dictionary() const { return {start, dictionary_bytes}; }
  size_t StretchOf(uint64_t row) const;
  uint64_t FirstRowOf(size_t stretch) const { return stretch == 0 ? 0 : stretches[stretch - 1].end_row; }
  ByteRange RangeOf(size_t stretch) const;
  // About what so many of its bytes unpack to.
  uint64_t PlainBytesOf(uint64_t stored) const;

  // `previous_end` is that of the chunk that was encoded before it, or 0.
  void Encode(uint64_t previous_end, std::string& out) const;
  static ChunkMap Decode(ByteReader& in, uint64_t previous_end, uint64_t rows);
  size_t MemoryBytes() const { return sizeof(ChunkMap) + (stretches.size() * sizeof(Stretch)); }
};

// All that is needed to find and decode a file's rows without its footer.
struct PageMap {
  std::shared_ptr<const FileSchema> schema;
  // Of the row groups that have any.
  std::vector<uint64_t> group_rows;
  // Row group after row group, one for each primitive column.
  std::vector<ChunkMap> chunks;

  size_t MemoryBytes() const;
};

// Smaller pages are joined, which keeps a map far below a hundredth of its file.
constexpr uint64_t kLeastStretchBytes = 4 << 10;

}  // namespace lakedex::parquet
