#include <catch.hpp>

#include "common/compression.h"
#include "table/avro/columns.h"

namespace lakedex {
namespace {

using Catch::Contains;

// Records that each hold the one before them `uses` times, by its name.
std::string Chain(int length, int uses, std::string_view first = "long") {
  std::vector<std::string> fields;
  std::string inner(first);
  for (int link = 0; link < length; ++link) {
    const std::vector<std::string> members(uses, Concat(R"({"name":"m","type":")", inner, "\"}"));
    inner = Concat("r", link);
    fields.push_back(
        Concat(R"({"name":"f","type":{"type":"record","name":")", inner, R"(","fields":[)", Join(members, ","), "]}}"));
  }
  return Concat(R"({"type":"record","name":"root","fields":[)", Join(fields, ","), "]}");
}

std::string JsonOf(std::string_view schema, std::string_view record) {
  return avro::FirstRecordAsJson(avro::Container(schema, 1, record));
}

}  // namespace

TEST_CASE("an Avro schema cannot get deep or huge through named types") {
  CHECK(JsonOf(Chain(2, 1), "\x02\x04") == R"({"f":{"m":1},"f":{"m":{"m":2}}})");
  CHECK_THROWS_WITH(JsonOf(Chain(50'000, 1), "\x02"), Contains("deeper than the limit"));
  CHECK_THROWS_WITH(JsonOf(Chain(60, 2, "null"), "\x02"), Contains("more than the limit"));
}

TEST_CASE("Avro values that take no bytes take no time") {
  constexpr int kBlocks = 200'000;
  std::string blocks;
  for (int block = 0; block < kBlocks; ++block) PutZigzag(blocks, kBlocks);
  const std::string bytes =
      avro::Container(R"({"type":"array","items":"null"})", 1, blocks + std::string(kBlocks, '\0'));
  CHECK_THROWS_WITH(avro::FirstRecordAsJson(bytes), Contains("nothing but nulls"));
  const avro::File file(bytes);
  avro::RecordCursor records(file);
  ByteReader& in = *records.Next();
  avro::Skip(file.root(), in);
  CHECK(in.rest().size() == kBlocks - 1);
}

TEST_CASE("a few bytes that state a large size get no memory for it") {
  std::string out;
  std::string snappy;
  PutVarint(snappy, 900'000'000);
  CHECK_THROWS_WITH(Unsnappy(snappy + "abc", out), Contains("cannot unpack to"));
  CHECK_THROWS_WITH(Lz4Decompress("abc", 900'000'000, out), Contains("cannot unpack to"));
  CHECK(out.capacity() < 1000);

  std::string zeros;
  zeros.resize(20'000'000);
  std::string packed;
  Lz4Compress(zeros, packed);
  Lz4Decompress(packed, zeros.size(), out);
  CHECK((out == zeros));
}

}  // namespace lakedex
