#include "table/file_filter.h"

#include <algorithm>
#include <limits>

#include "common/calendar.h"
#include "common/hash.h"
#include "table/folder_pruning.h"

namespace lakedex {
namespace {

using Kind = Transform::Kind;

bool Admits(const ValueSet& wanted, const Field& column, const Bounds& bounds) {
  const bool is_real = column.kind == TypeKind::kFloat || column.kind == TypeKind::kDouble;
  return (bounds.values && wanted.Overlaps(*bounds.values)) || (bounds.may_have_null && wanted.Contains(Scalar())) ||
         (is_real && bounds.may_have_nan && wanted.Contains(Scalar::Real(std::numeric_limits<double>::quiet_NaN())));
}

// The first instant of the n-th year, month, day or hour from 1970.
Int128 StartNanos(Kind unit, int64_t n) {
  if (unit == Kind::kHour) return Int128{n} * (kNanosPerDay / 24);
  if (unit == Kind::kDay) return Int128{n} * kNanosPerDay;
  const int64_t months = unit == Kind::kYear ? n * 12 : n;
  const auto years = static_cast<int64_t>(FloorDivide(months, 12));
  return Int128{DayOfDate({1970 + years, static_cast<int>(months - (years * 12)) + 1, 1})} * kNanosPerDay;
}

std::optional<Range> TimesOf(Kind unit, TypeKind kind, Int128 first, Int128 last) {
  const bool micros = kind == TypeKind::kTimestamp || kind == TypeKind::kTimestampTz;
  if (!micros && kind != TypeKind::kTimestampNs && (kind != TypeKind::kDate || unit == Kind::kHour)) {
    return std::nullopt;
  }
  if (first != static_cast<int32_t>(first) || last != static_cast<int32_t>(last)) return std::nullopt;
  Int128 tick = micros ? 1000 : 1;
  if (kind == TypeKind::kDate) tick = kNanosPerDay;
  // Early Iceberg writers rounded times before 1970 up instead of down.
  if (first <= 0) --first;
  return Range{Scalar::Integer(StartNanos(unit, static_cast<int64_t>(first)) / tick),
               Scalar::Integer(StartNanos(unit, static_cast<int64_t>(last) + 1) / tick), true, false};
}

std::optional<Range> Untruncated(int width, const Range& truncated) {
  if (truncated.high.is_bytes()) {
    if (std::ssize(truncated.high.bytes()) < width) return truncated;
    return Range{truncated.low, ValueSet::StartingWith(truncated.high.bytes()).ranges().front().high, true, false};
  }
  if (!truncated.high.is_integer()) return std::nullopt;
  const Int128 last = truncated.high.integer();
  // Truncating the lowest integers wraps around to the highest.
  const auto may_have_wrapped = [&](Int128 highest) { return last <= highest && last + width > highest; };
  if (may_have_wrapped(INT32_MAX) || may_have_wrapped(INT64_MAX) || last != static_cast<int64_t>(last)) {
    return std::nullopt;
  }
  return Range{truncated.low, Scalar::Integer(last + width), true, false};
}

// The column's values whose partition values lie in `partitions`, or nothing if that could be any.
std::optional<Range> SourceValues(const Transform& transform, const Field& column, const Range& partitions) {
  if (transform.kind == Kind::kIdentity || transform.kind == Kind::kTruncate) {
    if (!column.Holds(partitions.low) || !column.Holds(partitions.high)) return std::nullopt;
    return transform.kind == Kind::kIdentity ? partitions : Untruncated(transform.parameter, partitions);
  }
  if (!partitions.low.is_integer() || !partitions.high.is_integer()) return std::nullopt;
  return TimesOf(transform.kind, column.kind, partitions.low.integer(), partitions.high.integer());
}

std::optional<ValueSet> BucketsOf(const ValueSet& values, TypeKind kind, int count) {
  std::vector<Range> buckets;
  for (const Range& range : values.ranges()) {
    if (!range.is_point()) return std::nullopt;
    if (range.low.is_null()) continue;
    const auto hash = BucketHash(range.low, kind);
    if (!hash) return std::nullopt;
    buckets.push_back(Range::Point(Scalar::Integer((*hash & INT32_MAX) % count)));
  }
  return ValueSet(std::move(buckets));
}

}  // namespace

std::optional<int32_t> BucketHash(const Scalar& value, TypeKind kind) {
  if (value.is_bytes()) return static_cast<int32_t>(Murmur3(value.bytes()));
  if (!value.is_integer() || kind == TypeKind::kBoolean) return std::nullopt;
  std::string bytes;
  if (kind == TypeKind::kDecimal) {
    bytes = ToShortestBigEndian(value.integer());
  } else {
    PutFixed(bytes, static_cast<int64_t>(FloorDivide(value.integer(), kind == TypeKind::kTimestampNs ? 1000 : 1)));
  }
  return static_cast<int32_t>(Murmur3(bytes));
}

std::optional<int> BoundedId(const Term& term) {
  // An id that follows from a name is unique only among its siblings.
  if (!term.is_field() || (!term.path.empty() && term.path.back() < 0)) return std::nullopt;
  return term.path.empty() ? term.id : term.path.back();
}

FileFilter::FileFilter(const Predicate& predicate, const Schema& schema) {
  for (const auto& [term, values] : predicate) {
    const std::optional<int> id = BoundedId(term);
    if (!id) continue;
    const Field* column = term.is_column() ? schema.Find(*id) : schema.FindAtAnyDepth(*id);
    if (column != nullptr) wanted_.emplace(*id, Wanted{column, &values, !term.is_column()});
  }
}

bool FileFilter::MayMatch(const DataFile& file) const {
  for (const auto& [field_id, bounds] : file.bounds) {
    const auto wanted = wanted_.find(field_id);
    // Writers differ on whether the fields of a NULL struct count as NULL.
    if (wanted == wanted_.end() || (wanted->second.is_nested && wanted->second.values->Contains(Scalar()))) continue;
    if (!Admits(*wanted->second.values, *wanted->second.column, bounds)) return false;
  }
  return std::ranges::all_of(file.partition, [&](const PartitionValue& part) {
    if (!wanted_.contains(part.transform.source_id) || IsFolderHint(part)) return true;
    const bool is_null = part.value.is_null();
    return MayMatch(part.transform, {is_null ? std::nullopt : std::optional(Range::Point(part.value)), is_null, false});
  });
}

bool FileFilter::MayMatch(const std::vector<PartitionBounds>& partitions) const {
  return std::ranges::all_of(partitions,
                             [&](const PartitionBounds& part) { return MayMatch(part.transform, part.bounds); });
}

bool FileFilter::MayMatch(const Transform& transform, const Bounds& bounds) const {
  const auto found = wanted_.find(transform.source_id);
  if (found == wanted_.end() || transform.kind >= Kind::kVoid) return true;
  const Wanted& wanted = found->second;
  if (Admits(*wanted.values, *wanted.column, {std::nullopt, bounds.may_have_null, bounds.may_have_nan})) return true;
  if (!bounds.values || !wanted.values->Overlaps({.high_inclusive = false})) return false;
  if (transform.kind == Kind::kBucket) return MayMatchBuckets(transform, wanted, *bounds.values);
  const auto values = SourceValues(transform, *wanted.column, *bounds.values);
  return !values || wanted.values->Overlaps(*values);
}

bool FileFilter::MayMatchBuckets(const Transform& transform, const Wanted& wanted, const Range& buckets) const {
  if (!buckets.low.is_integer()) return true;
  const std::scoped_lock lock(mutex_);
  const auto [known, added] = buckets_.try_emplace({transform.source_id, transform.parameter});
  std::optional<ValueSet>& listed = known->second;
  if (added) listed = BucketsOf(*wanted.values, wanted.column->kind, transform.parameter);
  return !listed || listed->Overlaps(buckets);
}

}  // namespace lakedex
