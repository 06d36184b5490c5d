#pragma once

#include <bit>

#include "common/bytes.h"

namespace lakedex::search {

// A code for numbers below 2^48: a number in unary, then some bits. Rice's suits evenly scattered gaps, and the
// exponential one of Golomb suits gaps in bursts.
struct BitCode {
  static constexpr int kMostBits = 48;

  int low_bits = 0;
  bool is_exponential = false;

  uint64_t BitsOf(uint64_t number) const {
    const uint64_t high = number >> low_bits;
    return low_bits + 1 + (is_exponential ? 2 * (std::bit_width(high + 1) - 1) : high);
  }
};

// The lowest bit comes first.
class BitWriter {
 public:
  // `value` has at most `bits` bits, and these are at most 56.
  void Put(uint64_t value, int bits) {
    pending_ |= value << pending_bits_;
    pending_bits_ += bits;
    if (size_ + sizeof(pending_) > bytes_.size()) bytes_.resize((2 * size_) + 64);
    std::memcpy(&bytes_[size_], &pending_, sizeof(pending_));
    size_ += pending_bits_ / 8;
    pending_ >>= pending_bits_ / 8 * 8;
    pending_bits_ %= 8;
  }

  void Put(uint64_t number, BitCode code) {
    const uint64_t high = number >> code.low_bits;
    uint64_t zeros = code.is_exponential ? std::bit_width(high + 1) - 1 : high;
    const int bits = code.low_bits + (code.is_exponential ? static_cast<int>(zeros) : 0);
    for (; zeros > BitCode::kMostBits; zeros -= BitCode::kMostBits) Put(0, BitCode::kMostBits);
    Put(uint64_t{1} << zeros, static_cast<int>(zeros) + 1);
    Put((number + (uint64_t{1} << code.low_bits)) & ((uint64_t{1} << bits) - 1), bits);
  }

  std::string_view bytes() const { return {bytes_.data(), size_ + (pending_bits_ > 0 ? 1 : 0)}; }
  void Clear() { size_ = pending_ = pending_bits_ = 0; }

 private:
  std::string bytes_;
  size_t size_ = 0;
  uint64_t pending_ = 0;
  int pending_bits_ = 0;
};

// Reading past the end is an error, never a crash.
class BitReader {
 public:
  explicit BitReader(std::string_view bytes) : bytes_(bytes) {}

  uint64_t bits_left() const { return (bytes_.size() * 8) - at_; }

  // At most 56 bits.
  uint64_t Take(int bits) {
    const uint64_t value = Peek() & ((uint64_t{1} << bits) - 1);
    Skip(bits);
    return value;
  }

  uint64_t Take(BitCode code) {
    uint64_t zeros = 0;
    uint64_t next = Peek();
    for (; next == 0; next = Peek(), zeros += BitCode::kMostBits) Skip(BitCode::kMostBits);
    Skip(std::countr_zero(next) + 1);
    zeros += std::countr_zero(next);
    const uint64_t length = code.low_bits + (code.is_exponential ? zeros : std::bit_width(zeros));
    if (length > BitCode::kMostBits + 1) Fail(ErrorKind::kCorrupt, "a number is too long");
    if (!code.is_exponential) return (zeros << code.low_bits) | Take(code.low_bits);
    return ((uint64_t{1} << length) | Take(static_cast<int>(length))) - (uint64_t{1} << code.low_bits);
  }

 private:
  // The next 57 bits at least, with zeros after the end.
  uint64_t Peek() const {
    uint64_t word = 0;
    if (const size_t left = bytes_.size() - (at_ / 8); left >= sizeof(word)) {
      word = LoadFixed<uint64_t>(bytes_.data() + (at_ / 8));
    } else if (left > 0) {
      std::memcpy(&word, bytes_.data() + (at_ / 8), left);
    }
    return word >> (at_ % 8);
  }

  void Skip(uint64_t bits) {
    if (bits > bits_left()) Fail(ErrorKind::kCorrupt, "it ends too early");
    at_ += bits;
  }

  std::string_view bytes_;
  uint64_t at_ = 0;
};

}  // namespace lakedex::search
