#include "common/value_set.h"

#include <algorithm>

namespace lakedex {
namespace {

bool StartsEarlier(const Range& left, const Range& right) {
  const auto order = left.low <=> right.low;
  return std::is_eq(order) ? left.low_inclusive && !right.low_inclusive : std::is_lt(order);
}

bool EndsEarlier(const Range& left, const Range& right) {
  const auto order = left.high <=> right.high;
  return std::is_eq(order) ? !left.high_inclusive && right.high_inclusive : std::is_lt(order);
}

// Whether all of `left` comes before all of `right`.
bool Precedes(const Range& left, const Range& right) {
  const auto order = left.high <=> right.low;
  return std::is_eq(order) ? !(left.high_inclusive && right.low_inclusive) : std::is_lt(order);
}

}  // namespace

ValueSet::ValueSet(std::vector<Range> ranges) {
  if (!std::ranges::is_sorted(ranges, StartsEarlier)) std::ranges::sort(ranges, StartsEarlier);
  ranges_.reserve(ranges.size());
  for (Range& range : ranges) {
    if (range.empty()) continue;
    if (ranges_.empty() || Precedes(ranges_.back(), range)) {
      ranges_.push_back(std::move(range));
    } else if (EndsEarlier(ranges_.back(), range)) {
      ranges_.back().high = std::move(range.high);
      ranges_.back().high_inclusive = range.high_inclusive;
    }
  }
}

ValueSet ValueSet::OneOf(std::vector<Scalar> values) {
  if (!std::is_sorted(values.begin(), values.end())) std::sort(values.begin(), values.end());
  ValueSet set;
  set.ranges_.reserve(values.size());
  for (const Scalar& value : values) {
    if (set.empty() || set.ranges_.back().low != value) set.ranges_.push_back(Range::Point(value));
  }
  return set;
}

ValueSet ValueSet::Below(const Scalar& value, bool inclusive) {
  return ValueSet({{.high = value, .high_inclusive = inclusive && !value.is_null()}});
}

ValueSet ValueSet::Above(const Scalar& value, bool inclusive) {
  return ValueSet({{.low = value, .low_inclusive = inclusive, .high_inclusive = false}});
}

ValueSet ValueSet::StartingWith(std::string_view prefix) {
  std::string next(prefix);
  while (!next.empty() && next.back() == '\xff') next.pop_back();
  if (!next.empty()) next.back() = static_cast<char>(static_cast<uint8_t>(next.back()) + 1);
  return ValueSet({{Scalar::Bytes(prefix), next.empty() ? Scalar() : Scalar::Bytes(next), true, false}});
}

bool ValueSet::Contains(const Scalar& value) const {
  const auto found = std::ranges::partition_point(ranges_, [&](const Range& own) { return own.EndsBefore(value); });
  return found != ranges_.end() && !found->StartsAfter(value);
}

bool ValueSet::ContainsAll(const Scalar& least, const Scalar& greatest) const {
  const auto found = std::ranges::partition_point(ranges_, [&](const Range& own) { return own.EndsBefore(least); });
  return found != ranges_.end() && !found->StartsAfter(least) && !found->EndsBefore(greatest);
}

bool ValueSet::has_only_points() const {
  return std::ranges::all_of(ranges_, &Range::is_point);
}

bool ValueSet::Overlaps(const Range& range) const {
  const auto found = std::ranges::partition_point(ranges_, [&](const Range& own) { return Precedes(own, range); });
  return found != ranges_.end() && !Precedes(range, *found);
}

ValueSet ValueSet::Intersect(const ValueSet& other) const {
  ValueSet both;
  auto left = ranges_.begin();
  auto right = other.ranges_.begin();
  while (left != ranges_.end() && right != other.ranges_.end()) {
    const Range& start = StartsEarlier(*left, *right) ? *right : *left;
    auto& ending = EndsEarlier(*left, *right) ? left : right;
    Range overlap{start.low, ending->high, start.low_inclusive, ending->high_inclusive};
    if (!overlap.empty()) both.ranges_.push_back(std::move(overlap));
    ++ending;
  }
  return both;
}

ValueSet ValueSet::Complement() const {
  std::vector<Range> gaps(1);
  for (const Range& range : ranges_) {
    gaps.back().high = range.low;
    gaps.back().high_inclusive = !range.low_inclusive;
    gaps.push_back({.low = range.high, .low_inclusive = !range.high_inclusive});
  }
  return ValueSet(std::move(gaps));
}

void Restrict(Predicate& predicate, const Predicate& other) {
  for (const auto& [term, values] : other) Restrict(predicate, term, values);
}

void Restrict(Predicate& predicate, const Term& term, ValueSet values) {
  const auto [known, added] = predicate.try_emplace(term);
  known->second = added ? std::move(values) : known->second.Intersect(values);
}

Predicate AnyOf(const std::vector<Predicate>& alternatives) {
  Predicate any;
  if (alternatives.empty()) return any;
  for (const auto& constrained : alternatives.front()) {
    const Term& term = constrained.first;
    if (!std::ranges::all_of(alternatives, [&](const Predicate& one) { return one.contains(term); })) continue;
    std::vector<Range> ranges;
    for (const Predicate& one : alternatives) std::ranges::copy(one.at(term).ranges(), std::back_inserter(ranges));
    any.emplace(term, ValueSet(std::move(ranges)));
  }
  return any;
}

void Condition::Restrict(Condition other) {
  for (auto& [term, values] : other.all) lakedex::Restrict(all, term, std::move(values));
  std::ranges::move(other.any, std::back_inserter(any));
  for (Clue& clue : other.clues) {
    if (std::ranges::find(clues, clue) == clues.end()) clues.push_back(std::move(clue));
  }
}

Condition Condition::Either(std::vector<Condition> alternatives) {
  std::vector<Predicate> predicates;
  predicates.reserve(alternatives.size());
  for (const Condition& one : alternatives) predicates.push_back(one.all);
  Condition either{AnyOf(predicates)};
  const auto is_plain = [](const Condition& one) {
    return one.all.size() == 1 && one.any.empty() && one.clues.empty();
  };
  if (either.all.empty() || !std::ranges::all_of(alternatives, is_plain)) either.any.push_back(std::move(alternatives));
  return either;
}

}  // namespace lakedex
