#include "parquet/page_map.h"

#include <algorithm>

namespace lakedex::parquet {
namespace {

// Beside the codec.
constexpr uint8_t kCodecBits = 0x0f;
constexpr uint8_t kNeedsWalk = 0x10;
constexpr uint8_t kHasDictionary = 0x20;
constexpr uint8_t kHasManyStretches = 0x40;

uint64_t Bounded(uint64_t number) {
  if (number >> 48 != 0) Fail(ErrorKind::kCorrupt, "it has a size that no file has");
  return number;
}

}  // namespace

size_t ChunkMap::StretchOf(uint64_t row) const {
  return std::ranges::upper_bound(stretches, row, {}, &Stretch::end_row) - stretches.begin();
}

ByteRange ChunkMap::RangeOf(size_t stretch) const {
  const uint64_t offset = stretch == 0 ? start + dictionary_bytes : stretches[stretch - 1].end;
  return {offset, stretches[stretch].end - offset};
}

uint64_t ChunkMap::PlainBytesOf(uint64_t stored) const {
  const double share = static_cast<double>(stored) / static_cast<double>(std::max<uint64_t>(1, end() - start));
  return std::max(stored, static_cast<uint64_t>(share * static_cast<double>(plain_bytes)));
}

void ChunkMap::Encode(uint64_t previous_end, std::string& out) const {
  PutZigzag(out, static_cast<int64_t>(start - previous_end));
  PutFixed<uint8_t>(out, static_cast<uint8_t>(codec) | (needs_walk ? kNeedsWalk : 0) |
                             (dictionary_bytes > 0 ? kHasDictionary : 0) |
                             (stretches.size() > 1 ? kHasManyStretches : 0));
  PutVarint(out, plain_bytes);
  if (dictionary_bytes > 0) {
    PutVarint(out, dictionary_bytes);
    PutVarint(out, dictionary_stretches);
  }
  if (stretches.size() > 1) PutVarint(out, stretches.size());
  for (size_t i = 0; i < stretches.size(); ++i) {
    PutVarint(out, RangeOf(i).size);
    if (i + 1 < stretches.size()) PutVarint(out, stretches[i].end_row - FirstRowOf(i));
  }
}

ChunkMap ChunkMap::Decode(ByteReader& in, uint64_t previous_end, uint64_t rows) {
  ChunkMap chunk{.start = Bounded(previous_end + static_cast<uint64_t>(in.Zigzag()))};
  const auto flags = in.Fixed<uint8_t>();
  chunk.codec = static_cast<Codec>(flags & kCodecBits);
  chunk.needs_walk = (flags & kNeedsWalk) != 0;
  chunk.plain_bytes = Bounded(in.Varint());
  if ((flags & kHasDictionary) != 0) {
    chunk.dictionary_bytes = Bounded(in.Varint());
    chunk.dictionary_stretches = in.Varint();
  }
  chunk.stretches.resize((flags & kHasManyStretches) != 0 ? std::max<size_t>(1, in.Length()) : 1);
  Stretch last{chunk.start + chunk.dictionary_bytes, 0};
  for (Stretch& stretch : chunk.stretches) {
    stretch.end = Bounded(last.end + Bounded(in.Varint()));
    stretch.end_row = &stretch == &chunk.stretches.back() ? rows : Bounded(last.end_row + Bounded(in.Varint()));
    if (stretch.end_row <= last.end_row) Fail(ErrorKind::kCorrupt, "its pages do not fit their row group");
    last = stretch;
  }
  return chunk;
}

size_t PageMap::MemoryBytes() const {
  size_t bytes = group_rows.size() * sizeof(uint64_t);
  for (const ChunkMap& chunk : chunks) bytes += chunk.MemoryBytes();
  return bytes;
}

}  // namespace lakedex::parquet
