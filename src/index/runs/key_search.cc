#include "index/runs/key_search.h"

#include <algorithm>
#include <numeric>

#include "index/runs/buckets.h"

namespace lakedex {

KeySearch::KeySearch(const Predicate& predicate, KeyRanges ranges, const Layout& layout)
    : ranges_(ranges), is_hashed_(layout.order() == Order::kHash) {
  if (is_hashed_) in_buckets_ = InBuckets(ranges, layout);
  if (layout.order() != Order::kCurve) return;
  static const KeyRange kEverything;
  ranges_ = {&kEverything, 1};
  for (size_t key = 0; key < layout.key_count(); ++key) {
    const auto values = predicate.find(layout.columns()[key].term());
    if (values != predicate.end()) box_.emplace_back(key, &values->second);
  }
}

std::vector<Hit> KeySearch::Within(const KeyBounds& bounds, KeyRanges ranges) const {
  if (box_.empty() && is_selective()) return FindHits(bounds, ranges);
  std::vector<Hit> hits;
  for (size_t i = 0; i < bounds.size(); ++i) {
    const auto overlaps = [&](const auto& side) {
      return side.second->Overlaps({bounds.First(i)[side.first], bounds.Last(i)[side.first]});
    };
    const auto holds = [&](const auto& side) {
      return side.second->ContainsAll(bounds.First(i)[side.first], bounds.Last(i)[side.first]);
    };
    if (std::ranges::all_of(box_, overlaps)) hits.push_back({i, ranges, std::ranges::all_of(box_, holds)});
  }
  return hits;
}

void KeySearch::Rows(BlockDecoder& block, KeyRanges ranges, bool is_needed, std::vector<uint32_t>& rows) const {
  rows.resize(box_.empty() ? 0 : block.rows());
  if (box_.empty()) return FindRows(block, ranges, rows);
  std::iota(rows.begin(), rows.end(), 0);
  if (!is_needed) return;
  for (const auto& side : box_) {
    std::erase_if(rows, [&](uint32_t row) { return !side.second->Contains(block.ScalarAt(side.first, row)); });
  }
}

uint64_t KeySearch::RowsIn(const Hit& block, uint32_t all) const {
  if (box_.empty())
    return block.ranges.front().next.is_point() ? std::min<uint64_t>(all, block.ranges.size()) : all / 2;
  const auto is_lookup = [](const auto& side) { return side.second->ranges().front().is_point(); };
  return std::ranges::any_of(box_, is_lookup) ? 1 : all / 2;
}

}  // namespace lakedex
