#pragma once

#include "common/bytes.h"

namespace lakedex::parquet {

// The numbers here and the field ids in this folder are those of parquet.thrift.

constexpr std::string_view kMagic = "PAR1";

enum class Type : uint8_t { kBoolean, kInt32, kInt64, kInt96, kFloat, kDouble, kBytes, kFixedBytes };

enum class Codec : uint8_t { kNone, kSnappy, kGzip, kLzo, kBrotli, kLz4, kZstd, kLz4Raw };

enum class Encoding : uint8_t {
  kPlain = 0,
  kPlainDictionary = 2,
  kRle = 3,
  kDeltas = 5,
  kDeltaLengths = 6,
  kDeltaPrefixes = 7,
  kDictionary = 8,
  kByteStreams = 9,
};

enum class PageType : uint8_t { kData = 0, kDictionary = 2, kDataV2 = 3 };

inline bool UsesDictionary(Encoding encoding) {
  return encoding == Encoding::kPlainDictionary || encoding == Encoding::kDictionary;
}

// A primitive column of a file.
struct Primitive {
  Type type = Type::kInt64;
  // Of a plain value. 0 for those that have their own length.
  uint32_t width = 0;
  uint8_t max_definition = 0;
  uint8_t max_repetition = 0;
};

// Whether a file is missing, or is one that this folder's code cannot read, as against a failure of the moment.
inline bool IsUnreadable(const Error& error) {
  return error.kind() == ErrorKind::kCorrupt || error.kind() == ErrorKind::kUnsupported ||
         error.kind() == ErrorKind::kNotFound;
}

// Appends what follows a footer that began at `start`.
inline void EndFooter(size_t start, std::string& file) {
  PutFixed(file, static_cast<uint32_t>(file.size() - start));
  file += kMagic;
}

}  // namespace lakedex::parquet
