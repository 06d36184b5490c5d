#pragma once

#include <array>
#include <exception>

#include "common/hash.h"
#include "table/delta/added_file.h"
#include "table/delta/log_files.h"
#include "table/io.h"

namespace lakedex::delta {

// Some of the live files, chosen by their names. A commit copies only the buckets that it changes.
struct Bucket {
  std::map<std::string_view, std::shared_ptr<const AddedFile>> files;
  // Of what the files' identities follow from.
  std::string digest;
  // Of their statistics and vectors too.
  std::string full_digest;
  uint64_t rows = 0;
  bool has_vectors = false;
  size_t memory_bytes = 0;
};

// The table after some commits.
struct TableState {
  static constexpr size_t kBuckets = 256;

  std::shared_ptr<const Metadata> metadata;
  // Null where there is no file.
  std::array<std::shared_ptr<const Bucket>, kBuckets> buckets;

  static size_t BucketOf(std::string_view name) { return Murmur3(name) % kBuckets; }
};

// Has the cause nested in it.
struct UnusableCheckpoint : std::exception, std::nested_exception {};

// Applies a checkpoint, if the segment has one, and commits to `base`.
TableState Replay(const Io& io, const TableState& base, const LogFiles::Segment& segment);

}  // namespace lakedex::delta
