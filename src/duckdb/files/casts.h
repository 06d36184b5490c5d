#pragma once

#include "duckdb/compat/api.h"
#include "table/data_file.h"

namespace lakedex::duck {

// Of a column, or of a part of a nested one.
struct TypeChange {
  LogicalType from;
  LogicalType to;

  bool is_numeric() const { return from.IsNumeric() && to.IsNumeric(); }
};

// What must be cast when a plain file has `column` as `stored`. A struct's fields go by name.
std::vector<TypeChange> TypeChanges(const Field& stored, const Field& column);

// Whether it, or some part of it, has one of these kinds.
bool HasKind(const Field& field, std::initializer_list<TypeKind> kinds);

// As Host::CastOf.
std::string CastOf(const std::string& time_zone, const Field& stored, const Field& column, FileFormat format,
                   bool is_sampled);

}  // namespace lakedex::duck
