#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace lakedex {

// A function that makes an index's keys from a string. The engines compute it, and know it by its name.
// What it gives never changes: a change is another extractor, with the next version and a number of its own.
struct Extractor {
  // As users write it, in `name(column)`.
  std::string_view name;
  int version = 1;
  // Runs store it. 0 stands for none.
  uint64_t number = 0;
  // Whether a row has any number of keys, and not just one. Its term then has the type of a list.
  bool gives_several = false;

  // As definitions store it: `lower`, or from the second version on `lower@2`.
  std::string StoredName() const;
};

// All versions that a stored index may use, the older ones first.
std::span<const Extractor> Extractors();
// The newest version, or null.
const Extractor* FindExtractor(std::string_view name);

}  // namespace lakedex
