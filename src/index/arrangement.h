#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace lakedex {

// Runs store these numbers.
enum class Order : uint8_t {
  kSorted = 0,
  // By bucket, then sorted.
  kHash = 1,
  // Along a curve through the keys' space.
  kCurve = 2,
  // No entries, but a sketch of each key in each data file.
  kSketches = 3,
};

constexpr std::array<std::string_view, 3> kLayoutNames = {"sorted", "hash", "zorder"};

// The bits of a set of sketches, in the order of kSketchNames.
enum SketchKind : uint8_t { kMinMax = 1, kBloom = 2, kValueList = 4 };

constexpr std::array<std::string_view, 3> kSketchNames = {"minmax", "bloom", "values"};

// An index's kind and layout.
struct Arrangement {
  static constexpr int kDefaultBuckets = 200;
  static constexpr int kMostBuckets = 100'000;
  static constexpr size_t kMostCurveKeys = 16;
  static constexpr double kDefaultFalsePositiveRate = 0.001;
  static constexpr double kLowestRate = 1e-6;
  static constexpr double kHighestRate = 0.5;

  Order order = Order::kSorted;
  int buckets = 0;
  // A set for each key.
  std::vector<uint8_t> sketches;
  double false_positive_rate = kDefaultFalsePositiveRate;

  // For one that was read from a file. Fails with kCorrupt.
  void RequireValid(size_t key_count) const;

  bool is_skipping() const { return order == Order::kSketches; }
  std::string_view kind() const { return is_skipping() ? "skipping" : "covering"; }
  // Empty for a skipping index.
  std::string_view layout() const { return is_skipping() ? "" : kLayoutNames.at(static_cast<size_t>(order)); }
};

}  // namespace lakedex
