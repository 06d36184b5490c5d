#pragma once

#include <bit>
#include <cmath>

#include "common/hash.h"
#include "table/io.h"

namespace lakedex::unseen {

// The hash of a row's keys, one after another. Scalars that compare equal hash alike. It is never stored.
class KeyHash {
 public:
  void AddNull() { Mix(0x6e756c6c6e756c6c); }
  void AddBytes(std::string_view bytes) { Mix(XxHash64(bytes, 0)); }
  void AddReal(double real) { Mix(std::isnan(real) ? 1 : real == 0 ? 0 : std::bit_cast<uint64_t>(real)); }
  void AddInteger(Int128 integer) {
    Mix(static_cast<uint64_t>(integer) + (static_cast<uint64_t>(integer >> 64) * kOdd));
  }
  void Add(const Scalar& value) {
    if (value.is_integer()) return AddInteger(value.integer());
    if (value.is_real()) return AddReal(value.real());
    value.is_bytes() ? AddBytes(value.bytes()) : AddNull();
  }

  uint32_t value() const { return static_cast<uint32_t>(state_ >> 32); }

 private:
  static constexpr uint64_t kOdd = 0xd6e8feb86659fd93;

  void Mix(uint64_t word) {
    state_ = (state_ ^ word ^ (word >> 32)) * kOdd;
    state_ = (state_ ^ (state_ >> 32)) * kOdd;
  }

  uint64_t state_ = kOdd;
};

// An engine's side of making a locator. Thread-safe.
class KeyReader {
 public:
  // Gets the next rows of the file, and returns whether to go on.
  using Sink = std::function<bool(std::span<const KeyHash> rows)>;

  virtual ~KeyReader() = default;

  // The keys are scalars. Returns whether the sink got every row, deleted or not. It throws only if it is interrupted:
  // the query may never need the values that cannot be read.
  virtual bool Read(const DataFile& file, const std::vector<Field>& keys, MissingColumnPolicy on_missing,
                    const Sink& sink) = 0;
};

}  // namespace lakedex::unseen
