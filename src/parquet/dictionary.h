#pragma once

#include <vector>

#include "parquet/page.h"

namespace lakedex::parquet {

// A dictionary page, unpacked whole.
struct Dictionary {
  uint64_t count = 0;
  std::string bytes;
  // For values that have their own length: where each starts, and where the last ends.
  std::vector<uint32_t> starts;

  size_t MemoryBytes() const { return bytes.size() + (starts.size() * sizeof(uint32_t)); }
};

// Gives a dictionary's values in their plain encoding, and unpacks its page only as far as the last that is asked for.
class DictionaryReader {
 public:
  // It has none until it is opened.
  DictionaryReader(const Primitive& column, Unpacker& unpacker) : width_(column.width), unpacker_(unpacker) {}

  bool is_open() const { return count_.has_value(); }
  // Either must outlive the reader.
  void Open(const PageHeader& header, std::string_view stored, Codec codec);
  void Open(const Dictionary& whole);

  // At() then takes the numbers up to `last`.
  void Reach(uint64_t last);
  std::string_view At(uint32_t number) const {
    if (width_ != 0) return {bytes_.data() + (uint64_t{number} * width_), width_};
    return {bytes_.data() + (*starts_)[number], (*starts_)[number + 1] - (*starts_)[number]};
  }
  Dictionary Whole();

 private:
  uint32_t width_;
  Unpacker& unpacker_;
  std::optional<uint64_t> count_;
  bool is_whole_ = false;
  std::string_view bytes_;
  std::vector<uint32_t> own_starts_;
  const std::vector<uint32_t>* starts_ = &own_starts_;
};

}  // namespace lakedex::parquet
