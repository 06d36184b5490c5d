#pragma once

#include "duckdb/compat/api.h"
#include "table/schema.h"

namespace lakedex::duck {

LogicalType TypeOf(const Field& field);
// Identified by its name. Fails for a type that lakedex cannot read.
Field FieldOf(const std::string& name, const LogicalType& type);

// Calls `visit(T{})` with the C++ type that holds the values of a scalar column.
template <typename Visit>
auto WithStorageType(const LogicalType& type, const Visit& visit) {
  switch (type.InternalType()) {
    case db::PhysicalType::BOOL:
      return visit(bool{});
    case db::PhysicalType::INT8:
      return visit(int8_t{});
    case db::PhysicalType::UINT8:
      return visit(uint8_t{});
    case db::PhysicalType::UINT16:
      return visit(uint16_t{});
    case db::PhysicalType::UINT32:
      return visit(uint32_t{});
    case db::PhysicalType::UINT64:
      return visit(uint64_t{});
    case db::PhysicalType::INT16:
      return visit(int16_t{});
    case db::PhysicalType::INT32:
      return visit(int32_t{});
    case db::PhysicalType::INT64:
      return visit(int64_t{});
    case db::PhysicalType::INT128:
      return visit(db::hugeint_t{});
    case db::PhysicalType::FLOAT:
      return visit(float{});
    case db::PhysicalType::DOUBLE:
      return visit(double{});
    case db::PhysicalType::VARCHAR:
      return visit(db::string_t{});
    default:
      Fail(ErrorKind::kUnsupported, "The type ", type.ToString(), " is not supported here.");
  }
}

// DuckDB keeps a UUID as a 128-bit integer with the top bit flipped, so that it orders as its bytes do.
Int128 WideOf(db::hugeint_t value, bool is_uuid);
db::hugeint_t HugeOf(Int128 value, bool is_uuid);

// `value` has the type of a scalar column, or a wider one of its kind.
Scalar ScalarOf(const Value& value);
void SetScalar(const Scalar& scalar, Vector& flat, idx_t row);
// For a struct, anything but NULL gives the defaults of its fields.
Value ValueOf(const Scalar& scalar, const Field& field);

// Reads the values of a vector, or of the only field of nested structs, as Scalars.
class ScalarReader {
 public:
  ScalarReader(Vector& vector, idx_t count);
  Scalar At(idx_t row) const;

 private:
  const LogicalType* type_;
  db::UnifiedVectorFormat format_;
};

}  // namespace lakedex::duck
