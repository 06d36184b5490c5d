#pragma once

#include <span>

#include "parquet/dictionary.h"

namespace lakedex::parquet {

// Consecutive slots or values of a page.
struct Span {
  uint64_t first = 0;
  uint64_t count = 0;

  uint64_t end() const { return first + count; }
};

// Appends a page's `wanted` values, which are in order and at least one, to `out` in the plain encoding. A boolean
// takes a byte. Fails with kUnsupported once `out` is past kMostFetchBytes.
void AppendValues(const Primitive& column, Encoding encoding, const ValueBytes& page, std::span<const Span> wanted,
                  DictionaryReader& dictionary, std::string& out);

}  // namespace lakedex::parquet
