#include "index/runs/buckets.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace lakedex {
namespace {

template <typename T>
uint32_t HashFixed(T value, uint32_t seed) {
  if constexpr (std::is_floating_point_v<T>)
    value = std::isnan(value) ? std::numeric_limits<T>::quiet_NaN() : value + 0;
  return Murmur3({reinterpret_cast<const char*>(&value), sizeof(T)}, seed);
}

// Spark has UUIDs as strings.
std::string UuidText(std::string_view bytes) {
  std::string text;
  for (size_t i = 0; i < bytes.size(); ++i) {
    text += Concat(i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "", Hex(static_cast<uint8_t>(bytes[i]), 2));
  }
  return text;
}

uint32_t HashValue(const Scalar& value, const Field& column, uint32_t seed) {
  if (value.is_null()) return seed;
  if (column.kind == TypeKind::kUuid) return SparkMurmur3(UuidText(value.bytes()), seed);
  switch (PhysicalOf(column)) {
    case Physical::kBytes:
      return SparkMurmur3(value.bytes(), seed);
    case Physical::kFixed16:
      return SparkMurmur3(ToShortestBigEndian(value.integer()), seed);
    case Physical::kFloat:
      return HashFixed(static_cast<float>(value.real()), seed);
    case Physical::kDouble:
      return HashFixed(value.real(), seed);
    case Physical::kInt64:
      return HashFixed(static_cast<int64_t>(value.integer()), seed);
    default:
      return HashFixed(static_cast<int32_t>(value.integer()), seed);
  }
}

}  // namespace

int BucketOf(Key key, const Layout& layout) {
  constexpr uint32_t kSparkSeed = 42;
  uint32_t hash = kSparkSeed;
  for (size_t i = 0; i < key.size(); ++i) hash = HashValue(key[i], layout.table_keys()[i], hash);
  const int buckets = layout.arrangement().buckets;
  return ((static_cast<int32_t>(hash) % buckets) + buckets) % buckets;
}

std::vector<KeyRange> InBuckets(KeyRanges ranges, const Layout& layout) {
  constexpr size_t kMostRanges = 200'000;
  const int buckets = layout.arrangement().buckets;
  std::vector<KeyRange> found;
  const auto add = [&](int bucket, const KeyRange& range) {
    found.push_back({{Scalar::Integer(bucket)}, range.next});
    std::ranges::copy(range.prefix, std::back_inserter(found.back().prefix));
  };
  for (const KeyRange& range : ranges) {
    if (range.prefix.size() + 1 == layout.table_keys().size() && range.next.is_point()) {
      std::vector<Scalar> key = range.prefix;
      key.push_back(range.next.low);
      add(BucketOf(key, layout), range);
      continue;
    }
    if (found.size() + buckets > kMostRanges || range.is_everything()) return {KeyRange()};
    for (int bucket = 0; bucket < buckets; ++bucket) add(bucket, range);
  }
  std::ranges::stable_sort(found, {}, [](const KeyRange& range) { return range.prefix.front().integer(); });
  return found;
}

}  // namespace lakedex
