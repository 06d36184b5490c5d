#pragma once

#include <span>
#include <vector>

#include "common/value_set.h"
#include "index/runs/block.h"

namespace lakedex {

// The keys that start with `prefix` and go on with a value in `next`.
struct KeyRange {
  std::vector<Scalar> prefix;
  Range next;

  bool is_everything() const {
    return prefix.empty() && !next.StartsAfter(Scalar(Scalar::Lowest{})) && !next.EndsBefore(Scalar());
  }
  bool StartsAfter(Key key) const;
  bool EndsBefore(Key key) const;
};

// Sorted, and not overlapping.
using KeyRanges = std::span<const KeyRange>;

// Combining the values of two keys must not make more ranges than it saves work.
constexpr size_t kMostCombinations = 4096;

// The ranges that hold every key that `predicate` admits.
std::vector<KeyRange> RangesOf(const Predicate& predicate, const std::vector<ColumnRef>& keys);

// A leaf or a block that may hold some of the keys.
struct Hit {
  size_t number;
  KeyRanges ranges;
  // Whether all its keys are wanted.
  bool whole;
};

std::vector<Hit> FindHits(const KeyBounds& bounds, KeyRanges ranges);

// Appends the rows of a block whose keys are in the ranges, in order.
void FindRows(BlockDecoder& block, KeyRanges ranges, std::vector<uint32_t>& rows);

}  // namespace lakedex
