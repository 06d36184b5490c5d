#include <catch.hpp>

#include <random>

#include "common/cache.h"
#include "parquet/encodings.h"
#include "parquet/hybrid.h"

namespace lakedex::testing {
namespace {

TEST_CASE("levels are passed as they would be counted one by one") {
  std::mt19937 random(7);
  for (const uint8_t max_level : {1, 2, 3, 5, 9, 31, 200}) {
    std::vector<uint8_t> levels(1000);
    for (uint8_t& level : levels) level = random() % 3 == 0 ? max_level : random() % (max_level + 1);
    std::string bytes;
    parquet::EncodeLevels(levels, max_level, bytes);
    parquet::HybridReader reader(std::string_view(bytes).substr(sizeof(uint32_t)), std::bit_width(max_level));
    for (size_t at = 0; at < levels.size();) {
      const uint8_t level = random() % 2 == 0 ? 0 : max_level;
      const uint64_t most = std::min<uint64_t>(random() % 90, levels.size() - at);
      uint64_t allowed = random() % 20;
      uint64_t left = allowed;
      uint64_t passed = 0;
      for (; passed < most && (levels[at + passed] != level || left > 0); ++passed)
        left -= levels[at + passed] == level ? 1 : 0;
      REQUIRE(reader.Pass(most, level, allowed) == passed);
      REQUIRE(allowed == left);
      at += passed;
      if (at < levels.size()) REQUIRE(reader.Next() == levels[at++]);
    }
  }
}

TEST_CASE("expendable objects push no others out of the cache") {
  using Text = CachedText<struct Tag>;
  const auto text = std::make_shared<const Text>(Text{std::string(10'000, 'x')});
  Cache cache;
  cache.SetCapacity(100'000);
  for (int i = 0; i < 7; ++i) cache.Put<Text>(Concat("kept ", i), text);
  for (int i = 0; i < 7; ++i) cache.PutExpendable<Text>(Concat("spare ", i), text);
  CHECK(cache.Find<Text>("spare 6"));
  CHECK_FALSE(cache.Find<Text>("spare 4"));
  for (int i = 7; i < 9; ++i) cache.Put<Text>(Concat("kept ", i), text);
  CHECK_FALSE(cache.Find<Text>("spare 6"));
  for (int i = 0; i < 9; ++i) CHECK(cache.Find<Text>(Concat("kept ", i)));
}

}  // namespace
}  // namespace lakedex::testing
