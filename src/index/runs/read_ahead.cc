#include "index/runs/read_ahead.h"

#include "common/parallel.h"
#include "index/runs/block.h"
#include "storage/path.h"

namespace lakedex {
namespace {

using LeafChunk = CachedText<struct LeafChunkTag>;

constexpr uint64_t kChunkBytes = uint64_t{512} << 10;

std::string ChunkKey(const std::string& path, uint64_t start) {
  return Concat("chunk ", start, path);
}

}  // namespace

void ReadAhead::Expect(const Block& block, std::span<const size_t> primitives, bool keeps) {
  // A store sends about this much in the time that a request takes to start.
  constexpr uint64_t kLargestGap = uint64_t{512} << 10;
  constexpr uint64_t kLargestRequest = uint64_t{8} << 20;
  if (!IsRemote(block.run->index().folder())) return;
  const std::span<const PageInfo> pages = block.directory->PagesOf(block.number);
  Stretch wanted{block.run->LeafPath(block.leaf), pages[primitives.front()].body_offset(),
                 pages[primitives.back()].end(), keeps ? block.run->header().leaves[block.leaf].file.size : 0};
  Stretch* last = stretches_.empty() ? nullptr : &stretches_.back();
  if (last != nullptr && last->path == wanted.path && wanted.start >= last->end &&
      wanted.start - last->end <= kLargestGap && wanted.end - last->start <= kLargestRequest) {
    last->end = wanted.end;
  } else {
    stretches_.push_back(std::move(wanted));
  }
}

bool ReadAhead::TakeKept(Cache& cache, Stretch& stretch) {
  for (uint64_t at = stretch.start; at < stretch.end; at += kChunkBytes - (at % kChunkBytes)) {
    const auto chunk = cache.Find<LeafChunk>(ChunkKey(stretch.path, at - (at % kChunkBytes)));
    if (!chunk) return false;
    stretch.bytes.append(chunk->text, at % kChunkBytes, stretch.end - at);
  }
  return true;
}

void ReadAhead::FetchAndKeep(const Io& io, Stretch& stretch) {
  stretch.start -= stretch.start % kChunkBytes;
  stretch.end = std::min(stretch.kept_size, (stretch.end + kChunkBytes - 1) / kChunkBytes * kChunkBytes);
  stretch.bytes = io.store.ReadRange(stretch.path, stretch.start, stretch.end - stretch.start);
  for (uint64_t at = 0; at < stretch.bytes.size(); at += kChunkBytes) {
    io.cache.Put<LeafChunk>(ChunkKey(stretch.path, stretch.start + at),
                            std::make_shared<LeafChunk>(LeafChunk{stretch.bytes.substr(at, kChunkBytes)}));
  }
}

void ReadAhead::Fetch(const Io& io) {
  std::vector<Stretch*> missing;
  for (Stretch& one : stretches_) {
    if (one.kept_size == 0 || !TakeKept(io.cache, one)) missing.push_back(&one);
  }
  ParallelFor(kRequestsAtOnce, missing.size(), [&](size_t i) {
    Stretch& one = *missing[i];
    ReadingOwn(one.path, [&] {
      if (one.kept_size > 0) return FetchAndKeep(io, one);
      one.bytes = io.store.ReadRange(one.path, one.start, one.end - one.start);
    });
  });
}

void ReadAhead::Read(Store& store, const std::string& path, uint64_t offset, std::span<char> out) {
  for (const Stretch& one : stretches_) {
    if (offset >= one.start && offset + out.size() <= one.start + one.bytes.size() && one.path == path) {
      one.bytes.copy(out.data(), out.size(), offset - one.start);
      return;
    }
  }
  if (path != open_path_) {
    open_ = store.OpenRanges(path);
    open_path_ = path;
  }
  open_(offset, out);
}

}  // namespace lakedex
