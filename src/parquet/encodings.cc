#include "parquet/encodings.h"

#include <algorithm>
#include <array>
#include <utility>

namespace lakedex::parquet {
namespace {

constexpr size_t kMiniblockValues = 32;
constexpr size_t kMiniblocks = 4;
constexpr size_t kBlockValues = kMiniblockValues * kMiniblocks;
// Room for a miniblock of the greatest width, and for a whole word that starts in its last byte.
using MiniblockBytes = std::array<char, (kMiniblockValues + 2) * sizeof(uint64_t)>;

void PackMiniblock(const uint64_t* values, int width, std::string& out) {
  MiniblockBytes packed;
  char* next = packed.data();
  uint64_t word = 0;
  int used = 0;
  for (size_t i = 0; i < kMiniblockValues; ++i) {
    word |= values[i] << used;
    used += width;
    if (used < 64) continue;
    std::memcpy(next, &word, sizeof(word));
    next += sizeof(word);
    used -= 64;
    word = used == 0 ? 0 : values[i] >> (width - used);
  }
  std::memcpy(next, &word, sizeof(word));
  out.append(packed.data(), width * kMiniblockValues / 8);
}

uint64_t UnpackWide(const char* packed, size_t bit) {
  const auto low = LoadFixed<uint64_t>(packed + (bit / 8));
  const auto high = static_cast<uint64_t>(static_cast<uint8_t>(packed[(bit / 8) + 8]));
  return bit % 8 == 0 ? low : (low >> (bit % 8)) | (high << (64 - (bit % 8)));
}

// Adds the differences of a whole miniblock to `sum`, stores each result, and returns the last. With the width as a
// constant, and eight values in a whole number of bytes, every shift is a constant.
template <size_t kWidth>
uint64_t AddUp(const char* packed, uint64_t min_delta, uint64_t sum, int64_t* out) {
  constexpr size_t kWidestInOneLoad = 56;
  constexpr uint64_t kMask = kWidth == 64 ? ~uint64_t{0} : (uint64_t{1} << (kWidth % 64)) - 1;
  for (size_t eight = 0; eight < kMiniblockValues / 8; ++eight, packed += kWidth) {
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; ++i) {
      const size_t bit = i * kWidth;
      const uint64_t word =
          kWidth <= kWidestInOneLoad ? LoadFixed<uint64_t>(packed + (bit / 8)) >> (bit % 8) : UnpackWide(packed, bit);
      sum += min_delta + (word & kMask);
      *out++ = static_cast<int64_t>(sum);
    }
  }
  return sum;
}

constexpr auto kBitsAsBytes = [] {
  std::array<uint64_t, 256> table{};
  for (uint64_t bits = 0; bits < table.size(); ++bits) {
    for (size_t i = 0; i < 8; ++i) table[bits] |= ((bits >> i) & 1) << (8 * i);
  }
  return table;
}();

constexpr auto kAddUpByWidth = []<size_t... kWidths>(std::index_sequence<kWidths...>) {
  return std::array{&AddUp<kWidths>...};
}(std::make_index_sequence<65>());

void DecodeMiniblock(ByteReader& in, size_t width, uint64_t min_delta, uint64_t& value, std::span<int64_t> out) {
  if (width > 64) Fail(ErrorKind::kCorrupt, "a bit width is over 64");
  const std::string_view bytes = in.Take(width * kMiniblockValues / 8);
  if (out.size() == kMiniblockValues && in.rest().size() >= 2 * sizeof(uint64_t)) {
    value = kAddUpByWidth[width](bytes.data(), min_delta, value, out.data());
    return;
  }
  MiniblockBytes padded{};
  std::array<int64_t, kMiniblockValues> values{};
  bytes.copy(padded.data(), bytes.size());
  value = kAddUpByWidth[width](padded.data(), min_delta, value, values.data());
  std::copy_n(values.begin(), out.size(), out.begin());
}

uint8_t CheckedLevel(uint8_t level, uint8_t max_level) {
  if (level > max_level) Fail(ErrorKind::kCorrupt, "a level is too high");
  return level;
}

}  // namespace

void EncodeDeltas(std::span<const int64_t> values, bool narrow, std::string& out) {
  PutVarint(out, kBlockValues);
  PutVarint(out, kMiniblocks);
  PutVarint(out, values.size());
  PutZigzag(out, values.empty() ? 0 : values.front());
  for (size_t first = 1; first < values.size(); first += kBlockValues) {
    const size_t count = std::min(kBlockValues, values.size() - first);
    std::array<uint64_t, kBlockValues> deltas{};
    int64_t min_delta = INT64_MAX;
    for (size_t i = 0; i < count; ++i) {
      const uint64_t wide = static_cast<uint64_t>(values[first + i]) - static_cast<uint64_t>(values[first + i - 1]);
      const int64_t delta = narrow ? static_cast<int32_t>(wide) : static_cast<int64_t>(wide);
      min_delta = std::min(min_delta, delta);
      deltas[i] = delta;
    }
    std::array<uint64_t, kMiniblocks> used_bits{};
    for (size_t i = 0; i < count; ++i) {
      deltas[i] -= min_delta;
      used_bits[i / kMiniblockValues] |= deltas[i];
    }
    PutZigzag(out, min_delta);
    for (const uint64_t bits : used_bits) out.push_back(static_cast<char>(std::bit_width(bits)));
    for (size_t i = 0; i < count; i += kMiniblockValues) {
      PackMiniblock(&deltas[i], static_cast<int>(std::bit_width(used_bits[i / kMiniblockValues])), out);
    }
  }
}

void DecodeDeltas(ByteReader& in, bool narrow, std::span<int64_t> out) {
  ByteReader header = in;
  if (header.Varint() != kBlockValues || header.Varint() != kMiniblocks || header.Varint() != out.size()) {
    Fail(ErrorKind::kCorrupt, "a page's header does not fit its values");
  }
  DecodeFirstDeltas(in, narrow, out);
}

void DecodeFirstDeltas(ByteReader& in, bool narrow, std::span<int64_t> out) {
  const uint64_t block_values = in.Varint();
  const uint64_t miniblocks = in.Varint();
  const uint64_t count = in.Varint();
  const uint64_t each = miniblocks == 0 ? 0 : block_values / miniblocks;
  if (each == 0 || each % kMiniblockValues != 0 || block_values > UINT32_MAX || count > UINT32_MAX ||
      count < out.size()) {
    Fail(ErrorKind::kCorrupt, "a page's header does not fit its values");
  }
  auto value = static_cast<uint64_t>(in.Zigzag());
  if (!out.empty()) out[0] = static_cast<int64_t>(value);
  for (uint64_t done = 1; done < count;) {
    const auto min_delta = static_cast<uint64_t>(in.Zigzag());
    for (const char stated : in.Take(miniblocks)) {
      if (done >= count) break;
      const auto width = static_cast<uint8_t>(stated);
      const uint64_t end = done + each;
      for (; done < std::min(end, out.size()); done += kMiniblockValues) {
        DecodeMiniblock(in, width, min_delta, value, out.subspan(done, std::min(kMiniblockValues, out.size() - done)));
      }
      in.Take((end - std::exchange(done, end)) * width / 8);
    }
  }
  if (!narrow) return;
  for (int64_t& one : out) one = static_cast<int32_t>(one);
}

void EncodeLevels(std::span<const uint8_t> levels, uint8_t max_level, std::string& out) {
  std::string runs;
  if (std::memcmp(levels.data(), levels.data() + 1, levels.size() - 1) == 0) {
    PutVarint(runs, levels.size() << 1);
    PutFixed(runs, levels.front());
  } else {
    const size_t width = std::bit_width(max_level);
    PutVarint(runs, (((levels.size() + 7) / 8) << 1) | 1);
    for (size_t first = 0; first < levels.size(); first += 8) {
      uint64_t word = 0;
      for (size_t i = 0; i < 8 && first + i < levels.size(); ++i) word |= uint64_t{levels[first + i]} << (i * width);
      runs.append(reinterpret_cast<const char*>(&word), width);
    }
  }
  PutFixed(out, static_cast<uint32_t>(runs.size()));
  out += runs;
}

void DecodeLevels(ByteReader& in, uint8_t max_level, std::span<uint8_t> out) {
  const size_t width = std::bit_width(max_level);
  ByteReader runs(in.Take(in.Fixed<uint32_t>()));
  for (size_t done = 0; done < out.size();) {
    const uint64_t header = runs.Varint();
    if ((header & 1) == 0) {
      const size_t count = std::min<uint64_t>(header >> 1, out.size() - done);
      std::fill_n(&out[done], count, CheckedLevel(runs.Fixed<uint8_t>(), max_level));
      done += count;
      continue;
    }
    uint64_t groups = header >> 1;
    if (width == 1) {
      const std::string_view whole = runs.Take(std::min<uint64_t>(groups, (out.size() - done) / 8));
      for (const char bits : whole) {
        std::memcpy(&out[done], &kBitsAsBytes[static_cast<uint8_t>(bits)], 8);
        done += 8;
      }
      groups -= whole.size();
    }
    for (; groups > 0; --groups) {
      uint64_t word = 0;
      std::memcpy(&word, runs.Take(width).data(), width);
      for (size_t i = 0; i < 8 && done < out.size(); ++i) {
        out[done++] = CheckedLevel((word >> (i * width)) & ((1U << width) - 1), max_level);
      }
    }
  }
}

}  // namespace lakedex::parquet
