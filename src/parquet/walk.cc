#include "parquet/walk.h"

#include "common/limits.h"

namespace lakedex::parquet {

ChunkMap PageWalker::Walk(const ChunkMap& chunk, const Primitive& column) {
  try {
    return WalkPages(chunk, column);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kCorrupt && error.kind() != ErrorKind::kUnsupported) throw;
    ChunkMap whole = chunk;
    whole.needs_walk = false;
    return whole;
  }
}

std::string_view PageWalker::ReadAhead(const ByteRange& range) {
  const uint64_t ahead = reads_through_ ? 4 << 20 : 1 << 10;
  return file_.ReadAtLeast(range, std::min(ahead, end_ - range.offset), scratch_->stored_page);
}

// Statistics can make a header of any length.
PageHeader PageWalker::ReadHeader(uint64_t& offset, uint64_t chunk_end) {
  constexpr uint64_t kUsualBytes = 128;
  const uint64_t most = std::min(chunk_end - offset, kMostFetchBytes);
  for (uint64_t least = kUsualBytes;; least *= 16) {
    const std::string_view bytes = ReadAhead({offset, std::min(least, most)}).substr(0, most);
    try {
      ByteReader in(bytes);
      const PageHeader header = PageHeader::Read(in);
      offset += bytes.size() - in.rest().size();
      return header;
    } catch (const Error&) {
      if (bytes.size() == most) throw;
    }
  }
}

ChunkMap PageWalker::WalkPages(const ChunkMap& chunk, const Primitive& column) {
  constexpr uint64_t kPageWorthASeek = 1 << 20;
  ChunkMap mapped{chunk.start, chunk.plain_bytes, chunk.codec};
  uint64_t stretch_start = chunk.start;
  uint64_t rows = 0;
  for (uint64_t offset = chunk.start; offset < chunk.end();) {
    const uint64_t start = offset;
    const PageHeader header = ReadHeader(offset, chunk.end());
    const ByteRange body{offset, header.stored_size};
    offset = body.end();
    if (offset > chunk.end()) Fail(ErrorKind::kCorrupt, "a page goes past its column");
    if (header.type == PageType::kDictionary && start == chunk.start)
      mapped.dictionary_bytes = (stretch_start = offset) - start;
    if (!header.has_slots()) continue;
    reads_through_ = file_.is_remote() && body.size < kPageWorthASeek;
    uint64_t new_rows = header.slots;
    bool starts_row = true;
    if (column.max_repetition > 0 && rows == 0 && offset == chunk.end()) {
      new_rows = chunk.rows();
    } else if (column.max_repetition > 0) {
      if (body.size > kMostFetchBytes) Fail(ErrorKind::kUnsupported, "a page is too large");
      const DataPage page(header, ReadAhead(body).substr(0, body.size), chunk.codec, column, scratch_->page, 0);
      starts_row = page.repetition().Next() == 0;
      uint64_t left = header.slots;
      page.repetition().Pass(header.slots, 0, left);
      new_rows -= left;
    }
    if (starts_row && rows > 0 && start - stretch_start >= kLeastStretchBytes)
      mapped.stretches.push_back({stretch_start = start, rows});
    if (UsesDictionary(header.encoding)) mapped.dictionary_stretches = mapped.stretches.size() + 1;
    rows += new_rows;
  }
  if (rows != chunk.rows()) Fail(ErrorKind::kCorrupt, "a column has other rows than its row group");
  mapped.stretches.push_back(chunk.stretches.back());
  return mapped;
}

}  // namespace lakedex::parquet
