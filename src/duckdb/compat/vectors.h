#pragma once

#include "duckdb/compat/headers.h"

// In DuckDB 2 a vector knows its size. Whoever fills one must call SetSize or SetRows before handing it on.

namespace lakedex::duck {

#if LAKEDEX_DUCKDB_MAJOR == 1

// What DuckDB reads Parquet's instants in nanoseconds as, where that keeps them.
constexpr LogicalTypeId kZonedNanos = LogicalTypeId::INVALID;

template <typename T>
T* MutableData(Vector& flat) {
  return FlatVector::GetData<T>(flat);
}

inline db::ValidityMask& MutableValidity(Vector& flat) {
  return FlatVector::Validity(flat);
}

inline Vector& StructField(Vector& structs, idx_t place) {
  return *db::StructVector::GetEntries(structs)[place];
}

inline char* MutableBytes(db::BufferHandle& buffer) {
  return reinterpret_cast<char*>(buffer.Ptr());
}

inline void SetSize(Vector& /*flat*/, idx_t /*count*/) {}

inline void SetRows(DataChunk& chunk, idx_t count) {
  chunk.SetCardinality(count);
}

inline void Repeat(const Value& value, idx_t /*count*/, Vector& result) {
  result.Reference(value);
}

inline LogicalType WiderType(const LogicalType& left, const LogicalType& right) {
  return LogicalType::ForceMaxLogicalType(left, right);
}

inline std::optional<Value> TryCast(Value value, const LogicalType& type) {
  return value.DefaultTryCastAs(type) ? std::optional(std::move(value)) : std::nullopt;
}

#else

constexpr LogicalTypeId kZonedNanos = LogicalTypeId::TIMESTAMP_TZ_NS;

template <typename T>
T* MutableData(Vector& flat) {
  return FlatVector::GetDataMutable<T>(flat);
}

inline db::ValidityMask& MutableValidity(Vector& flat) {
  return FlatVector::ValidityMutable(flat);
}

inline Vector& StructField(Vector& structs, idx_t place) {
  return db::StructVector::GetEntries(structs)[place];
}

inline char* MutableBytes(db::BufferHandle& buffer) {
  return reinterpret_cast<char*>(buffer.GetDataMutable());
}

inline void SetSize(Vector& flat, idx_t count) {
  FlatVector::SetSize(flat, count);
}

inline void SetRows(DataChunk& chunk, idx_t count) {
  chunk.SetChildCardinality(count);
}

inline void Repeat(const Value& value, idx_t count, Vector& result) {
  result.Reference(value, db::count_t(count));
}

inline LogicalType WiderType(const LogicalType& left, const LogicalType& right) {
  return LogicalType::DefaultForceMaxLogicalType(left, right);
}

inline std::optional<Value> TryCast(const Value& value, const LogicalType& type) {
  std::string unused;
  const auto cast = value.DefaultTryCastAs(type, &unused);
  return cast ? std::optional(*cast) : std::nullopt;
}

#endif

}  // namespace lakedex::duck
