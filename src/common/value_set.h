#pragma once

#include <map>
#include <vector>

#include "common/clue.h"

namespace lakedex {

// An interval in the order of Scalar. By default it holds everything, NULL included.
struct Range {
  Scalar low{Scalar::Lowest{}};
  Scalar high;
  bool low_inclusive = true;
  bool high_inclusive = true;

  static Range Point(const Scalar& value) { return {value, value}; }
  bool empty() const { return low > high || (low == high && !(low_inclusive && high_inclusive)); }
  bool is_point() const { return low == high; }
  bool StartsAfter(const Scalar& value) const { return low_inclusive ? low > value : low >= value; }
  bool EndsBefore(const Scalar& value) const { return high_inclusive ? high < value : high <= value; }
};

// A set of one column's values, as sorted ranges that do not overlap.
class ValueSet {
 public:
  ValueSet() = default;
  explicit ValueSet(std::vector<Range> ranges);

  static ValueSet Equal(const Scalar& value) { return ValueSet({Range::Point(value)}); }
  static ValueSet OneOf(std::vector<Scalar> values);
  // These four hold no NULL.
  static ValueSet NotNull() { return Below(Scalar(), false); }
  static ValueSet Below(const Scalar& value, bool inclusive);
  static ValueSet Above(const Scalar& value, bool inclusive);
  static ValueSet StartingWith(std::string_view prefix);

  const std::vector<Range>& ranges() const { return ranges_; }
  bool empty() const { return ranges_.empty(); }
  bool has_only_points() const;
  bool Contains(const Scalar& value) const;
  bool ContainsAll(const Scalar& least, const Scalar& greatest) const;
  bool Overlaps(const Range& range) const;
  ValueSet Intersect(const ValueSet& other) const;
  ValueSet Complement() const;

 private:
  std::vector<Range> ranges_;
};

// What is known about the rows that a query wants: each of these terms has a value in its set.
// It may admit more rows than the query's filter does, never fewer.
using Predicate = std::map<Term, ValueSet>;

// Narrows `predicate` to the rows that `other` admits too.
void Restrict(Predicate& predicate, const Predicate& other);
void Restrict(Predicate& predicate, const Term& term, ValueSet values);
// Admits at least every row that one of the alternatives admits.
Predicate AnyOf(const std::vector<Predicate>& alternatives);

// A predicate that keeps each OR over different columns.
struct Condition {
  Predicate all;
  // Of each list, at least one holds.
  std::vector<std::vector<Condition>> any;
  std::vector<Clue> clues;

  static Condition Of(Clue clue) { return {.clues = {std::move(clue)}}; }
  bool empty() const { return all.empty() && any.empty() && clues.empty(); }
  void Restrict(Condition other);
  static Condition Either(std::vector<Condition> alternatives);
};

}  // namespace lakedex
