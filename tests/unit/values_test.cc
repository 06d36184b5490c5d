#include <catch.hpp>

#include <cmath>
#include <random>

#include "common/cache.h"
#include "common/calendar.h"
#include "common/value_set.h"
#include "table/file_filter.h"

namespace lakedex {
namespace {

constexpr int kLargestValue = 12;

ValueSet RandomSet(std::mt19937& random) {
  const auto value = [&] { return Scalar::Integer(random() % kLargestValue); };
  std::vector<Range> ranges(random() % 4);
  for (Range& range : ranges) range = {value(), value(), random() % 2 == 0, random() % 2 == 0};
  if (random() % 4 == 0) ranges.push_back(Range::Point(Scalar()));
  return ValueSet(std::move(ranges));
}

struct Sized {
  size_t bytes;

  size_t MemoryBytes() const { return bytes; }
};

TEST_CASE("keys sort with both zeros equal, then NaN, then NULL") {
  REQUIRE((Scalar::Real(-0.0) == Scalar::Real(0.0)));
  REQUIRE((Scalar::Real(INFINITY) < Scalar::Real(NAN)));
  REQUIRE((Scalar::Real(-NAN) == Scalar::Real(NAN)));
  REQUIRE((Scalar::Real(NAN) < Scalar()));
  REQUIRE((Scalar::Bytes("z") < Scalar::Bytes("\xc3\xa9")));
}

TEST_CASE("a scalar survives its encoding") {
  for (const Scalar& value : {Scalar(), Scalar::Integer(INT64_MIN), Scalar::Integer(Int128{-7} << 100),
                              Scalar::Real(NAN), Scalar::Bytes(std::string("a\0b", 3))}) {
    std::string bytes;
    value.Encode(bytes);
    ByteReader in(bytes);
    REQUIRE((Scalar::Decode(in) == value));
    REQUIRE(in.done());
  }
}

TEST_CASE("set operations agree with membership") {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    const ValueSet left = RandomSet(random);
    const ValueSet right = RandomSet(random);
    const Predicate either = AnyOf({{{1, left}}, {{1, right}}});
    for (int number = -1; number <= kLargestValue + 1; ++number) {
      const Scalar value = number > kLargestValue ? Scalar() : Scalar::Integer(number);
      const bool in_either = !either.contains(1) || either.at(1).Contains(value);
      CAPTURE(round, number);
      REQUIRE(left.Intersect(right).Contains(value) == (left.Contains(value) && right.Contains(value)));
      REQUIRE(left.Complement().Contains(value) != left.Contains(value));
      REQUIRE(in_either == (left.Contains(value) || right.Contains(value)));
    }
  }
}

TEST_CASE("alternatives on different columns constrain neither") {
  const ValueSet one = ValueSet::Equal(Scalar::Integer(1));
  REQUIRE(AnyOf({{{1, one}}, {{2, one}}}).empty());
}

TEST_CASE("a prefix that ends in the highest byte has its strings") {
  const ValueSet set = ValueSet::StartingWith("a\xff");
  REQUIRE(set.Contains(Scalar::Bytes("a\xff\xff")));
  REQUIRE_FALSE(set.Contains(Scalar::Bytes("b")));
  REQUIRE_FALSE(ValueSet::StartingWith("\xff").Contains(Scalar()));
}

TEST_CASE("bucket hashes match the Iceberg specification's examples") {
  REQUIRE(BucketHash(Scalar::Integer(34), TypeKind::kInt) == 2017239379);
  REQUIRE(BucketHash(Scalar::Integer(34), TypeKind::kLong) == 2017239379);
  REQUIRE(BucketHash(Scalar::Integer(1420), TypeKind::kDecimal) == -500754589);
  REQUIRE(BucketHash(Scalar::Integer(DayOfDate({2017, 11, 16})), TypeKind::kDate) == -653330422);
  REQUIRE(BucketHash(Scalar::Bytes("iceberg"), TypeKind::kString) == 1210000089);
}

TEST_CASE("days and dates convert both ways, before 1970 too") {
  REQUIRE(DayOfDate({1969, 12, 31}) == -1);
  REQUIRE(DayOfDate({2000, 3, 1}) == 11017);
  for (int64_t day = -800'000; day < 800'000; day += 997) REQUIRE(DayOfDate(DateOfDay(day)) == day);
}

TEST_CASE("the cache drops what was used least recently, and refuses what cannot fit") {
  Cache cache;
  cache.SetCapacity(25'000);
  const auto put = [&](const char* key, size_t bytes) { cache.Put<Sized>(key, std::make_shared<Sized>(Sized{bytes})); };
  put("a", 10'000);
  put("b", 10'000);
  cache.Find<Sized>("a");
  put("c", 10'000);
  put("huge", 30'000);
  REQUIRE(cache.Find<Sized>("a") != nullptr);
  REQUIRE(cache.Find<Sized>("b") == nullptr);
  REQUIRE(cache.Find<Sized>("c") != nullptr);
  REQUIRE(cache.Find<Sized>("huge") == nullptr);
}

TEST_CASE("the cache keeps only the most recently used members of a family") {
  Cache cache;
  cache.Put<Sized>("stranger", std::make_shared<Sized>(Sized{1}));
  for (int number = 0; number < 100; ++number) {
    cache.AddToFamily<Sized>("snapshots", Concat(number));
    cache.Put<Sized>(Concat(number), std::make_shared<Sized>(Sized{1}));
    REQUIRE(cache.Find<Sized>("0") != nullptr);
  }
  for (int number = 1; number < 100; ++number) REQUIRE((cache.Find<Sized>(Concat(number)) != nullptr) == (number > 92));
  REQUIRE(cache.Find<Sized>("stranger") != nullptr);
}

}  // namespace
}  // namespace lakedex
