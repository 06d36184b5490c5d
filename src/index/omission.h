#pragma once

#include <string>
#include <vector>

#include "table/deletes.h"

namespace lakedex {

// The rows of a data file that a purge keeps out of indexes, and what had deleted them.
struct Omission {
  Bitmap by_position;
  Bitmap by_equality;
  // The ids of the equality delete files that applied, sorted.
  std::vector<uint64_t> equality_sources;

  Bitmap All() const;
  // Whether all these rows are deleted, so that an index that lacks them can stand in for the file.
  bool HoldsUnder(const FileDeletes& deletes, int64_t file_sequence) const;

  std::string Encode() const;
  static Omission Decode(std::string_view bytes);
};

// Either may be null.
bool OmitAlike(const Omission* left, const Omission* right);
// The sorted ids of the equality delete files that apply to a file.
std::vector<uint64_t> EqualitySources(const FileDeletes& deletes, int64_t file_sequence);

}  // namespace lakedex
