#pragma once

#include <algorithm>
#include <vector>

#include "common/extractor.h"
#include "common/scalar.h"

namespace lakedex {

// A column, or a value that follows from one: `address.city`, `ids['email']`, `lower(name)`. It holds ids and no
// names, so it survives renames.
struct Term {
  Term(int column = 0) : id(column) {}  // NOLINT(google-explicit-constructor)

  // Of the top-level column.
  int id;
  // The ids of struct fields, from the outside in.
  std::vector<int> path;
  // Unless it is NULL: the key whose value to take from the map at `path`.
  Scalar entry;
  // Unless it is null: what makes the keys from that value.
  const Extractor* extractor = nullptr;

  uint64_t extractor_number() const { return extractor == nullptr ? 0 : extractor->number; }
  // Whether it only leads into structs.
  bool is_field() const { return entry.is_null() && extractor == nullptr; }
  bool is_column() const { return path.empty() && is_field(); }
  // Whether its value is that of `outer`, or a part of it.
  bool IsWithin(const Term& outer) const {
    if (!outer.is_field() || extractor != nullptr) return *this == outer;
    return id == outer.id && std::ranges::mismatch(outer.path, path).in1 == outer.path.end();
  }
  // Without its last step. Not for a column.
  Term Parent() const {
    Term parent = *this;
    if (extractor != nullptr) {
      parent.extractor = nullptr;
    } else if (!entry.is_null()) {
      parent.entry = {};
    } else {
      parent.path.pop_back();
    }
    return parent;
  }

  std::weak_ordering operator<=>(const Term&) const = default;
  bool operator==(const Term&) const = default;
};

}  // namespace lakedex
