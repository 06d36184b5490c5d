#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "capi/owned.h"

namespace lakedex::capi {

// An immutable value of DuckDB's.
class Value {
 public:
  // Takes ownership.
  explicit Value(duckdb_value value);

  duckdb_value get() const { return value_->get(); }
  // It belongs to the value.
  duckdb_logical_type type() const { return duckdb_get_value_type(get()); }
  bool is_null() const { return duckdb_is_null_value(get()); }

 private:
  std::shared_ptr<const Owned<duckdb_value, duckdb_destroy_value>> value_;
};

struct Member {
  // Empty if it has none.
  std::string name;
  Value value;
};
using Members = std::vector<Member>;

Value TextValue(std::string_view text);
Value DecimalValue(std::string_view text);
Value ListValue(const Members& members);
Value StructValue(const Members& members);

// `what` says what they are, such as "option".
void RequireNames(const Members& members, std::string_view what);

}  // namespace lakedex::capi
