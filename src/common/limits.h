#pragma once

#include <cstdint>

// Past these an input is refused, before it takes much time or memory. docs/limits.md lists them for users.
namespace lakedex {

// Of one file of metadata, and of what one compressed file or Avro block unpacks to.
constexpr uint64_t kMostMetadataBytes = 1'000'000'000;

// Of one page of a leaf, which holds at least one whole value.
constexpr uint64_t kMostPageBytes = 2'000'000'000;

// Of a data file's page and of an excerpt. Past it, the engine reads the rows from their row groups.
constexpr uint64_t kMostFetchBytes = uint64_t{256} << 20;

// Of types within types.
constexpr int kMaxNesting = 100;

// Of an Avro schema, with each use of a named type written out.
constexpr uint64_t kMostAvroFields = 200'000;

// Of folders within a table's. Links can make a tree endless.
constexpr int kDeepestTree = 24;

// Of an IN list, or of a join's keys. Past it, an index is searched only from the least to the greatest.
constexpr uint64_t kMostLookupKeys = 1'000'000;

}  // namespace lakedex
