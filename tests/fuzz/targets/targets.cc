#include "targets.h"

#include <map>

#include "common/error.h"
#include "common/hash.h"

namespace lakedex {

// In place of the core's, so that changed bytes get past the checksums to the parsers.
bool HasChecksum(std::string_view /*bytes*/, uint32_t /*crc*/) {
  return true;
}

std::string fuzz::Feed(std::string_view target, std::string_view input) {
  static const std::map<std::string_view, void (*)(std::string_view)> kTargets = {
      {"avro", FeedAvro},       {"vector", FeedVector},   {"text", FeedText},
      {"iceberg", FeedIceberg}, {"delta", FeedDelta},     {"hudi", FeedHudi},
      {"index", FeedIndex},     {"parquet", FeedParquet}, {"search", FeedSearch}};
  const auto found = kTargets.find(target);
  if (found == kTargets.end()) throw std::invalid_argument("There is no fuzz target " + Quote(target) + ".");
  try {
    found->second(input);
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace lakedex
