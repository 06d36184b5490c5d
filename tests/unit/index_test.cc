#include <catch.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "index/runs/key_ranges.h"
#include "maintenance/optimize.h"
#include "parquet/encodings.h"
#include "support/lake.h"

namespace lakedex::testing {
namespace {

TEST_CASE("integers of every width survive the delta encoding") {
  std::mt19937_64 random(1);
  for (int width = 1; width <= 64; ++width) {
    for (const size_t count : {0, 1, 2, 33, 129, 1024}) {
      const bool narrow = width <= 32;
      std::vector<int64_t> values(count);
      for (int64_t& value : values) value = static_cast<int64_t>(random()) >> (64 - width);
      std::string bytes;
      parquet::EncodeDeltas(values, narrow, bytes);
      std::vector<int64_t> decoded(count);
      ByteReader in(bytes);
      parquet::DecodeDeltas(in, narrow, decoded);
      CAPTURE(width, count);
      REQUIRE(decoded == values);
      REQUIRE(in.done());
    }
  }
}

TEST_CASE("levels survive their encoding") {
  std::mt19937 random(1);
  for (const uint8_t max_level : {1, 2, 5, 200}) {
    for (const size_t count : {1, 7, 8, 9, 1024}) {
      std::vector<uint8_t> levels(count);
      for (uint8_t& level : levels) level = random() % (max_level + 1);
      std::string bytes;
      parquet::EncodeLevels(levels, max_level, bytes);
      std::vector<uint8_t> decoded(count);
      ByteReader in(bytes);
      parquet::DecodeLevels(in, max_level, decoded);
      REQUIRE(decoded == levels);
    }
  }
}

TEST_CASE("a search finds exactly the blocks whose bounds meet a range") {
  std::mt19937 random(1);
  const auto value = [&] { return Scalar::Integer(random() % 40); };
  for (int round = 0; round < 1000; ++round) {
    std::vector<Scalar> ends(2 * (random() % 12));
    std::ranges::generate(ends, value);
    std::sort(ends.begin(), ends.end());
    std::vector<Range> wanted(random() % 5);
    for (Range& range : wanted) range = random() % 2 == 0 ? Range::Point(value()) : Range{value(), value(), false};
    const ValueSet set(wanted);
    KeyBounds bounds(1);
    std::vector<size_t> expected;
    for (size_t i = 0; i < ends.size(); i += 2) {
      bounds.Add({&ends[i], 1}, {&ends[i + 1], 1});
      if (set.Overlaps({ends[i], ends[i + 1]})) expected.push_back(i / 2);
    }
    const auto ranges = RangesOf({{1, set}}, {{1, "key"}});
    std::vector<size_t> found;
    for (const Hit& hit : FindHits(bounds, ranges)) found.push_back(hit.number);
    CAPTURE(round);
    REQUIRE(found == expected);
  }
}

TEST_CASE("1,000 refreshes, each with an optimize, rewrite an entry a logarithmic number of times") {
  constexpr int kRefreshes = 1000;
  for (const size_t most_runs : {SIZE_MAX, Policy::kDefaultMaxRuns}) {
    std::vector<uint64_t> sizes;
    uint64_t rewritten = 0;
    for (int refresh = 0; refresh < kRefreshes; ++refresh) {
      sizes.push_back(1);
      std::ranges::sort(sizes);
      const auto end = sizes.begin() + static_cast<ptrdiff_t>(RunsToMerge(sizes, most_runs));
      if (end == sizes.begin()) continue;
      const uint64_t merged = std::accumulate(sizes.begin(), end, uint64_t{0});
      rewritten += merged;
      sizes.erase(sizes.begin(), end);
      sizes.push_back(merged);
      REQUIRE(sizes.size() <= 10);
    }
    REQUIRE(static_cast<double>(rewritten) / kRefreshes <= std::log2(kRefreshes));
  }
}

TEST_CASE("the last of 5,000 log entries is found with a few probes") {
  MemoryStore memory;
  const Log log("/log");
  REQUIRE(log.Last(memory, -1) == -1);
  for (int number = 0; number < 5000; ++number) log.Append(memory, number, JsonObject().Add("number", number));
  FaultyStore counting(memory);
  REQUIRE(log.Last(counting, -1) == 4999);
  REQUIRE(counting.calls() <= 26);
}

TEST_CASE("a query reads no log of the 5,000 other indexes in its home") {
  Lake lake;
  Process(lake).Create();
  Process alone(lake);
  alone.Query();
  Process writer(lake);
  std::vector<Registration> all = {*writer.work.home.Read(writer.work.io)->Find("i")};
  for (int number = 0; number < 5000; ++number) {
    const std::string table = Concat("table-", number);
    all.push_back({Concat("other", number), Home::NewId(table), table});
  }
  writer.work.home.Reset(writer.work.io, all);

  Process crowded(lake);
  const Answer answer = crowded.Query();
  REQUIRE(answer.used_index);
  REQUIRE(answer.rows == lake.Expected());
  REQUIRE(crowded.store.calls() <= alone.store.calls() + 2);
}

TEST_CASE("a flipped bit anywhere under the home changes no answer") {
  Lake lake;
  Process(lake).Create();
  lake.MoveTo("deleted");
  const Rows expected = lake.Expected();
  size_t noticed = 0;
  for (const std::string& path : lake.HomeFiles()) {
    std::string& bytes = lake.store.files.at(path).bytes;
    for (size_t offset = 0; offset < bytes.size(); offset += 3) {
      const auto bit = static_cast<char>(1 << (offset % 8));
      bytes[offset] = static_cast<char>(bytes[offset] ^ bit);
      Process process(lake);
      const Answer answer = process.Query();
      CAPTURE(path, offset);
      REQUIRE(answer.rows == expected);
      REQUIRE(process.engine.warnings.size() == (answer.used_index ? 0 : 1));
      REQUIRE_FALSE(Verify(process.work, "i", false).problems.empty());
      noticed += process.engine.warnings.size();
      bytes[offset] = static_cast<char>(bytes[offset] ^ bit);
    }
  }
  REQUIRE(noticed > 100);
}

TEST_CASE("a newer stored format is refused by its number") {
  std::string text = Seal(JsonObject());
  const size_t covered = text.find(R"(","format":)");
  text.replace(text.find(":1,"), 3, ":9,");
  text.replace(covered - 8, 8, Hex(Crc32(text.substr(covered)), 8));
  REQUIRE_THROWS_WITH(Sealed("entry", text), Catch::Contains("format version 9") && Catch::Contains("Upgrade"));
}

}  // namespace
}  // namespace lakedex::testing
