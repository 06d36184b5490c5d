#include "capi/values.h"

#include <algorithm>
#include <exception>

#include "capi/failure.h"

using namespace lakedex::capi;

struct lakedex_values {
  Members members;
  std::exception_ptr failure;
};

namespace lakedex::capi {
namespace {

template <typename Make>
lakedex_code Add(lakedex_values* values, const char* name, const Make& make) {
  return Guarded([&] {
    Members& members = Required(values, "values")->members;
    try {
      Member member{name == nullptr ? "" : name, Value(make())};
      if (!member.name.empty()) {
        TextValue(member.name);  // checks the encoding
        if (std::ranges::count(members, member.name, &Member::name) > 0) {
          throw Failure(LAKEDEX_USAGE, Quote(member.name), " is given twice.");
        }
      }
      members.push_back(std::move(member));
    } catch (...) {
      if (!values->failure) values->failure = std::current_exception();
      throw;
    }
  });
}

std::string_view BytesAt(const void* bytes, size_t size, const char* argument) {
  return size == 0 ? "" : std::string_view(static_cast<const char*>(Required(bytes, argument)), size);
}

}  // namespace

const Members& MembersOf(const lakedex_values* values) {
  static const Members kNone;
  if (values == nullptr) return kNone;
  if (values->failure) std::rethrow_exception(values->failure);
  return values->members;
}

}  // namespace lakedex::capi

lakedex_code lakedex_values_new(lakedex_values** out) {
  return Guarded([&] {
    *Required(out, "out") = nullptr;
    *out = new lakedex_values;
  });
}

void lakedex_values_free(lakedex_values* values) {
  delete values;
}

lakedex_code lakedex_add_null(lakedex_values* values, const char* name) {
  return Add(values, name, duckdb_create_null_value);
}

lakedex_code lakedex_add_bool(lakedex_values* values, const char* name, bool value) {
  return Add(values, name, [&] { return duckdb_create_bool(value); });
}

lakedex_code lakedex_add_int64(lakedex_values* values, const char* name, int64_t value) {
  return Add(values, name, [&] { return duckdb_create_int64(value); });
}

lakedex_code lakedex_add_uint64(lakedex_values* values, const char* name, uint64_t value) {
  return Add(values, name, [&] { return duckdb_create_uint64(value); });
}

lakedex_code lakedex_add_float(lakedex_values* values, const char* name, float value) {
  return Add(values, name, [&] { return duckdb_create_float(value); });
}

lakedex_code lakedex_add_double(lakedex_values* values, const char* name, double value) {
  return Add(values, name, [&] { return duckdb_create_double(value); });
}

lakedex_code lakedex_add_decimal(lakedex_values* values, const char* name, const char* digits) {
  return Add(values, name, [&] { return DecimalValue(Required(digits, "digits")); });
}

lakedex_code lakedex_add_text(lakedex_values* values, const char* name, const char* text) {
  return Add(values, name, [&] { return TextValue(Required(text, "text")); });
}

lakedex_code lakedex_add_sized_text(lakedex_values* values, const char* name, const char* text, size_t size) {
  return Add(values, name, [&] { return TextValue(BytesAt(text, size, "text")); });
}

lakedex_code lakedex_add_blob(lakedex_values* values, const char* name, const void* bytes, size_t size) {
  return Add(values, name, [&] {
    return duckdb_create_blob(reinterpret_cast<const uint8_t*>(BytesAt(bytes, size, "bytes").data()), size);
  });
}

lakedex_code lakedex_add_uuid(lakedex_values* values, const char* name, const uint8_t* bytes) {
  return Add(values, name, [&] {
    Required(bytes, "bytes");
    duckdb_uhugeint number{};
    for (size_t i = 0; i < 8; ++i) {
      number.upper = number.upper << 8 | bytes[i];
      number.lower = number.lower << 8 | bytes[8 + i];
    }
    return duckdb_create_uuid(number);
  });
}

lakedex_code lakedex_add_date(lakedex_values* values, const char* name, int32_t days) {
  return Add(values, name, [&] { return duckdb_create_date({days}); });
}

lakedex_code lakedex_add_time(lakedex_values* values, const char* name, int64_t microseconds) {
  constexpr int64_t kDay = 86'400'000'000;
  return Add(values, name, [&] {
    if (microseconds < 0 || microseconds > kDay) throw Failure(LAKEDEX_USAGE, "A time must lie within the day.");
    return duckdb_create_time({microseconds});
  });
}

lakedex_code lakedex_add_time_ns(lakedex_values* values, const char* name, int64_t nanoseconds) {
  constexpr int64_t kDay = 86'400'000'000'000;
  return Add(values, name, [&] {
    if (nanoseconds < 0 || nanoseconds > kDay) throw Failure(LAKEDEX_USAGE, "A time must lie within the day.");
    return duckdb_create_time_ns({nanoseconds});
  });
}

lakedex_code lakedex_add_timestamp_ns(lakedex_values* values, const char* name, int64_t nanoseconds) {
  return Add(values, name, [&] { return duckdb_create_timestamp_ns({nanoseconds}); });
}

lakedex_code lakedex_add_timestamp(lakedex_values* values, const char* name, int64_t microseconds) {
  return Add(values, name, [&] { return duckdb_create_timestamp({microseconds}); });
}

lakedex_code lakedex_add_timestamp_tz(lakedex_values* values, const char* name, int64_t utc_microseconds) {
  return Add(values, name, [&] { return duckdb_create_timestamp_tz({utc_microseconds}); });
}

lakedex_code lakedex_add_interval(lakedex_values* values, const char* name, int32_t months, int32_t days,
                                  int64_t microseconds) {
  return Add(values, name, [&] { return duckdb_create_interval({months, days, microseconds}); });
}

lakedex_code lakedex_add_texts(lakedex_values* values, const char* name, const char* const* texts, size_t count) {
  return Add(values, name, [&] {
    Members members;
    for (size_t i = 0; i < count; ++i) {
      members.push_back({"", TextValue(Required(Required(texts, "texts")[i], "texts[i]"))});
    }
    return ListValue(members);
  });
}

lakedex_code lakedex_add_list(lakedex_values* values, const char* name, const lakedex_values* members) {
  return Add(values, name, [&] { return ListValue(MembersOf(members)); });
}

lakedex_code lakedex_add_struct(lakedex_values* values, const char* name, const lakedex_values* members) {
  return Add(values, name, [&] { return StructValue(MembersOf(members)); });
}
