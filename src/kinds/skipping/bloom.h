#pragma once

#include <span>
#include <string>
#include <string_view>

#include "common/scalar.h"

// Split-block Bloom filters, as Parquet defines them, over lakedex's own hash. A hash touches one block, and greater
// hashes touch later ones, so a stretch of hashes needs only a stretch of the filter.
namespace lakedex::skipping::bloom {

constexpr size_t kBlockBytes = 32;

// The same for values that are equal, in any width. Not for NULL.
uint64_t HashOf(const Scalar& value);

// Which of `count` equal stretches of all hashes has this one.
inline uint64_t StretchOf(uint64_t hash, uint64_t count) {
  return ((hash >> 32) * count) >> 32;
}

// The hashes are distinct.
std::string Build(std::span<const uint64_t> hashes, double false_positive_rate);
bool BlockMayHave(const char* block, uint64_t hash);

double BytesPerValue(double false_positive_rate);

}  // namespace lakedex::skipping::bloom
