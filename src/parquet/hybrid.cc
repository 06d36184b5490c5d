#include "parquet/hybrid.h"

#include <algorithm>
#include <array>

namespace lakedex::parquet {
namespace {

constexpr uint32_t kLaneBits = 56;

// By width: a word with the lowest bit of each value set.
constexpr auto kLowestBits = [] {
  std::array<uint64_t, 9> words{};
  for (uint32_t width = 1; width < words.size(); ++width) {
    for (uint32_t lane = 0; lane < kLaneBits / width; ++lane) words[width] |= uint64_t{1} << (lane * width);
  }
  return words;
}();

}  // namespace

HybridReader::HybridReader(std::string_view bytes, uint32_t width) : in_(bytes), width_(width) {
  if (width > 32) Fail(ErrorKind::kCorrupt, "a bit width is over 32");
}

void HybridReader::StartRun() {
  const uint64_t header = in_.Varint();
  if (header > UINT32_MAX) Fail(ErrorKind::kCorrupt, "a run of values is too long");
  left_ = header >> 1;
  is_packed_ = (header & 1) != 0;
  if (!is_packed_) {
    repeated_ = 0;
    in_.Take((width_ + 7) / 8).copy(reinterpret_cast<char*>(&repeated_), sizeof(repeated_));
    return;
  }
  packed_ = in_.rest();
  bit_ = 0;
  // Some writers leave out the padding of the last run.
  const uint64_t bytes = in_.Take(std::min<uint64_t>(left_ * width_, packed_.size())).size();
  left_ = bytes == left_ * width_ ? left_ * 8 : bytes * 8 / width_;
}

void HybridReader::Skip(uint64_t count) {
  while (count > left_) {
    count -= left_;
    StartRun();
  }
  left_ -= count;
  bit_ += count * width_;
}

uint64_t HybridReader::Pass(uint64_t most, uint8_t level, uint64_t& allowed) {
  uint64_t passed = 0;
  while (passed < most) {
    while (left_ == 0) StartRun();
    const uint64_t count = std::min(left_, most - passed);
    uint64_t step = count;
    if (is_packed_) {
      step = PassPacked(count, level, allowed);
    } else if (repeated_ == level) {
      step = std::min(count, allowed);
      allowed -= step;
    }
    left_ -= step;
    passed += step;
    if (step < count) break;
  }
  return passed;
}

// Compares all the levels in a word at once.
uint64_t HybridReader::PassPacked(uint64_t most, uint8_t level, uint64_t& allowed) {
  const uint64_t lowest = kLowestBits.at(width_);
  const uint64_t highest = lowest << (width_ - 1);
  const uint64_t lower = highest - lowest;
  const uint32_t lanes = kLaneBits / width_;
  for (uint64_t passed = 0; passed < most; passed += lanes) {
    const uint64_t bits = std::min<uint64_t>(lanes, most - passed) * width_;
    const uint64_t differences = BitsAt(bit_) ^ (lowest * level);
    uint64_t equal = ~(((differences & lower) + lower) | differences) & highest & ((uint64_t{1} << bits) - 1);
    if (const auto count = static_cast<uint64_t>(std::popcount(equal)); count <= allowed) {
      allowed -= count;
      bit_ += bits;
      continue;
    }
    for (; allowed > 0; --allowed) equal &= equal - 1;
    const uint64_t before = std::countr_zero(equal) / width_;
    bit_ += before * width_;
    return passed + before;
  }
  return most;
}

}  // namespace lakedex::parquet
