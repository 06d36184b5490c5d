#include "duckdb/base/values.h"

namespace lakedex::duck {
namespace {

constexpr uint64_t kTopBit = uint64_t{1} << 63;

template <typename T>
Scalar ScalarOfStored(const T& value, const LogicalType& type) {
  if constexpr (std::is_same_v<T, db::string_t>) {
    return Scalar::Bytes({value.GetData(), value.GetSize()});
  } else if constexpr (std::is_same_v<T, db::hugeint_t>) {
    const bool is_uuid = type.id() == LogicalTypeId::UUID;
    return is_uuid ? Scalar::Bytes(ToBigEndian(WideOf(value, true))) : Scalar::Integer(WideOf(value, false));
  } else if constexpr (std::is_floating_point_v<T>) {
    return Scalar::Real(value);
  } else {
    return Scalar::Integer(value);
  }
}

template <typename T>
T StoredOf(const Scalar& scalar, Vector& owner) {
  if constexpr (std::is_same_v<T, db::string_t>) {
    return db::StringVector::AddStringOrBlob(owner, scalar.bytes().data(), scalar.bytes().size());
  } else if constexpr (std::is_same_v<T, db::hugeint_t>) {
    return scalar.is_bytes() ? HugeOf(FromBigEndian(scalar.bytes()), true) : HugeOf(scalar.integer(), false);
  } else if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(scalar.real());
  } else {
    return static_cast<T>(scalar.integer());
  }
}

}  // namespace

LogicalType TypeOf(const Field& field) {
  if (field.sql_type == LogicalType::JSON_TYPE_NAME) return LogicalType::JSON();
  if (!field.sql_type.empty()) return db::TransformStringToLogicalTypeId(field.sql_type);
  switch (field.kind) {
    case TypeKind::kBoolean:
      return LogicalType::BOOLEAN;
    case TypeKind::kInt:
      return LogicalType::INTEGER;
    case TypeKind::kLong:
      return LogicalType::BIGINT;
    case TypeKind::kFloat:
      return LogicalType::FLOAT;
    case TypeKind::kDouble:
      return LogicalType::DOUBLE;
    case TypeKind::kDecimal:
      return LogicalType::DECIMAL(field.precision, field.scale);
    case TypeKind::kDate:
      return LogicalType::DATE;
    case TypeKind::kTime:
      return LogicalType::TIME;
    case TypeKind::kTimestamp:
      return LogicalType::TIMESTAMP;
    case TypeKind::kTimestampTz:
      return LogicalType::TIMESTAMP_TZ;
    case TypeKind::kTimestampNs:
      return LogicalType::TIMESTAMP_NS;
    case TypeKind::kString:
      return LogicalType::VARCHAR;
    case TypeKind::kUuid:
      return LogicalType::UUID;
    case TypeKind::kBinary:
      return LogicalType::BLOB;
    case TypeKind::kList:
      return LogicalType::LIST(TypeOf(field.children[0]));
    case TypeKind::kMap:
      return LogicalType::MAP(TypeOf(field.children[0]), TypeOf(field.children[1]));
    case TypeKind::kUnknown:
      return LogicalType::SQLNULL;
    case TypeKind::kVariant:
      return LogicalType::VARIANT();
    case TypeKind::kGeometry:
      return field.coordinate_system.empty() ? LogicalType::GEOMETRY() : LogicalType::GEOMETRY(field.coordinate_system);
    case TypeKind::kStruct:
    case TypeKind::kOther:
      break;
  }
  db::child_list_t<LogicalType> children;
  for (const Field& child : field.children) children.emplace_back(Name(child.name), TypeOf(child));
  return LogicalType::STRUCT(std::move(children));
}

Field FieldOf(const std::string& name, const LogicalType& type) {
  using Id = LogicalTypeId;
  using Kind = TypeKind;
  constexpr int kDigitsOfUint64 = 20;
  static const std::map<Id, Kind> kKinds = {{Id::BOOLEAN, Kind::kBoolean},
                                            {Id::TINYINT, Kind::kInt},
                                            {Id::UTINYINT, Kind::kInt},
                                            {Id::SMALLINT, Kind::kInt},
                                            {Id::USMALLINT, Kind::kInt},
                                            {Id::INTEGER, Kind::kInt},
                                            {Id::UINTEGER, Kind::kLong},
                                            {Id::BIGINT, Kind::kLong},
                                            {Id::UBIGINT, Kind::kDecimal},
                                            {Id::DECIMAL, Kind::kDecimal},
                                            {Id::FLOAT, Kind::kFloat},
                                            {Id::DOUBLE, Kind::kDouble},
                                            {Id::DATE, Kind::kDate},
                                            {Id::TIME, Kind::kTime},
                                            {Id::TIMESTAMP, Kind::kTimestamp},
                                            {Id::TIMESTAMP_TZ, Kind::kTimestampTz},
                                            {Id::TIMESTAMP_NS, Kind::kTimestampNs},
                                            {kZonedNanos, Kind::kTimestampNs},
                                            {Id::VARCHAR, Kind::kString},
                                            {Id::UUID, Kind::kUuid},
                                            {Id::BLOB, Kind::kBinary},
                                            {Id::STRUCT, Kind::kStruct},
                                            {Id::LIST, Kind::kList},
                                            {Id::MAP, Kind::kMap},
                                            {Id::SQLNULL, Kind::kUnknown},
                                            {Id::VARIANT, Kind::kVariant},
                                            {Id::GEOMETRY, Kind::kGeometry},
                                            {Id::HUGEINT, Kind::kOther},
                                            {Id::UHUGEINT, Kind::kOther},
                                            {Id::INTERVAL, Kind::kOther},
                                            {Id::TIME_TZ, Kind::kOther},
                                            {Id::TIME_NS, Kind::kOther},
                                            {Id::TIMESTAMP_MS, Kind::kOther},
                                            {Id::TIMESTAMP_SEC, Kind::kOther}};
  const auto kind = kKinds.find(type.id());
  if (kind == kKinds.end()) {
    Fail(ErrorKind::kUnsupported, "The column ", Quote(name), " has the type ", type.ToString(),
         ", which is not supported.");
  }
  Field field{.name = name, .kind = kind->second};
  field.IdentifyBy(name);
  if (type.id() == Id::STRUCT) {
    for (const auto& [child, inner] : db::StructType::GetChildTypes(type)) {
      field.children.push_back(FieldOf(TextOf(child), inner));
    }
  } else if (type.id() == Id::LIST) {
    field.children = {FieldOf("element", db::ListType::GetChildType(type))};
  } else if (type.id() == Id::MAP) {
    field.children = {FieldOf("key", db::MapType::KeyType(type)), FieldOf("value", db::MapType::ValueType(type))};
  } else if (type.id() == Id::DECIMAL) {
    field.precision = db::DecimalType::GetWidth(type);
    field.scale = db::DecimalType::GetScale(type);
  } else if (type.id() == Id::UBIGINT) {
    field.precision = kDigitsOfUint64;
    field.sql_type = type.ToString();
  } else if (type.IsJSONType() || type.id() == kZonedNanos || field.kind == Kind::kOther ||
             (type.IsIntegral() && TypeOf(field) != type)) {
    field.sql_type = type.ToString();
  }
  return field;
}

Int128 WideOf(db::hugeint_t value, bool is_uuid) {
  return (Int128{static_cast<int64_t>(value.upper ^ (is_uuid ? kTopBit : 0))} << 64) | value.lower;
}

db::hugeint_t HugeOf(Int128 value, bool is_uuid) {
  return {static_cast<int64_t>(static_cast<uint64_t>(value >> 64) ^ (is_uuid ? kTopBit : 0)),
          static_cast<uint64_t>(value)};
}

Scalar ScalarOf(const Value& value) {
  if (value.IsNull()) return {};
  return WithStorageType(value.type(),
                         [&]<typename T>(T) { return ScalarOfStored(value.GetValueUnsafe<T>(), value.type()); });
}

void SetScalar(const Scalar& scalar, Vector& flat, idx_t row) {
  if (scalar.is_null()) return FlatVector::SetNull(flat, row, true);
  WithStorageType(flat.GetType(), [&]<typename T>(T) { MutableData<T>(flat)[row] = StoredOf<T>(scalar, flat); });
}

Value ValueOf(const Scalar& scalar, const Field& field) {
  const LogicalType type = TypeOf(field);
  if (scalar.is_null()) return Value(type);
  if (field.kind == TypeKind::kStruct) {
    db::vector<Value> children;
    for (const Field& child : field.children) children.push_back(ValueOf(child.initial_default, child));
    return Value::STRUCT(type, std::move(children));
  }
  Vector one(type, 1);
  SetScalar(scalar, one, 0);
  SetSize(one, 1);
  return one.GetValue(0);
}

ScalarReader::ScalarReader(Vector& vector, idx_t count) {
  Vector* inner = &vector;
  // The fields of a NULL struct are NULL too.
  while (inner->GetType().id() == LogicalTypeId::STRUCT) {
    inner->Flatten(count);
    inner = &StructField(*inner, 0);
  }
  type_ = &inner->GetType();
  inner->ToUnifiedFormat(count, format_);
}

Scalar ScalarReader::At(idx_t row) const {
  const idx_t at = format_.sel->get_index(row);
  if (!format_.validity.RowIsValid(at)) return {};
  return WithStorageType(
      *type_, [&]<typename T>(T) { return ScalarOfStored(db::UnifiedVectorFormat::GetData<T>(format_)[at], *type_); });
}

}  // namespace lakedex::duck
