#include "kinds/covering/curve.h"

#include <algorithm>

namespace lakedex::covering {

int CurveBits(size_t key_count) {
  constexpr size_t kFinest = 12;
  return static_cast<int>(std::min(kFinest, 64 / key_count));
}

// The method is John Skilling's, from "Programming the Hilbert curve" (2004).
uint64_t PlaceOnCurve(std::span<uint32_t> ranks, int bits) {
  for (int bit = bits - 1; bit > 0; --bit) {
    const uint32_t lower = (1U << bit) - 1;
    for (uint32_t& rank : ranks) {
      const uint32_t is_set = 0 - ((rank >> bit) & 1);
      const uint32_t swapped = (ranks.front() ^ rank) & lower & ~is_set;
      ranks.front() ^= swapped | (lower & is_set);
      rank ^= swapped;
    }
  }
  // The interleaved bits are the place's Gray code.
  uint64_t place = 0;
  for (int bit = bits - 1; bit >= 0; --bit) {
    for (const uint32_t rank : ranks) place = (place << 1) | ((place ^ (rank >> bit)) & 1);
  }
  return place;
}

}  // namespace lakedex::covering
