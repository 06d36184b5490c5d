#include "duckdb/base/values.h"
#include "duckdb/files/row_source.h"
#include "table/avro/columns.h"

namespace lakedex::duck {
namespace {

void CopyIds(const Field& field, db::MultiFileColumnDefinition& column) {
  if (!field.is_identified_by_name()) column.identifier = Value::INTEGER(field.id);
  FileColumns& parts = field.kind == TypeKind::kMap ? column.children.front().children : column.children;
  for (size_t i = 0; i < field.children.size(); ++i) CopyIds(field.children[i], parts[i]);
}

void SetBytes(std::string_view bytes, Vector& result, idx_t row) {
  if (result.GetType().id() == LogicalTypeId::VARCHAR && !Value::StringIsValid(bytes.data(), bytes.size())) {
    Fail(ErrorKind::kCorrupt, "a string is not valid UTF-8");
  }
  MutableData<db::string_t>(result)[row] = db::StringVector::AddStringOrBlob(result, bytes.data(), bytes.size());
}

void ReadAvroValue(const avro::Node& declared, ByteReader& in, Vector& result, idx_t row);

void ReadAvroItems(const avro::Node& node, ByteReader& in, Vector& result, idx_t row) {
  const idx_t first = db::ListVector::GetListSize(result);
  idx_t end = first;
  while (const uint64_t count = avro::NextItems(in)) {
    db::ListVector::Reserve(result, end + count);
    Vector& items = db::ListVector::GetEntry(result);
    for (const idx_t last = end + count; end < last; ++end) {
      if (node.type == avro::Type::kMap) SetBytes(in.Take(in.Zigzag()), StructField(items, 0), end);
      Vector& values = node.type == avro::Type::kMap ? StructField(items, 1) : items;
      ReadAvroValue(*node.members.front().node, in, values, end);
    }
    db::ListVector::SetListSize(result, end);
  }
  MutableData<db::list_entry_t>(result)[row] = {first, end - first};
}

void ReadAvroValue(const avro::Node& declared, ByteReader& in, Vector& result, idx_t row) {
  const avro::Node* node = avro::Present(declared, in);
  if (node == nullptr) return FlatVector::SetNull(result, row, true);
  if (node->type == avro::Type::kRecord) {
    for (size_t i = 0; i < node->members.size(); ++i)
      ReadAvroValue(*node->members[i].node, in, StructField(result, i), row);
  } else if (node->type == avro::Type::kArray || node->type == avro::Type::kMap) {
    ReadAvroItems(*node, in, result, row);
  } else if (node->kind == "enum") {
    const auto symbol = static_cast<uint64_t>(in.Zigzag());
    if (symbol >= node->symbols.size()) Fail(ErrorKind::kCorrupt, "an Avro enum has no such symbol");
    SetBytes(node->symbols[symbol], result, row);
  } else if (result.GetType().InternalType() == db::PhysicalType::VARCHAR) {
    SetBytes(avro::ReadBytes(*node, in), result, row);
  } else if (node->type == avro::Type::kLong && node->logical_type.ends_with("-millis") &&
             !result.GetType().IsIntegral()) {
    SetScalar(Scalar::Integer(Int128{in.Zigzag()} * 1000), result, row);
  } else {
    SetScalar(avro::ReadScalar(*node, in), result, row);
  }
}

class AvroSource : public RowSource {
 public:
  explicit AvroSource(std::string bytes) : bytes_(std::move(bytes)), file_(bytes_), records_(file_) {
    for (const Field& field : avro::ColumnsOf(file_.root())) {
      CopyIds(field, columns_.emplace_back(FileColumnOf(field.name, TypeOf(field))));
    }
  }

  bool Next(const std::vector<idx_t>& wanted, DataChunk& chunk) override {
    std::vector<Vector*> results(columns_.size());
    for (size_t i = 0; i < wanted.size(); ++i) results[wanted[i]] = &chunk.data[i];
    idx_t row = 0;
    for (ByteReader* record = nullptr; row < STANDARD_VECTOR_SIZE && (record = records_.Next()) != nullptr; ++row) {
      for (size_t i = 0; i < results.size(); ++i) {
        const avro::Node& node = *file_.root().members[i].node;
        if (results[i] == nullptr) {
          avro::Skip(node, *record);
        } else {
          ReadAvroValue(node, *record, *results[i], row);
        }
      }
    }
    SetRows(chunk, row);
    return row > 0;
  }

 private:
  std::string bytes_;
  avro::File file_;
  avro::RecordCursor records_;
};

}  // namespace

std::unique_ptr<RowSource> OpenAvro(Store& store, const DataFile& file) {
  if (file.access && file.access->content) return std::make_unique<AvroSource>(file.access->content(store));
  return std::make_unique<AvroSource>(ReadingListed([&] { return store.ReadLarge(file.path); }));
}

}  // namespace lakedex::duck
