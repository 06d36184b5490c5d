#include "table/iceberg/bounds.h"

#include <charconv>
#include <cmath>

namespace lakedex::iceberg {
namespace {

std::optional<Scalar> DecodeBound(TypeKind kind, std::string_view bytes) {
  using enum TypeKind;
  const size_t size = bytes.size();
  if (kind == kString || kind == kBinary) return Scalar::Bytes(bytes);
  if (kind == kBoolean && size == 1) return Scalar::Integer(bytes[0] == 0 ? 0 : 1);
  if (kind == kDecimal && size >= 1 && size <= sizeof(Int128)) return Scalar::Integer(FromBigEndian(bytes));
  if ((kind == kFloat && size == 4) || (kind == kDouble && (size == 4 || size == 8))) {
    const double value = size == 4 ? LoadFixed<float>(bytes.data()) : LoadFixed<double>(bytes.data());
    return std::isnan(value) ? std::nullopt : std::optional(Scalar::Real(value));
  }
  const bool may_be_narrow = kind == kInt || kind == kLong || kind == kDate;
  if (may_be_narrow && size == 4) return Scalar::Integer(LoadFixed<int32_t>(bytes.data()));
  if ((may_be_narrow || (kind >= kTime && kind <= kTimestampNs)) && size == 8) {
    return Scalar::Integer(LoadFixed<int64_t>(bytes.data()));
  }
  // Among the rest are UUIDs, which Java writers order as signed numbers.
  return std::nullopt;
}

}  // namespace

Range DecodeBounds(TypeKind kind, std::optional<std::string_view> lower, std::optional<std::string_view> upper) {
  Range open{.high_inclusive = false};
  const auto low = lower ? DecodeBound(kind, *lower) : std::nullopt;
  const auto high = upper ? DecodeBound(kind, *upper) : std::nullopt;
  // Writers that let a NaN into one bound got the other wrong too.
  if ((lower && !low) || (upper && !high)) return open;
  Range range = open;
  if (low) range.low = *low;
  if (high && high->is_bytes()) {
    // Some writers cut an upper bound short without raising it.
    range.high = ValueSet::StartingWith(high->bytes()).ranges().front().high;
  } else if (high) {
    range.high = *high;
    range.high_inclusive = true;
  }
  return range.empty() ? open : range;
}

std::string FromHex(std::string_view text) {
  std::string digits(text);
  std::erase(digits, '-');
  std::string bytes;
  for (size_t at = 0; at < digits.size(); at += 2) {
    uint8_t byte = 0;
    const char* pair = &digits[at];
    if (at + 1 == digits.size() || std::from_chars(pair, pair + 2, byte, 16).ptr != pair + 2) {
      Fail(ErrorKind::kCorrupt, Quote(text), " is not hexadecimal");
    }
    bytes.push_back(static_cast<char>(byte));
  }
  return bytes;
}

}  // namespace lakedex::iceberg
