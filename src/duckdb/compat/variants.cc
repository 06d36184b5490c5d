#include "duckdb/compat/variants.h"

#include "common/bytes.h"

namespace lakedex::duck {
namespace {

std::optional<std::string> TextOfScalar(const Value& value) {
  const LogicalTypeId id = value.type().id();
  const bool is_number = value.type().IsNumeric() && id != LogicalTypeId::FLOAT;
  if (value.IsNull() || (!is_number && id != LogicalTypeId::VARCHAR && id != LogicalTypeId::BOOLEAN))
    return std::nullopt;
  return value.ToString();
}

}  // namespace

#if LAKEDEX_DUCKDB_MAJOR == 1

std::optional<std::string> TextOfVariant(const Value& constant) {
  Vector one(constant);
  db::RecursiveUnifiedVectorFormat format;
  Vector::RecursiveToUnifiedFormat(one, 1, format);
  return TextOfScalar(db::VariantUtils::ConvertVariantToValue(db::UnifiedVariantVectorData(format), 0, 0));
}

#else

std::optional<std::string> TextOfVariant(const Value& constant) {
  using Rank = db::VariantComparisonType;
  if (constant.type().id() == LogicalTypeId::VARIANT) return TextOfScalar(db::VariantValue::GetValue(constant));
  std::string key = db::StringValue::Get(constant);
  if (key.size() < 2 || (key[0] != static_cast<char>(Rank::VARCHAR) && key[0] != static_cast<char>(Rank::NUMBER)))
    return std::nullopt;
  // After its rank, a string has each byte plus one, and a zero.
  if (key[0] == static_cast<char>(Rank::VARCHAR)) {
    for (char& byte : key) --byte;
    return key.substr(1, key.size() - 2);
  }
  // A number has its sign plus one. Unless it is 0, there follow its exponent, each digit plus one, and a zero; all
  // inverted if it is negative.
  constexpr size_t kFirstDigit = 10;
  if (key.size() < kFirstDigit + 2) return key.size() == 2 ? std::optional("0") : std::nullopt;
  const bool is_negative = key[1] == 0;
  for (char& byte : key) byte = static_cast<char>(is_negative ? ~byte : byte);
  const auto exponent =
      static_cast<int64_t>(ByteReader(std::string_view(key).substr(2)).BigEndian64() ^ (uint64_t{1} << 63));
  std::string digits = key.substr(kFirstDigit, key.size() - kFirstDigit - 1);
  for (char& digit : digits) digit += '0' - 1;
  return Concat(is_negative ? "-" : "", digits, "e", exponent + 1 - std::ssize(digits));
}

#endif

}  // namespace lakedex::duck
