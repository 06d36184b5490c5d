#include "capi/value.h"

#include <algorithm>

#include "capi/failure.h"

namespace lakedex::capi {
namespace {

constexpr size_t kMostDigits = 38;

bool SameType(duckdb_logical_type left, duckdb_logical_type right) {
  if (duckdb_get_type_id(left) != duckdb_get_type_id(right)) return false;
  switch (duckdb_get_type_id(left)) {
    case DUCKDB_TYPE_DECIMAL:
      return duckdb_decimal_scale(left) == duckdb_decimal_scale(right);
    case DUCKDB_TYPE_LIST:
      return SameType(OwnedType(duckdb_list_type_child_type(left)).get(),
                      OwnedType(duckdb_list_type_child_type(right)).get());
    case DUCKDB_TYPE_STRUCT:
      if (duckdb_struct_type_child_count(left) != duckdb_struct_type_child_count(right)) return false;
      for (idx_t i = 0; i < duckdb_struct_type_child_count(left); ++i) {
        const OwnedText name(duckdb_struct_type_child_name(left, i));
        if (std::string_view(name.get()) != OwnedText(duckdb_struct_type_child_name(right, i)).get() ||
            !SameType(OwnedType(duckdb_struct_type_child_type(left, i)).get(),
                      OwnedType(duckdb_struct_type_child_type(right, i)).get())) {
          return false;
        }
      }
      return true;
    default:
      return true;
  }
}

// The same kind of type, in nanoseconds.
bool IsFiner(duckdb_logical_type fine, duckdb_logical_type coarse) {
  const std::pair ids(duckdb_get_type_id(fine), duckdb_get_type_id(coarse));
  return ids == std::pair(DUCKDB_TYPE_TIMESTAMP_NS, DUCKDB_TYPE_TIMESTAMP) ||
         ids == std::pair(DUCKDB_TYPE_TIME_NS, DUCKDB_TYPE_TIME);
}

std::vector<duckdb_value> HandlesOf(const Members& members) {
  std::vector<duckdb_value> handles;
  // DuckDB refuses a null pointer even for no values.
  handles.reserve(members.size() + 1);
  for (const Member& member : members) handles.push_back(member.value.get());
  return handles;
}

}  // namespace

Value::Value(duckdb_value value) {
  Owned<duckdb_value, duckdb_destroy_value> owned(value);
  if (value == nullptr) throw Failure(LAKEDEX_USAGE, "A value is out of the range of its type.");
  value_ = std::make_shared<decltype(owned)>(std::move(owned));
}

Value TextValue(std::string_view text) {
  duckdb_value value = duckdb_create_varchar_length(text.empty() ? "" : text.data(), text.size());
  // The text is not shown, since it may be a secret.
  if (value == nullptr) throw Failure(LAKEDEX_USAGE, "A text is not valid UTF-8.");
  return Value(value);
}

Value DecimalValue(std::string_view text) {
  std::string digits(text.substr(text.starts_with('-') ? 1 : 0));
  const size_t point = std::min(digits.find('.'), digits.size());
  digits.erase(point, 1);
  const size_t scale = digits.size() - point;
  const size_t width = std::max<size_t>(1, digits.size() - std::min(point, digits.find_first_not_of('0')));
  if (digits.empty() || digits.find_first_not_of("0123456789") != std::string::npos || width > kMostDigits) {
    throw Failure(LAKEDEX_USAGE, Quote(text), " is no decimal number of up to 38 digits, such as -12.50.");
  }
  __int128 number = 0;
  for (const char digit : digits) number = number * 10 + (digit - '0');
  if (text.starts_with('-')) number = -number;
  const duckdb_hugeint halves{static_cast<uint64_t>(number), static_cast<int64_t>(number >> 64)};
  return Value(duckdb_create_decimal({static_cast<uint8_t>(width), static_cast<uint8_t>(scale), halves}));
}

Value ListValue(const Members& members) {
  const Value null(duckdb_create_null_value());
  duckdb_logical_type type = null.type();
  uint8_t scale = 0;
  uint8_t whole_digits = 0;
  const auto is_decimal = [](duckdb_logical_type one) { return duckdb_get_type_id(one) == DUCKDB_TYPE_DECIMAL; };
  for (const auto& [name, value] : members) {
    if (!name.empty())
      throw Failure(LAKEDEX_USAGE, "The members of a list have no names, but one is ", Quote(name), ".");
    if (value.is_null()) continue;
    if (type == null.type() || IsFiner(value.type(), type)) type = value.type();
    if (is_decimal(type) && is_decimal(value.type())) {
      const uint8_t its_scale = duckdb_decimal_scale(value.type());
      scale = std::max(scale, its_scale);
      whole_digits = std::max<uint8_t>(whole_digits, duckdb_decimal_width(value.type()) - its_scale);
    } else if (!SameType(type, value.type()) && !IsFiner(type, value.type())) {
      // DuckDB would cast it, and might round it.
      throw Failure(LAKEDEX_USAGE, "The members of a list must be of one type.");
    }
  }
  if (size_t{whole_digits} + scale > kMostDigits) {
    throw Failure(LAKEDEX_USAGE, "The decimal numbers of a list must fit into the same 38 digits.");
  }
  const OwnedType decimal(is_decimal(type) ? duckdb_create_decimal_type(whole_digits + scale, scale) : nullptr);
  return Value(
      duckdb_create_list_value(is_decimal(type) ? decimal.get() : type, HandlesOf(members).data(), members.size()));
}

Value StructValue(const Members& members) {
  if (members.empty()) throw Failure(LAKEDEX_USAGE, "A struct needs at least one member.");
  RequireNames(members, "member of a struct");
  std::vector<duckdb_logical_type> types;
  std::vector<const char*> names;
  for (const auto& [name, value] : members) {
    types.push_back(value.type());
    names.push_back(name.c_str());
  }
  const OwnedType type(duckdb_create_struct_type(types.data(), names.data(), members.size()));
  return Value(duckdb_create_struct_value(type.get(), HandlesOf(members).data()));
}

void RequireNames(const Members& members, std::string_view what) {
  if (std::ranges::any_of(members, [](const Member& member) { return member.name.empty(); })) {
    throw Failure(LAKEDEX_USAGE, "Each ", what, " needs a name.");
  }
}

}  // namespace lakedex::capi
