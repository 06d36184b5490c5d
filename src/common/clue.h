#pragma once

#include <vector>

#include "common/term.h"

namespace lakedex {

// What each row that a query wants has somewhere within a term. A *leaf* is a scalar at any depth of lists, maps and
// structs, a map's keys included.
struct Clue {
  enum class Test : uint8_t {
    // Some leaf is one of the values.
    kEquals,
    // Some scalar within a JSON text or a VARIANT gives one of these texts when an engine extracts it.
    kJsonText,
    // Such a scalar gives one of these integers or doubles when it is cast.
    kJsonNumber,
    // Some leaf has the only value as a substring, in any letter case.
    kContains,
  };

  Term term;
  Test test = Test::kEquals;
  // None is NULL.
  std::vector<Scalar> values;

  bool operator==(const Clue&) const = default;
};

}  // namespace lakedex
