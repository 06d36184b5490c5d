#include "index/runs/directory.h"

#include "parquet/format.h"

namespace lakedex {

void KeyBounds::Add(Key first, Key last) {
  values_.insert(values_.end(), first.begin(), first.end());
  values_.insert(values_.end(), last.begin(), last.end());
}

void KeyBounds::AddAround(const KeyBounds& parts, bool is_spatial) {
  Add(parts.First(0), parts.Last(parts.size() - 1));
  const std::span<Scalar> added = std::span(values_).last(2 * key_count_);
  for (size_t part = 0; is_spatial && part < parts.size(); ++part) {
    for (size_t key = 0; key < key_count_; ++key) {
      added[key] = std::min(added[key], parts.First(part)[key]);
      added[key_count_ + key] = std::max(added[key_count_ + key], parts.Last(part)[key]);
    }
  }
}

void KeyBounds::Encode(std::string& out) const {
  PutVarint(out, size());
  for (const Scalar& value : values_) value.Encode(out);
}

KeyBounds KeyBounds::Decode(ByteReader& in, size_t key_count) {
  KeyBounds bounds(key_count);
  const size_t count = in.Length() * 2 * key_count;
  bounds.values_.reserve(std::min(count, in.rest().size()));
  for (size_t i = 0; i < count; ++i) bounds.values_.push_back(Scalar::Decode(in));
  return bounds;
}

size_t KeyBounds::MemoryBytes() const {
  size_t bytes = values_.capacity() * sizeof(Scalar);
  for (const Scalar& value : values_) bytes += value.is_bytes() ? value.bytes().size() : 0;
  return bytes;
}

LeafDirectory LeafDirectory::Only(std::span<const size_t> blocks) const {
  LeafDirectory some{KeyBounds(bounds.First(0).size()), primitive_count};
  for (const size_t block : blocks) {
    some.bounds.Add(bounds.First(block), bounds.Last(block));
    some.pages.insert(some.pages.end(), PagesOf(block).begin(), PagesOf(block).end());
  }
  return some;
}

std::string LeafDirectory::Encode() const {
  std::string out;
  bounds.Encode(out);
  for (const PageInfo& page : pages) {
    for (const uint32_t number : {page.header_size, page.stored_size, page.plain_size, page.slots}) {
      PutVarint(out, number);
    }
    PutFixed(out, page.crc);
  }
  return out;
}

LeafDirectory LeafDirectory::Decode(std::string_view bytes, const Layout& layout) {
  ByteReader in(bytes);
  LeafDirectory directory{KeyBounds::Decode(in, layout.key_count()), layout.primitives().size()};
  const size_t count = directory.block_count() * directory.primitive_count;
  if (count > in.rest().size()) Fail(ErrorKind::kCorrupt, "a directory ends too early");
  directory.pages.resize(count);
  uint64_t offset = parquet::kMagic.size();
  for (PageInfo& page : directory.pages) {
    page.offset = offset;
    for (uint32_t* number : {&page.header_size, &page.stored_size, &page.plain_size, &page.slots}) {
      *number = static_cast<uint32_t>(in.Varint());
    }
    page.crc = in.Fixed<uint32_t>();
    offset = page.end();
  }
  for (size_t i = 0; i < count; ++i) {
    const uint32_t rows = directory.RowsOf(i / directory.primitive_count);
    const PageInfo& page = directory.pages[i];
    // Each further item of a list takes at least a bit of the levels.
    const bool is_repeated = layout.primitives()[i % directory.primitive_count].max_repetition > 0;
    const uint64_t most_slots = rows + (is_repeated ? uint64_t{page.plain_size} * 8 : 0);
    if (rows == 0 || rows > kBlockRows || page.slots < rows || page.slots > most_slots) {
      Fail(ErrorKind::kCorrupt, "a block's pages do not fit its rows");
    }
    if (page.plain_size < page.stored_size) Fail(ErrorKind::kCorrupt, "a page is smaller than its stored form");
  }
  if (count == 0) Fail(ErrorKind::kCorrupt, "a leaf has no block");
  return directory;
}

}  // namespace lakedex
