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

uint64_t KeySearch::RowsIn(const Hit& block, const Hit* before, uint32_t all) const {
  if (!block.ranges.front().next.is_point()) return all / 2;
  // The blocks' edges sample the entries, so each edge that a repeated key crosses stands for a block of its rows.
  const bool crosses_edge = before != nullptr && &before->ranges.back() == &block.ranges.front();
  return crosses_edge ? all : std::min<uint64_t>(all, block.ranges.size());
}

}  // namespace lakedex
