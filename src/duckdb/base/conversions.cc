#include "duckdb/base/conversions.h"

#include <cmath>
#include <map>
#include <ranges>

#include "common/calendar.h"
#include "duckdb/base/time_zone.h"
#include "duckdb/base/values.h"

namespace lakedex::duck {
namespace {

constexpr int64_t kMicrosPerDay = 86'400'000'000;

// Of the integers that stand for a type's values. Both ends belong to it, and a missing one is open.
struct Interval {
  std::optional<Int128> low;
  std::optional<Int128> high;

  // Ranges of doubles have their own way.
  static Interval Of(const Range& range) {
    Interval interval;
    if (range.low.is_integer()) interval.low = range.low.integer() + (range.low_inclusive || IsHuge(range.low) ? 0 : 1);
    if (range.high.is_integer()) {
      interval.high = range.high.integer() - (range.high_inclusive || IsHuge(range.high) ? 0 : 1);
    }
    return interval;
  }
  Range ToRange() const {
    return {low ? Scalar::Integer(*low) : Scalar(Scalar::Lowest{}), high ? Scalar::Integer(*high) : Scalar(), true,
            high.has_value()};
  }
  // Opens the ends that are this far from zero.
  void OpenFrom(Int128 limit) {
    for (auto* end : {&low, &high}) {
      if (*end && (**end >= limit || **end <= -limit)) end->reset();
    }
  }

 private:
  static bool IsHuge(const Scalar& end) { return end.integer() > kHuge || end.integer() < -kHuge; }
  static constexpr Int128 kHuge = Int128{1} << 126;
};

bool IsExactNumber(const LogicalType& type) {
  return (type.IsIntegral() && type.id() != LogicalTypeId::UHUGEINT) || type.id() == LogicalTypeId::DECIMAL;
}

// How many of its integers make 1.
Int128 ScaleOf(const LogicalType& number) {
  Int128 scale = 1;
  for (int i = number.id() == LogicalTypeId::DECIMAL ? db::DecimalType::GetScale(number) : 0; i > 0; --i) scale *= 10;
  return scale;
}

// How many of its integers make a day. 0 if it is no date or timestamp.
Int128 TicksPerDay(const LogicalType& type) {
  switch (type.id()) {
    case LogicalTypeId::DATE:
      return 1;
    case LogicalTypeId::TIMESTAMP:
    case LogicalTypeId::TIMESTAMP_TZ:
      return kMicrosPerDay;
    case LogicalTypeId::TIMESTAMP_NS:
      return Int128{kMicrosPerDay} * 1000;
    default:
      return 0;
  }
}

// Whether the cast of a value's text gives that value again.
bool RoundTrips(const LogicalType& type) {
  return IsExactNumber(type) || type.id() == LogicalTypeId::UUID || type.id() == LogicalTypeId::DATE ||
         type.id() == LogicalTypeId::TIMESTAMP || type.id() == LogicalTypeId::BOOLEAN;
}

bool CanFollow(const LogicalType& from, const LogicalType& to) {
  if (to == LogicalType::VARCHAR) return RoundTrips(from);
  return IsWidening(from, to) || (IsExactNumber(from) && (IsExactNumber(to) || to.IsFloating())) ||
         (TicksPerDay(from) > 0 && TicksPerDay(to) > 0);
}

// For a cast from a type with `from` integers to the unit, to one with `to`. A cast that loses digits may round either
// way, unless it `floors`.
Interval Rescaled(Interval interval, Int128 from, Int128 to, bool floors = false) {
  auto& [low, high] = interval;
  if (to >= from) {
    interval.OpenFrom(Int128{1} << 126);
    if (low) low = -FloorDivide(-*low, to / from);
    if (high) high = FloorDivide(*high, to / from);
    return interval;
  }
  const Int128 factor = from / to;
  interval.OpenFrom((Int128{1} << 125) / factor);
  if (low) low = (*low - (floors ? 0 : 1)) * factor;
  if (high) high = ((*high + 1) * factor) - (floors ? 1 : 0);
  return interval;
}

Interval BeforeRounding(const Range& range, const LogicalType& from, const LogicalType& to) {
  // The cast of a decimal takes several steps, each of which rounds.
  const int digits = (to.id() == LogicalTypeId::FLOAT ? 23 : 52) - (ScaleOf(from) == 1 ? 0 : 4);
  const auto end = [&](const Scalar& bound, int direction) -> std::optional<Int128> {
    if (!bound.is_real()) return std::nullopt;
    const long double scaled = bound.real() * static_cast<long double>(ScaleOf(from));
    if (!(std::abs(scaled) < 1e37L)) return std::nullopt;
    const long double widened = scaled + (direction * std::ldexp(std::abs(scaled), -digits));
    return static_cast<Int128>(direction < 0 ? std::ceil(widened) : std::floor(widened));
  };
  return {end(range.low, -1), end(range.high, 1)};
}

// A zone's clocks go back and skip ahead, so an end moves by the least or the greatest offset of the days around it.
class ZoneShift {
 public:
  explicit ZoneShift(ClientContext& context) : context_(context) {}

  // To local times from instants if `direction` is 1, and the other way if it is -1.
  Interval Apply(Interval interval, int direction) {
    // Beyond about the year 9999, and for infinity, the zone's casts fail or do nothing.
    interval.OpenFrom(Int128{kMicrosPerDay} * 2'932'000);
    auto& [low, high] = interval;
    if (low) *low += direction > 0 ? OffsetsNear(*low).first : -OffsetsNear(*low).second;
    if (high) *high += direction > 0 ? OffsetsNear(*high).second : -OffsetsNear(*high).first;
    return interval;
  }

 private:
  std::pair<int64_t, int64_t> OffsetsNear(Int128 time) {
    const auto day = static_cast<int64_t>(FloorDivide(time, kMicrosPerDay));
    const auto [known, is_new] = by_day_.try_emplace(day, INT64_MAX, INT64_MIN);
    auto& [least, greatest] = known->second;
    for (int64_t near = day - 3; is_new && near <= day + 4; ++near) {
      const int64_t offset = LocalTimeIn(context_, near * kMicrosPerDay) - (near * kMicrosPerDay);
      least = std::min(least, offset);
      greatest = std::max(greatest, offset);
    }
    return known->second;
  }

  ClientContext& context_;
  std::map<int64_t, std::pair<int64_t, int64_t>> by_day_;
};

Interval BeforeTimeCast(Interval interval, const LogicalType& from, const LogicalType& to, ZoneShift& zone) {
  // Infinity has the greatest integer of each type, whatever its unit.
  const auto open_infinite = [&](const LogicalType& type) {
    interval.OpenFrom((type.id() == LogicalTypeId::DATE ? INT32_MAX : INT64_MAX) - 1);
  };
  open_infinite(to);
  const bool is_from_nanos = from.id() == LogicalTypeId::TIMESTAMP_NS;
  interval = Rescaled(interval, kMicrosPerDay, TicksPerDay(to), !is_from_nanos);
  if (to.id() == LogicalTypeId::TIMESTAMP_TZ) interval = zone.Apply(interval, 1);
  if (from.id() == LogicalTypeId::TIMESTAMP_TZ) interval = zone.Apply(interval, -1);
  interval = Rescaled(interval, TicksPerDay(from), kMicrosPerDay);
  open_infinite(from);
  return interval;
}

std::optional<ValueSet> Parsed(const ValueSet& texts, const LogicalType& type) {
  if (!texts.has_only_points()) return std::nullopt;
  std::vector<Scalar> values;
  for (const Range& text : texts.ranges()) {
    if (const auto value = TryCast(Value(text.low.bytes()), type)) values.push_back(ScalarOf(*value));
  }
  return ValueSet::OneOf(std::move(values));
}

std::optional<ValueSet> BeforeCast(ClientContext& context, const ValueSet& values, const LogicalType& from,
                                   const LogicalType& to) {
  if (IsWidening(from, to)) return values;
  if (to == LogicalType::VARCHAR) return Parsed(values, from);
  const bool has_zone = from.id() == LogicalTypeId::TIMESTAMP_TZ || to.id() == LogicalTypeId::TIMESTAMP_TZ;
  if (has_zone && !HasGregorianCalendar(context)) return std::nullopt;
  ZoneShift zone(context);
  std::vector<Range> ranges;
  for (const Range& range : values.ranges()) {
    const Interval interval = to.IsFloating()       ? BeforeRounding(range, from, to)
                              : IsExactNumber(from) ? Rescaled(Interval::Of(range), ScaleOf(from), ScaleOf(to))
                                                    : BeforeTimeCast(Interval::Of(range), from, to, zone);
    if (const Range before = interval.ToRange(); !before.empty()) ranges.push_back(before);
  }
  return ValueSet(std::move(ranges));
}

}  // namespace

std::optional<Converted> Converted::Read(const TermReader& terms, const Expression& expression) {
  if (const auto field = terms.ReadScalar(expression)) {
    Converted plain;
    plain.term_ = field->term();
    return plain;
  }
  const Expression* operand = CastOperand(expression);
  if (operand == nullptr || !CanFollow(ResultType(*operand), ResultType(expression))) return std::nullopt;
  auto converted = Read(terms, *operand);
  if (!converted) return std::nullopt;
  if (converted->types_.empty()) converted->types_.push_back(ResultType(*operand));
  converted->types_.push_back(ResultType(expression));
  return converted;
}

std::optional<ValueSet> Converted::Preimage(ClientContext& context, ValueSet values) const {
  // TRY_CAST makes NULL of other values too.
  if (!types_.empty() && values.Contains(Scalar())) return std::nullopt;
  std::optional<ValueSet> before = std::move(values);
  for (size_t i = types_.size(); before && i > 1; --i)
    before = BeforeCast(context, *before, types_[i - 2], types_[i - 1]);
  return before;
}

}  // namespace lakedex::duck
