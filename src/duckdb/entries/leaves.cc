#include "duckdb/entries/leaves.h"

#include "duckdb/base/values.h"
#include "duckdb/entries/entry_reader.h"
#include "duckdb/entries/shred.h"

namespace lakedex::duck {
namespace {

// Sends the leaves at one row of a vector.
using Sender = std::function<void(idx_t row)>;

void SendVariant(const db::UnifiedVariantVectorData& variants, idx_t row, size_t key, ValueSink& sink) {
  using Type = db::VariantLogicalType;
  using Loose = ValueSink::Loose;
  for (uint32_t i = 0; i < variants.GetValuesListEntry(row).length; ++i) {
    const Type type = variants.GetTypeId(row, i);
    if (type == Type::VARCHAR) {
      const db::string_t text = db::VariantUtils::DecodeStringData(variants, row, i);
      sink.AddLoose(key, Loose::kText, {text.GetData(), text.GetSize()});
    } else if (type == Type::BOOL_TRUE || type == Type::BOOL_FALSE) {
      sink.AddLoose(key, Loose::kText, type == Type::BOOL_TRUE ? "true" : "false");
    } else if ((type >= Type::INT8 && type <= Type::UINT128) || type == Type::DOUBLE || type == Type::DECIMAL) {
      sink.AddLoose(key, Loose::kNumber, db::VariantUtils::ConvertVariantToValue(variants, row, i).ToString());
    } else if (type != Type::VARIANT_NULL && type != Type::OBJECT && type != Type::ARRAY) {
      sink.AddLoose(key, Loose::kOther, "");
    }
  }
}

Sender SenderOfScalars(Vector& vector, size_t key, ValueSink& sink) {
  return WithStorageType(vector.GetType(), [&]<typename T>(T) -> Sender {
    return [values = FlatVector::GetData<T>(vector), id = vector.GetType().id(), key, &sink](idx_t row) {
      [[maybe_unused]] const bool is_uuid = id == LogicalTypeId::UUID;
      const T& value = values[row];
      if constexpr (std::is_same_v<T, db::string_t>) {
        sink.AddBytes(key, {value.GetData(), value.GetSize()});
      } else if constexpr (std::is_same_v<T, db::hugeint_t>) {
        is_uuid ? sink.AddBytes(key, ToBigEndian(WideOf(value, true))) : sink.AddInteger(key, WideOf(value, false));
      } else if constexpr (std::is_floating_point_v<T>) {
        sink.AddReal(key, value);
      } else {
        sink.AddInteger(key, value);
      }
    };
  });
}

Sender SenderOf(const Field& field, Vector& vector, idx_t count, size_t key, ValueSink& sink);

Sender SenderOfFields(const Field& field, Vector& structs, idx_t count, size_t key, ValueSink& sink) {
  std::vector<Sender> fields;
  fields.reserve(field.children.size());
  for (size_t i = 0; i < field.children.size(); ++i)
    fields.push_back(SenderOf(field.children[i], StructField(structs, i), count, key, sink));
  return [fields = std::move(fields)](idx_t row) {
    for (const Sender& send : fields) send(row);
  };
}

// For rows that are not NULL.
Sender SenderOfValues(const Field& field, Vector& vector, idx_t count, size_t key, ValueSink& sink) {
  if (field.is_scalar()) return SenderOfScalars(vector, key, sink);
  if (field.kind == TypeKind::kStruct) return SenderOfFields(field, vector, count, key, sink);
  if (field.kind == TypeKind::kVariant) {
    auto format = std::make_shared<db::RecursiveUnifiedVectorFormat>();
    Vector::RecursiveToUnifiedFormat(vector, count, *format);
    return [format, variants = db::UnifiedVariantVectorData(*format), key, &sink](idx_t row) {
      SendVariant(variants, row, key, sink);
    };
  }
  if (!field.is_nested()) return [](idx_t /*row*/) {};
  Vector& items = db::ListVector::GetEntry(vector);
  const idx_t size = db::ListVector::GetListSize(vector);
  Sender send = field.kind == TypeKind::kList ? SenderOf(field.children.front(), items, size, key, sink)
                                              : SenderOfFields(field, items, size, key, sink);
  return [lists = FlatVector::GetData<db::list_entry_t>(vector), send = std::move(send)](idx_t row) {
    for (idx_t i = 0; i < lists[row].length; ++i) send(lists[row].offset + i);
  };
}

Sender SenderOf(const Field& field, Vector& vector, idx_t count, size_t key, ValueSink& sink) {
  Sender send = SenderOfValues(field, vector, count, key, sink);
  const db::ValidityMask& validity = FlatVector::Validity(vector);
  if (validity.AllValid()) return send;
  return [&validity, send = std::move(send)](idx_t row) {
    if (validity.RowIsValid(row)) send(row);
  };
}

}  // namespace

void SendLeaves(DataChunk& entries, std::span<const Field> keys, ValueSink& sink) {
  for (Vector& vector : entries.data) FlattenDeeply(vector, entries.size());
  std::vector<Sender> senders;
  senders.reserve(keys.size());
  for (size_t key = 0; key < keys.size(); ++key)
    senders.push_back(SenderOf(keys[key], entries.data[key], entries.size(), key, sink));
  for (idx_t row = 0; row < entries.size(); ++row) {
    const int64_t pointer = FlatVector::GetData<int64_t>(entries.data.back())[row];
    sink.StartRow(FileOfPointer(pointer), PositionOfPointer(pointer));
    for (const Sender& send : senders) send(row);
  }
}

}  // namespace lakedex::duck
