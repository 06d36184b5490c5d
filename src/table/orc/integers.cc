#include "table/orc/integers.h"

#include <array>

#include "common/bytes.h"

namespace lakedex::orc {
namespace {

using Integers = std::vector<uint64_t>;

constexpr size_t kShortestRun = 3;

unsigned WidthOf(unsigned code) {
  constexpr unsigned kPlainCodes = 24;
  constexpr std::array<unsigned, 8> kWide = {26, 28, 30, 32, 40, 48, 56, 64};
  return code < kPlainCodes ? code + 1 : kWide.at(code - kPlainCodes);
}

// The highest bit comes first, and the last byte is padded.
Integers Unpack(ByteReader& in, size_t count, unsigned width) {
  const std::string_view bytes = in.Take(((count * width) + 7) / 8);
  Integers values(count);
  size_t at = 0;
  for (uint64_t& value : values) {
    for (unsigned left = width; left > 0;) {
      const unsigned unread = 8 - (at % 8);
      const unsigned taken = std::min(left, unread);
      value = (value << taken) | ((static_cast<uint8_t>(bytes[at / 8]) >> (unread - taken)) & ((1U << taken) - 1));
      at += taken;
      left -= taken;
    }
  }
  return values;
}

Integers RunOfVersion1(ByteReader& in) {
  const auto header = in.Fixed<int8_t>();
  Integers values(header < 0 ? -header : header + kShortestRun);
  const auto step = static_cast<uint64_t>(header < 0 ? 0 : in.Fixed<int8_t>());
  for (size_t i = 0; i < values.size(); ++i) values[i] = header < 0 || i == 0 ? in.Varint() : values[i - 1] + step;
  return values;
}

Integers PatchedRun(ByteReader& in, size_t count, unsigned width) {
  const auto third = in.Fixed<uint8_t>();
  const auto fourth = in.Fixed<uint8_t>();
  const unsigned base_width = ((third >> 5) + 1) * 8;
  const unsigned patch_width = WidthOf(third & 31);
  const unsigned entry_width = patch_width + (fourth >> 5) + 1;
  if (entry_width > 64 || width == 64) Fail(ErrorKind::kCorrupt, "a patch is too wide");
  const uint64_t sign = uint64_t{1} << (base_width - 1);
  uint64_t base = Unpack(in, 1, base_width).front();
  if ((base & sign) != 0) base = sign - base;
  Integers values = Unpack(in, count, width);
  unsigned code = 0;
  while (WidthOf(code) < entry_width) ++code;
  size_t at = 0;
  for (const uint64_t entry : Unpack(in, fourth & 31, WidthOf(code))) {
    at += entry >> patch_width;
    if (at >= count) Fail(ErrorKind::kCorrupt, "a patch lies outside its run");
    values[at] |= (entry & ((uint64_t{1} << patch_width) - 1)) << width;
  }
  for (uint64_t& value : values) value += base;
  return values;
}

// Without a width, every step is like the first. Else the first gives the others their sign.
Integers DeltaRun(ByteReader& in, size_t count, unsigned width) {
  Integers values = {in.Varint()};
  const int64_t first = in.Zigzag();
  while (values.size() < (width == 0 ? count : std::min<size_t>(count, 2))) values.push_back(values.back() + first);
  for (const uint64_t step : Unpack(in, count - values.size(), width)) {
    values.push_back(first < 0 ? values.back() - step : values.back() + step);
  }
  return values;
}

Integers RunOfVersion2(ByteReader& in) {
  enum Kind : uint8_t { kRepeat, kDirect, kPatched, kDelta };
  const auto header = in.Fixed<uint8_t>();
  const int kind = header >> 6;
  if (kind == kRepeat) {
    Integers repeated((header & 7) + kShortestRun, Unpack(in, 1, ((header >> 3) + 1) * 8).front());
    return repeated;
  }
  const unsigned code = (header >> 1) & 31;
  const size_t count = (((header & 1) << 8) | in.Fixed<uint8_t>()) + 1;
  if (kind == kDirect) return Unpack(in, count, WidthOf(code));
  return kind == kPatched ? PatchedRun(in, count, WidthOf(code)) : DeltaRun(in, count, code == 0 ? 0 : WidthOf(code));
}

}  // namespace

std::vector<uint64_t> DecodeUnsigned(std::string_view stream, bool is_version_2, size_t count) {
  Integers values;
  for (ByteReader in(stream); values.size() < count;) {
    const Integers run = is_version_2 ? RunOfVersion2(in) : RunOfVersion1(in);
    values.insert(values.end(), run.begin(), run.end());
  }
  values.resize(count);
  return values;
}

}  // namespace lakedex::orc
