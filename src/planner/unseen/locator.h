#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace lakedex::unseen {

// Finds one data file's rows by the hash of their keys. It holds no values, so it may give a few rows too many.
class Locator {
 public:
  static constexpr uint64_t kMostRows = uint64_t{1} << 28;

  static uint64_t BytesFor(uint64_t rows);

  // One hash for each row, in the file's order.
  explicit Locator(std::span<const uint32_t> hashes);

  // Appends the positions, and stops once there are more than `most`.
  void Find(uint32_t hash, size_t most, std::vector<uint64_t>& positions) const;
  uint64_t rows() const { return entries_.size(); }

 private:
  uint32_t BucketOf(uint32_t hash) const { return static_cast<uint32_t>(uint64_t{hash} << bucket_bits_ >> 32); }
  uint32_t TagOf(uint32_t hash) const { return (hash << bucket_bits_) & ~position_mask_; }

  // A hash's first bits choose its bucket. An entry has as many of the next ones as its position leaves room for.
  int bucket_bits_;
  uint32_t position_mask_;
  // For each bucket, and one more: its first entry.
  std::vector<uint32_t> starts_;
  std::vector<uint32_t> entries_;
};

}  // namespace lakedex::unseen
