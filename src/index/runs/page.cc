#include "index/runs/page.h"

#include <algorithm>
#include <bit>

#include "common/compression.h"
#include "parquet/encodings.h"

namespace lakedex {
namespace {

constexpr size_t kFixedBytes = 16;

size_t CountPresent(const PrimitiveColumn& primitive, const PrimitiveData& data) {
  const std::vector<uint8_t>& levels = data.definitions;
  if (primitive.max_definition != 1) return std::ranges::count(levels, primitive.max_definition);
  // Eight levels at a time: the product adds up a word's bytes in its highest.
  constexpr uint64_t kOnes = 0x0101010101010101;
  size_t count = 0;
  size_t slot = 0;
  for (; slot + 8 <= levels.size(); slot += 8) {
    count += ((LoadFixed<uint64_t>(reinterpret_cast<const char*>(&levels[slot])) & kOnes) * kOnes) >> 56;
  }
  for (; slot < levels.size(); ++slot) count += levels[slot] & 1;
  return count;
}

// `values` without the null slots: itself if there are none, else a copy in `scratch`.
template <typename T>
std::span<const T> Present(const PrimitiveColumn& primitive, const PrimitiveData& data, const std::vector<T>& values,
                           std::vector<T>& scratch) {
  if (CountPresent(primitive, data) == values.size()) return values;
  scratch.clear();
  for (size_t slot = 0; slot < values.size(); ++slot) {
    if (data.definitions[slot] == primitive.max_definition) scratch.push_back(values[slot]);
  }
  return scratch;
}

// Moves the first `present` values to their slots.
template <typename T>
void Spread(const PrimitiveColumn& primitive, const PrimitiveData& data, size_t present, std::vector<T>& values) {
  const uint8_t* levels = data.definitions.data();
  const uint8_t present_level = primitive.max_definition;
  T* slots = values.data();
  for (size_t slot = values.size(); slot > present;) {
    --slot;
    // Without a branch, which NULLs at random would mislead.
    const bool is_present = levels[slot] == present_level;
    present -= is_present ? 1 : 0;
    slots[slot] = std::bit_cast<T>(std::bit_cast<uint64_t>(slots[present]) & (0 - static_cast<uint64_t>(is_present)));
  }
}

void EncodeIntegers(const PrimitiveColumn& primitive, const PrimitiveData& data, std::string& out) {
  std::vector<int64_t> scratch;
  const std::span<const int64_t> values = Present(primitive, data, data.integers, scratch);
  if (primitive.physical != Physical::kBoolean)
    return parquet::EncodeDeltas(values, primitive.physical == Physical::kInt32, out);
  for (size_t i = 0; i < values.size(); ++i) {
    if (i % 8 == 0) out.push_back(0);
    out.back() = static_cast<char>(out.back() | (values[i] << (i % 8)));
  }
}

void DecodeIntegers(const PrimitiveColumn& primitive, ByteReader& in, std::span<int64_t> values) {
  if (primitive.physical != Physical::kBoolean)
    return parquet::DecodeDeltas(in, primitive.physical == Physical::kInt32, values);
  const std::string_view bits = in.Take((values.size() + 7) / 8);
  for (size_t i = 0; i < values.size(); ++i) values[i] = (bits[i / 8] >> (i % 8)) & 1;
}

void EncodeReals(const PrimitiveColumn& primitive, const PrimitiveData& data, std::string& out) {
  std::vector<double> scratch;
  const std::span<const double> values = Present(primitive, data, data.reals, scratch);
  if (primitive.physical == Physical::kDouble) {
    out.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
  } else {
    for (const double value : values) PutFixed(out, static_cast<float>(value));
  }
}

void DecodeReals(const PrimitiveColumn& primitive, ByteReader& in, std::span<double> values) {
  if (primitive.physical == Physical::kDouble) {
    std::memcpy(values.data(), in.Take(values.size_bytes()).data(), values.size_bytes());
  } else {
    for (double& value : values) value = in.Fixed<float>();
  }
}

void EncodeBytes(const PrimitiveColumn& primitive, const PrimitiveData& data, std::string& out) {
  if (primitive.physical == Physical::kBytes) {
    std::vector<int64_t> lengths(data.size());
    for (size_t slot = 0; slot < lengths.size(); ++slot) lengths[slot] = data.offsets[slot + 1] - data.offsets[slot];
    std::vector<int64_t> scratch;
    parquet::EncodeDeltas(Present(primitive, data, lengths, scratch), true, out);
  }
  out += data.bytes;
}

// The values stay where they are in `out.bytes`, which `in` reads.
void DecodeBytes(const PrimitiveColumn& primitive, ByteReader& in, size_t present, PrimitiveData& out) {
  std::vector<int64_t>& lengths = out.integers;
  lengths.resize(out.size());
  if (primitive.physical == Physical::kBytes) {
    parquet::DecodeDeltas(in, true, std::span(lengths).first(present));
  } else {
    std::ranges::fill(lengths, kFixedBytes);
  }
  Spread(primitive, out, present, lengths);
  out.offsets.resize(out.size() + 1);
  uint64_t offset = out.bytes.size() - in.rest().size();
  uint32_t* next = out.offsets.data();
  for (const int64_t length : lengths) {
    *next++ = static_cast<uint32_t>(offset);
    offset += static_cast<uint32_t>(length);
  }
  if (offset != out.bytes.size()) Fail(ErrorKind::kCorrupt, "a page's lengths do not fit its bytes");
  *next = static_cast<uint32_t>(offset);
  out.bytes.append(PrimitiveData::kPadding, '\0');
}

}  // namespace

Encoding EncodingOf(const PrimitiveColumn& primitive) {
  if (primitive.physical == Physical::kBytes) return Encoding::kDeltaLengths;
  return primitive.holds_integers() && primitive.physical != Physical::kBoolean ? Encoding::kDeltas : Encoding::kPlain;
}

void EncodePage(const PrimitiveColumn& primitive, const PrimitiveData& data, std::string& out) {
  out.clear();
  if (primitive.max_repetition > 0) parquet::EncodeLevels(data.repetitions, primitive.max_repetition, out);
  if (primitive.max_definition > 0) parquet::EncodeLevels(data.definitions, primitive.max_definition, out);
  if (primitive.holds_integers()) {
    EncodeIntegers(primitive, data, out);
  } else if (primitive.holds_reals()) {
    EncodeReals(primitive, data, out);
  } else {
    EncodeBytes(primitive, data, out);
  }
}

std::string_view StoredBody(const PrimitiveColumn& primitive, const std::string& page, std::string& compressed) {
  // Packed integers have little left for LZ4, and a gain under an eighth is not worth the time to decompress.
  if (primitive.holds_integers()) return page;
  Lz4Compress(page, compressed);
  return compressed.size() < page.size() - (page.size() / 8) ? compressed : page;
}

void DecodePage(const PrimitiveColumn& primitive, std::string_view body, size_t plain_size, size_t slots,
                PrimitiveData& out) {
  const bool holds_bytes = !primitive.holds_integers() && !primitive.holds_reals();
  if (body.size() < plain_size) {
    Lz4Decompress(body, plain_size, out.bytes);
    body = out.bytes;
  } else if (holds_bytes) {
    body = out.bytes.assign(body);
  }
  ByteReader in(body);
  out.repetitions.resize(primitive.max_repetition > 0 ? slots : 0);
  out.definitions.assign(slots, 0);
  if (primitive.max_repetition > 0) parquet::DecodeLevels(in, primitive.max_repetition, out.repetitions);
  if (primitive.max_definition > 0) parquet::DecodeLevels(in, primitive.max_definition, out.definitions);
  const size_t present = CountPresent(primitive, out);
  out.has_nulls = present < slots;
  if (primitive.holds_integers()) {
    out.integers.resize(slots);
    DecodeIntegers(primitive, in, std::span(out.integers).first(present));
    Spread(primitive, out, present, out.integers);
  } else if (primitive.holds_reals()) {
    out.reals.resize(slots);
    DecodeReals(primitive, in, std::span(out.reals).first(present));
    Spread(primitive, out, present, out.reals);
  } else {
    DecodeBytes(primitive, in, present, out);
  }
  if (!holds_bytes && !in.done()) Fail(ErrorKind::kCorrupt, "a page goes on after its values");
}

}  // namespace lakedex
