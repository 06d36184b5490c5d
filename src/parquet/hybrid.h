#pragma once

#include "common/bytes.h"

namespace lakedex::parquet {

// Moves through values in the RLE and bit-packing hybrid, and decodes only those that it is asked for.
class HybridReader {
 public:
  HybridReader(std::string_view bytes, uint32_t width);

  uint32_t Next() {
    while (left_ == 0) StartRun();
    --left_;
    if (!is_packed_) return repeated_;
    bit_ += width_;
    return static_cast<uint32_t>(BitsAt(bit_ - width_) & ((uint64_t{1} << width_) - 1));
  }
  void Skip(uint64_t count);
  // For levels. Passes up to `most` of them, but only `allowed` that equal `level`, and counts that down. Returns how
  // many it passed.
  uint64_t Pass(uint64_t most, uint8_t level, uint64_t& allowed);

 private:
  void StartRun();
  uint64_t PassPacked(uint64_t most, uint8_t level, uint64_t& allowed);
  // At least 56 of them, or all that the run has.
  uint64_t BitsAt(uint64_t bit) const {
    uint64_t word = 0;
    if ((bit / 8) + sizeof(word) <= packed_.size()) {
      word = LoadFixed<uint64_t>(packed_.data() + (bit / 8));
    } else {
      packed_.copy(reinterpret_cast<char*>(&word), sizeof(word), bit / 8);
    }
    return word >> (bit % 8);
  }

  ByteReader in_;
  uint32_t width_;
  // Of the current run.
  uint64_t left_ = 0;
  bool is_packed_ = false;
  uint32_t repeated_ = 0;
  // From its start to the end of all runs.
  std::string_view packed_;
  uint64_t bit_ = 0;
};

}  // namespace lakedex::parquet
