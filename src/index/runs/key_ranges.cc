#include "index/runs/key_ranges.h"

#include <algorithm>

namespace lakedex {
namespace {

// `key(i)` gives the i-th value of a key.
template <typename KeyValue>
std::weak_ordering ComparePrefix(const KeyRange& range, const KeyValue& key) {
  for (size_t i = 0; i < range.prefix.size(); ++i) {
    if (const auto order = range.prefix[i] <=> key(i); std::is_neq(order)) return order;
  }
  return std::weak_ordering::equivalent;
}

template <typename KeyValue>
bool StartsAfter(const KeyRange& range, const KeyValue& key) {
  const auto order = ComparePrefix(range, key);
  return std::is_eq(order) ? range.next.StartsAfter(key(range.prefix.size())) : std::is_gt(order);
}

template <typename KeyValue>
bool EndsBefore(const KeyRange& range, const KeyValue& key) {
  const auto order = ComparePrefix(range, key);
  return std::is_eq(order) ? range.next.EndsBefore(key(range.prefix.size())) : std::is_lt(order);
}

// The first number in [begin, end) for which `holds` is false, given that it is true before and false after.
template <typename Test>
size_t FirstNot(size_t begin, size_t end, const Test& holds) {
  while (begin < end) {
    const size_t middle = begin + ((end - begin) / 2);
    if (holds(middle)) {
      begin = middle + 1;
    } else {
      end = middle;
    }
  }
  return begin;
}

}  // namespace

bool KeyRange::StartsAfter(Key key) const {
  return lakedex::StartsAfter(*this, [&](size_t i) -> const Scalar& { return key[i]; });
}

bool KeyRange::EndsBefore(Key key) const {
  return lakedex::EndsBefore(*this, [&](size_t i) -> const Scalar& { return key[i]; });
}

std::vector<KeyRange> RangesOf(const Predicate& predicate, const std::vector<ColumnRef>& keys) {
  std::vector<KeyRange> ranges(1);
  for (size_t key = 0; key < keys.size(); ++key) {
    const auto values = predicate.find(keys[key].term);
    if (values == predicate.end()) break;
    const std::vector<Range>& next = values->second.ranges();
    if (key > 0 && ranges.size() * next.size() > std::max({kMostCombinations, ranges.size(), next.size()})) break;
    std::vector<KeyRange> longer;
    longer.reserve(next.size());
    for (KeyRange& range : ranges) {
      if (key > 0 && (range.prefix.size() + 1 != key || !range.next.is_point())) {
        longer.push_back(std::move(range));
        continue;
      }
      if (key > 0) range.prefix.push_back(range.next.low);
      for (const Range& one : next) longer.push_back({range.prefix, one});
    }
    ranges = std::move(longer);
  }
  return ranges;
}

std::vector<Hit> FindHits(const KeyBounds& bounds, KeyRanges ranges) {
  std::vector<Hit> hits;
  for (size_t at = 0; !ranges.empty(); ++at) {
    at = FirstNot(at, bounds.size(), [&](size_t i) { return ranges.front().StartsAfter(bounds.Last(i)); });
    if (at == bounds.size()) break;
    const size_t end = FirstNot(0, ranges.size(), [&](size_t i) { return !ranges[i].StartsAfter(bounds.Last(at)); });
    const size_t begin = FirstNot(0, end, [&](size_t i) { return ranges[i].EndsBefore(bounds.First(at)); });
    if (begin < end) {
      const bool whole = !ranges[begin].StartsAfter(bounds.First(at)) && !ranges[begin].EndsBefore(bounds.Last(at));
      hits.push_back({at, ranges.subspan(begin, end - begin), whole});
    }
    // Only a range that reaches this one's last key can go on into the next.
    ranges = ranges.subspan(ranges[end - 1].EndsBefore(bounds.Last(at)) ? end : end - 1);
  }
  return hits;
}

void FindRows(BlockDecoder& block, KeyRanges ranges, std::vector<uint32_t>& rows) {
  const auto key_at = [&](size_t row) { return [&block, row](size_t i) { return block.ScalarAt(i, row); }; };
  size_t row = 0;
  const PrimitiveData& first_key = block.Data(0);
  const bool has_plain_integers = block.layout().primitives().front().holds_integers() && !first_key.has_nulls;
  for (const KeyRange& range : ranges) {
    // A join brings thousands of these.
    if (has_plain_integers && range.prefix.empty() && range.next.low.is_integer() && range.next.is_point()) {
      const Int128 key = range.next.low.integer();
      const std::vector<int64_t>& keys = first_key.integers;
      row = FirstNot(row, keys.size(), [&](size_t i) { return keys[i] < key; });
      for (; row < keys.size() && keys[row] == key; ++row) rows.push_back(static_cast<uint32_t>(row));
      continue;
    }
    row = FirstNot(row, block.rows(), [&](size_t i) { return StartsAfter(range, key_at(i)); });
    const size_t end = FirstNot(row, block.rows(), [&](size_t i) { return !EndsBefore(range, key_at(i)); });
    for (; row < end; ++row) rows.push_back(static_cast<uint32_t>(row));
  }
}

}  // namespace lakedex
