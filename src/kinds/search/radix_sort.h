#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <vector>

namespace lakedex::search {

// A stable sort by the lowest `bits` bits of `key(item)`, whose other bits are the same for all items.
template <typename T, typename Key>
void RadixSort(std::vector<T>& items, std::vector<T>& spare, int bits, const Key& key) {
  constexpr int kMostDigitBits = 10;
  if (items.size() < 256) return static_cast<void>(std::ranges::stable_sort(items, {}, key));
  spare.resize(items.size());
  const int passes = (bits + kMostDigitBits - 1) / kMostDigitBits;
  for (int pass = 0; pass < passes; ++pass) {
    const int shift = bits * pass / passes;
    const uint64_t mask = (uint64_t{1} << ((bits * (pass + 1) / passes) - shift)) - 1;
    std::array<size_t, 1 << kMostDigitBits> starts{};
    for (const T& item : items) ++starts[(key(item) >> shift) & mask];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), size_t{0});
    for (const T& item : items) spare[starts[(key(item) >> shift) & mask]++] = item;
    items.swap(spare);
  }
}

}  // namespace lakedex::search
