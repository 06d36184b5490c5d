#pragma once

#include <span>
#include <string>
#include <vector>

#include "index/runs/layout.h"

namespace lakedex {

// At most. A point lookup reads and decodes one block, and the directories must stay small beside the entries.
constexpr size_t kBlockRows = 1024;

using Key = std::span<const Scalar>;

// The first and the last key of each of a sequence of blocks or leaves. In a spatial order they are instead the least
// and the greatest value of each key column.
class KeyBounds {
 public:
  KeyBounds() = default;
  explicit KeyBounds(size_t key_count) : key_count_(key_count) {}

  size_t size() const { return values_.size() / (2 * key_count_); }
  Key First(size_t i) const { return Key(values_).subspan(2 * i * key_count_, key_count_); }
  Key Last(size_t i) const { return Key(values_).subspan(((2 * i) + 1) * key_count_, key_count_); }

  void Add(Key first, Key last);
  // Adds one pair that bounds all of `parts`.
  void AddAround(const KeyBounds& parts, bool is_spatial);
  void Encode(std::string& out) const;
  static KeyBounds Decode(ByteReader& in, size_t key_count);
  size_t MemoryBytes() const;

 private:
  size_t key_count_ = 1;
  std::vector<Scalar> values_;
};

// One primitive column of one block: a Parquet column chunk with a single page.
struct PageInfo {
  uint64_t offset = 0;
  uint32_t header_size = 0;
  uint32_t stored_size = 0;
  uint32_t plain_size = 0;
  uint32_t slots = 0;
  // Of the stored body.
  uint32_t crc = 0;

  uint64_t body_offset() const { return offset + header_size; }
  uint64_t end() const { return body_offset() + stored_size; }
};

// All that a reader needs to know of a leaf, so that it never parses the Parquet footer. A block is a row group.
struct LeafDirectory {
  KeyBounds bounds;
  size_t primitive_count = 0;
  // Block by block, in the order of the file.
  std::vector<PageInfo> pages;

  size_t block_count() const { return bounds.size(); }
  std::span<const PageInfo> PagesOf(size_t block) const {
    return std::span(pages).subspan(block * primitive_count, primitive_count);
  }
  uint32_t RowsOf(size_t block) const { return PagesOf(block).front().slots; }

  // With these blocks alone, numbered anew. It serves to read them, but cannot be stored.
  LeafDirectory Only(std::span<const size_t> blocks) const;
  std::string Encode() const;
  static LeafDirectory Decode(std::string_view bytes, const Layout& layout);
  size_t MemoryBytes() const { return bounds.MemoryBytes() + (pages.size() * sizeof(PageInfo)); }
};

}  // namespace lakedex
