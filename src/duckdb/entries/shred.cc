#include "duckdb/entries/shred.h"

#include "duckdb/base/values.h"

namespace lakedex::duck {
namespace {

// Where a value stands among its ancestors, in Parquet's terms.
struct Levels {
  // Of the value's first slot.
  uint8_t repetition = 0;
  // How many lists enclose it.
  uint8_t depth = 0;
  // Up to its parent.
  uint8_t definition = 0;
};

template <typename T>
void AppendValues(const T* values, idx_t count, bool is_uuid, PrimitiveData& data) {
  if constexpr (std::is_same_v<T, db::string_t>) {
    size_t end = data.bytes.size();
    const size_t first_slot = data.offsets.size() - 1;
    for (idx_t i = 0; i < count; ++i) data.offsets.push_back(static_cast<uint32_t>(end += values[i].GetSize()));
    if (end > INT32_MAX) {
      Fail(ErrorKind::kUnsupported, "A column's values are too large for an index. Leave the column out.");
    }
    data.bytes.resize(end);
    for (idx_t i = 0; i < count; ++i) {
      std::memcpy(&data.bytes[data.offsets[first_slot + i]], values[i].GetData(), values[i].GetSize());
    }
  } else if constexpr (std::is_same_v<T, db::hugeint_t>) {
    for (idx_t i = 0; i < count; ++i) data.AddBytes(ToBigEndian(WideOf(values[i], is_uuid)));
  } else if constexpr (std::is_same_v<T, uint64_t>) {
    for (idx_t i = 0; i < count; ++i) data.AddBytes(ToBigEndian(values[i]));
  } else if constexpr (std::is_floating_point_v<T>) {
    data.reals.insert(data.reals.end(), values, values + count);
  } else {
    data.integers.insert(data.integers.end(), values, values + count);
  }
}

void ShredScalars(Vector& vector, idx_t first, idx_t count, Levels levels, const PrimitiveColumn& primitive,
                  PrimitiveData& data) {
  const db::ValidityMask& validity = FlatVector::Validity(vector);
  const bool is_uuid = vector.GetType().id() == LogicalTypeId::UUID;
  WithStorageType(vector.GetType(), [&]<typename T>(T) {
    for (idx_t row = first, end = first + count; row < end; ++row) {
      idx_t next_null = validity.AllValid() ? end : row;
      while (next_null < end && validity.RowIsValid(next_null)) ++next_null;
      AppendValues(FlatVector::GetData<T>(vector) + row, next_null - row, is_uuid, data);
      data.definitions.insert(data.definitions.end(), next_null - row, primitive.max_definition);
      if (primitive.max_repetition > 0) {
        data.repetitions.insert(data.repetitions.end(), next_null - row, levels.repetition);
      }
      row = next_null;
      if (row < end) data.AddNull(primitive, levels.repetition, levels.definition);
    }
  });
}

void ShredValue(const Field& field, Vector& vector, idx_t row, Levels levels, bool required,
                const PrimitiveColumn* primitives, PrimitiveData* data);

void ShredChildren(const Field& field, Vector& vector, idx_t row, Levels levels, const PrimitiveColumn* primitives,
                   PrimitiveData* data) {
  for (size_t i = 0, primitive = 0; i < field.children.size(); primitive += PrimitiveCount(field.children[i++])) {
    Vector& child = field.kind == TypeKind::kList ? vector : StructField(vector, i);
    ShredValue(field.children[i], child, row, levels, field.kind == TypeKind::kMap && i == 0, primitives + primitive,
               data + primitive);
  }
}

void ShredValue(const Field& field, Vector& vector, idx_t row, Levels levels, bool required,
                const PrimitiveColumn* primitives, PrimitiveData* data) {
  const auto stop_here = [&] {
    for (size_t i = 0; i < PrimitiveCount(field); ++i)
      data[i].AddNull(primitives[i], levels.repetition, levels.definition);
  };
  if (required && FlatVector::IsNull(vector, row)) Fail(ErrorKind::kCorrupt, "A map in the table has a NULL key.");
  if (!field.is_nested()) return ShredScalars(vector, row, 1, levels, *primitives, *data);
  if (FlatVector::IsNull(vector, row)) return stop_here();
  if (!required) ++levels.definition;
  if (field.kind == TypeKind::kStruct) return ShredChildren(field, vector, row, levels, primitives, data);
  const db::list_entry_t list = FlatVector::GetData<db::list_entry_t>(vector)[row];
  if (list.length == 0) return stop_here();
  ++levels.definition;
  ++levels.depth;
  for (idx_t i = 0; i < list.length; ++i, levels.repetition = levels.depth) {
    ShredChildren(field, db::ListVector::GetEntry(vector), list.offset + i, levels, primitives, data);
  }
}

}  // namespace

void Shred(const Field& field, Vector& vector, idx_t first, idx_t count, const PrimitiveColumn* primitives,
           PrimitiveData* data) {
  if (!field.is_nested()) return ShredScalars(vector, first, count, {}, *primitives, *data);
  for (idx_t row = first; row < first + count; ++row) ShredValue(field, vector, row, {}, false, primitives, data);
}

void FlattenDeeply(Vector& vector, idx_t count) {
  vector.Flatten(count);
  if (vector.GetType().InternalType() == db::PhysicalType::LIST) {
    FlattenDeeply(db::ListVector::GetEntry(vector), db::ListVector::GetListSize(vector));
  } else if (vector.GetType().InternalType() == db::PhysicalType::STRUCT) {
    for (idx_t i = 0; i < db::StructType::GetChildCount(vector.GetType()); ++i)
      FlattenDeeply(StructField(vector, i), count);
  }
}

}  // namespace lakedex::duck
