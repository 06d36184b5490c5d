#include "index/runs/key_search.h"

namespace lakedex {

std::unique_ptr<KeySearch> EntryOrder::Search(const Predicate& /*predicate*/, KeyRanges ranges,
                                              const Layout& /*layout*/) const {
  return std::make_unique<KeySearch>(ranges);
}

std::vector<Hit> KeySearch::Within(const KeyBounds& bounds, KeyRanges ranges) const {
  if (is_selective()) return FindHits(bounds, ranges);
  std::vector<Hit> hits;
  hits.reserve(bounds.size());
  for (size_t i = 0; i < bounds.size(); ++i) hits.push_back({i, ranges, true});
  return hits;
}

void KeySearch::Rows(BlockDecoder& block, KeyRanges ranges, bool /*is_needed*/, std::vector<uint32_t>& rows) const {
  rows.clear();
  FindRows(block, ranges, rows);
}

uint64_t KeySearch::RowsIn(const Hit& block, uint32_t all) const {
  return block.ranges.front().next.is_point() ? std::min<uint64_t>(all, block.ranges.size()) : all / 2;
}

}  // namespace lakedex
