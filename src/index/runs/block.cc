#include "index/runs/block.h"

#include <utility>

#include "index/runs/page.h"
#include "storage/path.h"

namespace lakedex {

uint64_t Block::StoredBytes(std::span<const size_t> primitives) const {
  uint64_t total = 0;
  for (const size_t primitive : primitives) total += directory->PagesOf(number)[primitive].stored_size;
  return total;
}

void Block::Load(Store& store, std::span<const size_t> primitives, ReadAhead& ahead) {
  constexpr uint64_t kUnprovenBytes = uint64_t{16} << 20;
  const std::string path = run->LeafPath(leaf);
  // Reading over a gap of this size costs less than a second read.
  const uint64_t largest_gap = IsRemote(path) ? 32 << 10 : 6 << 10;
  const std::span<const PageInfo> pages = directory->PagesOf(number);
  std::vector<size_t> found = std::exchange(offsets, {});
  found.assign(pages.size(), std::string::npos);
  ReadingOwn(path, [&] {
    size_t used = 0;
    for (size_t first = 0, end = 1; first < primitives.size(); first = end++) {
      while (end < primitives.size() && pages[primitives[end]].offset - pages[primitives[end - 1]].end() <= largest_gap)
        ++end;
      const uint64_t start = pages[primitives[first]].body_offset();
      const uint64_t size = pages[primitives[end - 1]].end() - start;
      // The file must prove a large size before memory is taken for it.
      if (char last = 0; size > kUnprovenBytes) ahead.Read(store, path, start + size - 1, {&last, 1});
      if (bytes.size() < used + size) bytes.resize(used + size);
      ahead.Read(store, path, start, std::span(bytes).subspan(used, size));
      for (const size_t primitive : primitives.subspan(first, end - first)) {
        found[primitive] = used + (pages[primitive].body_offset() - start);
        RequireChecksum(std::string_view(bytes).substr(found[primitive], pages[primitive].stored_size),
                        pages[primitive].crc);
      }
      used += size;
    }
  });
  offsets = std::move(found);
}

void Block::Load(Store& store, std::span<const size_t> primitives) {
  ReadAhead ahead;
  Load(store, primitives, ahead);
}

PartOfFile Block::PartWith(std::span<const size_t> primitives) const {
  const std::span<const PageInfo> pages = directory->PagesOf(number);
  const uint64_t start = pages[primitives.front()].body_offset();
  return {run->LeafPath(leaf), start, std::min(pages[primitives.back()].end() - start, 2 * StoredBytes(primitives))};
}

void Block::Become(const Block& other) {
  run = other.run;
  leaf = other.leaf;
  number = other.number;
  if (directory != other.directory) directory = other.directory;
  offsets.clear();
}

void BlockDecoder::Open(const Block& block) {
  block_ = &block;
  decoded_.assign(layout().primitives().size(), 0);
  if (data_.size() < decoded_.size()) data_.resize(decoded_.size());
}

const PrimitiveData& BlockDecoder::Decode(size_t primitive) {
  const PageInfo& page = block_->directory->PagesOf(block_->number)[primitive];
  const std::string_view body = std::string_view(block_->bytes).substr(block_->offsets[primitive], page.stored_size);
  try {
    DecodePage(layout().primitives()[primitive], body, page.plain_size, page.slots, data_[primitive]);
  } catch (const Error& error) {
    Fail(ErrorKind::kIndexDamaged, Quote(block_->run->LeafPath(block_->leaf)), " is damaged: ", error.what(), ".");
  }
  decoded_[primitive] = 1;
  return data_[primitive];
}

uint32_t BlockDecoder::FileAt(size_t row) {
  const auto number = static_cast<uint64_t>(Data(layout().file_primitive()).integers[row]);
  if (number >= block_->run->header().file_count) {
    Fail(ErrorKind::kIndexDamaged, Quote(block_->run->LeafPath(block_->leaf)),
         " is damaged: an entry points to no file.");
  }
  return static_cast<uint32_t>(number);
}

bool ForEachBlock(const Io& io, const Run& run, size_t leaf, const std::vector<size_t>& primitives,
                  const std::function<bool(BlockDecoder& block)>& visit) {
  Block block{&run, leaf, 0, run.Directory(io, leaf)};
  ReadAhead ahead;
  for (; block.number < block.directory->block_count(); ++block.number) ahead.Expect(block, primitives);
  ahead.Fetch(io);
  BlockDecoder decoder;
  for (block.number = 0; block.number < block.directory->block_count(); ++block.number) {
    io.host.CheckInterrupt();
    block.Load(io.store, primitives, ahead);
    decoder.Open(block);
    if (!visit(decoder)) return false;
  }
  return true;
}

}  // namespace lakedex
