#include "planner/unseen/locator.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <ranges>

namespace lakedex::unseen {
namespace {

int PositionBits(uint64_t rows) {
  return static_cast<int>(std::bit_width(std::max<uint64_t>(rows, 1) - 1));
}

// A bucket has 4 to 8 rows, so a lookup meets a false one for every 500 million rows or so.
int BucketBits(uint64_t rows) {
  return std::max(0, PositionBits(rows) - 3);
}

}  // namespace

uint64_t Locator::BytesFor(uint64_t rows) {
  return sizeof(Locator) + (sizeof(uint32_t) * (rows + (uint64_t{1} << BucketBits(rows)) + 1));
}

Locator::Locator(std::span<const uint32_t> hashes)
    : bucket_bits_(BucketBits(hashes.size())),
      position_mask_((uint32_t{1} << PositionBits(hashes.size())) - 1),
      starts_((size_t{1} << bucket_bits_) + 1),
      entries_(hashes.size()) {
  for (const uint32_t hash : hashes) ++starts_[BucketOf(hash)];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  auto position = static_cast<uint32_t>(hashes.size());
  for (const uint32_t hash : hashes | std::views::reverse)
    entries_[--starts_[BucketOf(hash)]] = TagOf(hash) | --position;
}

void Locator::Find(uint32_t hash, size_t most, std::vector<uint64_t>& positions) const {
  const uint32_t bucket = BucketOf(hash);
  const uint32_t tag = TagOf(hash);
  for (uint32_t at = starts_[bucket]; at < starts_[bucket + 1] && positions.size() <= most; ++at) {
    if ((entries_[at] & ~position_mask_) == tag) positions.push_back(entries_[at] & position_mask_);
  }
}

}  // namespace lakedex::unseen
