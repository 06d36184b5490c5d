#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "index/runs/layout.h"

namespace lakedex {

// A primitive column's values in one block. There is a slot for each pair of Parquet levels, a null one too, so that
// for a scalar column the slot is the row.
struct PrimitiveData {
  // Empty if the primitive column is not in a list or a map.
  std::vector<uint8_t> repetitions;
  std::vector<uint8_t> definitions;
  // Only one of the three is in use. A decimal of more than 18 digits is 16 bytes, most significant first.
  std::vector<int64_t> integers;
  std::vector<double> reals;
  std::string bytes;
  // Where each slot's bytes start, and where the last end.
  std::vector<uint32_t> offsets = {0};
  // Only decoding sets it. `bytes` then has kPadding more, so that a short value can be loaded as whole words.
  bool has_nulls = true;
  static constexpr size_t kPadding = 16;

  size_t size() const { return definitions.size(); }
  std::string_view BytesAt(size_t slot) const {
    return {bytes.data() + offsets[slot], offsets[slot + 1] - offsets[slot]};
  }

  void AddBytes(std::string_view value) {
    bytes.append(value);
    offsets.push_back(static_cast<uint32_t>(bytes.size()));
  }

  // Adds the slot for a value that is absent from `definition` on.
  void AddNull(const PrimitiveColumn& primitive, uint8_t repetition, uint8_t definition) {
    if (primitive.max_repetition > 0) repetitions.push_back(repetition);
    definitions.push_back(definition);
    if (primitive.holds_integers()) {
      integers.push_back(0);
    } else if (primitive.holds_reals()) {
      reals.push_back(0);
    } else {
      AddBytes({});
    }
  }

  Scalar ScalarAt(const PrimitiveColumn& primitive, size_t slot) const {
    if (definitions[slot] != primitive.max_definition) return {};
    if (primitive.holds_integers()) return Scalar::Integer(integers[slot]);
    if (primitive.holds_reals()) return Scalar::Real(reals[slot]);
    return primitive.is_decimal ? Scalar::Integer(FromBigEndian(BytesAt(slot))) : Scalar::Bytes(BytesAt(slot));
  }

  void Clear() {
    repetitions.clear();
    definitions.clear();
    integers.clear();
    reals.clear();
    bytes.clear();
    offsets.assign(1, 0);
  }
};

}  // namespace lakedex
