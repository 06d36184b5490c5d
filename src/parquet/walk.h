#pragma once

#include "parquet/page.h"
#include "parquet/page_map.h"
#include "parquet/scratch.h"

namespace lakedex::parquet {

// Finds the pages of one file's chunks by their headers and, in a repeated column, by their levels.
class PageWalker {
 public:
  // It reads ahead, but not past `end`.
  PageWalker(const FileRanges& file, uint64_t end) : file_(file), end_(end) {}

  // A chunk whose pages make no sense stays one stretch, and is not walked again.
  ChunkMap Walk(const ChunkMap& chunk, const Primitive& column);

 private:
  ChunkMap WalkPages(const ChunkMap& chunk, const Primitive& column);
  // Moves `offset` past it.
  PageHeader ReadHeader(uint64_t& offset, uint64_t chunk_end);
  std::string_view ReadAhead(const ByteRange& range);

  const FileRanges& file_;
  uint64_t end_;
  // Whether a request for each header would take longer than reading what lies between them.
  bool reads_through_ = false;
  Scratch::Lease scratch_ = Scratch::Borrow();
};

}  // namespace lakedex::parquet
