#pragma once

#include "index/runs/key_ranges.h"

namespace lakedex {

// Finds the leaves, blocks and rows of one run that may have wanted keys. This class does so for ranges of sorted keys.
class KeySearch {
 public:
  // `ranges` must outlive the search.
  explicit KeySearch(KeyRanges ranges) : ranges_(ranges) {}
  explicit KeySearch(std::vector<KeyRange> ranges) : owned_(std::move(ranges)), ranges_(owned_) {}
  KeySearch(const KeySearch&) = delete;
  KeySearch& operator=(const KeySearch&) = delete;
  virtual ~KeySearch() = default;

  // Whether it needs the keys of any block.
  virtual bool is_selective() const { return ranges_.size() != 1 || !ranges_.front().is_everything(); }
  std::vector<Hit> Leaves(const KeyBounds& bounds) const { return Within(bounds, ranges_); }
  // `ranges` are those of the hit that encloses these.
  virtual std::vector<Hit> Within(const KeyBounds& bounds, KeyRanges ranges) const;
  // Replaces `rows`. Unless `is_needed`, it may keep rows that would cost more to rule out here than in the engine.
  virtual void Rows(BlockDecoder& block, KeyRanges ranges, bool is_needed, std::vector<uint32_t>& rows) const;
  // A guess, for a block that is not wanted whole. `before` is the hit before it, if there is one.
  virtual uint64_t RowsIn(const Hit& block, const Hit* before, uint32_t all) const;

 private:
  std::vector<KeyRange> owned_;
  KeyRanges ranges_;
};

}  // namespace lakedex
