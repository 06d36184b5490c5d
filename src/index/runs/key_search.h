#pragma once

#include "index/runs/key_ranges.h"

namespace lakedex {

// Finds the leaves, blocks and rows of one run that may have keys which a predicate admits, in any layout.
class KeySearch {
 public:
  // `ranges` are those of `predicate` for the index's keys. Both must outlive the search.
  KeySearch(const Predicate& predicate, KeyRanges ranges, const Layout& layout);

  // Whether it needs the keys of any block.
  bool is_selective() const { return !box_.empty() || ranges().size() != 1 || !ranges().front().is_everything(); }
  std::vector<Hit> Leaves(const KeyBounds& bounds) const { return Within(bounds, ranges()); }
  // `ranges` are those of the hit that encloses these.
  std::vector<Hit> Within(const KeyBounds& bounds, KeyRanges ranges) const;
  // Replaces `rows`. Unless `is_needed`, it may keep rows that would cost more to rule out here than in the engine.
  void Rows(BlockDecoder& block, KeyRanges ranges, bool is_needed, std::vector<uint32_t>& rows) const;
  // A guess, for a block that is not wanted whole.
  uint64_t RowsIn(const Hit& block, uint32_t all) const;

 private:
  KeyRanges ranges() const { return is_hashed_ ? in_buckets_ : ranges_; }

  KeyRanges ranges_;
  bool is_hashed_;
  std::vector<KeyRange> in_buckets_;
  // Along a curve: the keys that are constrained, and their values.
  std::vector<std::pair<size_t, const ValueSet*>> box_;
};

}  // namespace lakedex
