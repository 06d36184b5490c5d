#include "index/runs/parquet_metadata.h"

#include "index/runs/page.h"
#include "parquet/thrift.h"

namespace lakedex {
namespace {

using parquet::Codec;
using parquet::ThriftStruct;
using parquet::ThriftType;

// The numbers and field ids below are those of parquet.thrift.
enum class Repetition : uint8_t { kRequired = 0, kOptional = 1, kRepeated = 2 };
enum class Converted : uint8_t { kUtf8 = 0, kMap = 1, kList = 3, kDecimal = 5, kDate = 6 };

class SchemaWriter {
 public:
  explicit SchemaWriter(const Layout& layout) {
    Group("schema", Repetition::kRequired, layout.columns().size() + 2);
    for (size_t i = 0; i < layout.columns().size(); ++i) {
      Add(layout.columns()[i], Repetition::kOptional);
      if (i + 1 != layout.key_count()) continue;
      Add({.id = -1, .name = std::string(Layout::kFileColumn), .kind = TypeKind::kInt}, Repetition::kRequired);
      Add({.id = -1, .name = std::string(Layout::kPositionColumn)}, Repetition::kRequired);
    }
  }

  size_t count() const { return count_; }
  const std::string& elements() const { return elements_; }

 private:
  void Group(std::string_view name, Repetition repetition, size_t children, const Field* field = nullptr) {
    ++count_;
    ThriftStruct element(elements_);
    element.I32(3, repetition);
    element.Text(4, name);
    element.I32(5, children);
    if (field == nullptr) return;
    if (field->kind != TypeKind::kStruct) {
      element.I32(6, field->kind == TypeKind::kList ? Converted::kList : Converted::kMap);
    }
    if (!field->derivation) element.I32(9, field->id);
  }

  void Add(const Field& field, Repetition repetition) {
    if (!field.is_nested()) return AddScalar(field, repetition);
    const bool is_struct = field.kind == TypeKind::kStruct;
    Group(field.name, repetition, is_struct ? field.children.size() : 1, &field);
    if (!is_struct) {
      Group(field.kind == TypeKind::kList ? "list" : "key_value", Repetition::kRepeated, field.children.size());
    }
    for (const Field& child : field.children) {
      const bool is_map_key = field.kind == TypeKind::kMap && &child == field.children.data();
      Add(child, is_map_key ? Repetition::kRequired : Repetition::kOptional);
    }
  }

  // Times, nanosecond timestamps and UUIDs stay plain integers and bytes, since Spark refuses their annotations.
  void AddScalar(const Field& field, Repetition repetition) {
    ++count_;
    ThriftStruct element(elements_);
    element.I32(1, PhysicalOf(field));
    if (PhysicalOf(field) == Physical::kFixed16) element.I32(2, sizeof(Int128));
    element.I32(3, repetition);
    element.Text(4, field.name);
    if (field.kind == TypeKind::kString) element.I32(6, Converted::kUtf8);
    if (field.kind == TypeKind::kDate) element.I32(6, Converted::kDate);
    if (field.kind == TypeKind::kDecimal) {
      element.I32(6, Converted::kDecimal);
      element.I32(7, field.scale);
      element.I32(8, field.precision);
    }
    if (field.id >= 0 && !field.derivation) element.I32(9, field.id);
    if (field.kind != TypeKind::kTimestamp && field.kind != TypeKind::kTimestampTz) return;
    ThriftStruct logical_type = element.Struct(10);
    ThriftStruct timestamp = logical_type.Struct(8);
    timestamp.Bool(1, field.kind == TypeKind::kTimestampTz);
    timestamp.Struct(2).Struct(2);  // the unit: microseconds
  }

  size_t count_ = 0;
  std::string elements_;
};

void AppendColumnChunk(const PrimitiveColumn& primitive, const PageInfo& page, std::string& out) {
  ThriftStruct chunk(out);
  chunk.I64(2, 0);
  ThriftStruct metadata = chunk.Struct(3);
  metadata.I32(1, primitive.physical);
  metadata.List(2, ThriftType::kI32, 2);
  PutZigzag(out, static_cast<int64_t>(EncodingOf(primitive)));
  PutZigzag(out, static_cast<int64_t>(Encoding::kRle));
  metadata.List(3, ThriftType::kBinary, primitive.path.size());
  for (const std::string& name : primitive.path) PutString(out, name);
  metadata.I32(4, page.stored_size < page.plain_size ? Codec::kLz4Raw : Codec::kNone);
  metadata.I64(5, page.slots);
  metadata.I64(6, page.header_size + page.plain_size);
  metadata.I64(7, page.header_size + page.stored_size);
  metadata.I64(9, page.offset);
}

void AppendRowGroup(const Layout& layout, std::span<const PageInfo> pages, std::string& out) {
  ThriftStruct group(out);
  group.List(1, ThriftType::kStruct, pages.size());
  uint64_t plain_bytes = 0;
  for (size_t i = 0; i < pages.size(); ++i) {
    AppendColumnChunk(layout.primitives()[i], pages[i], out);
    plain_bytes += pages[i].header_size + pages[i].plain_size;
  }
  group.I64(2, plain_bytes);
  group.I64(3, pages.front().slots);
  group.I64(5, pages.front().offset);
  group.I64(6, pages.back().end() - pages.front().offset);
}

}  // namespace

void AppendPageHeader(const PrimitiveColumn& primitive, const PageInfo& page, std::string& out) {
  ThriftStruct header(out);
  header.I32(1, 0);  // a version 1 data page
  header.I32(2, page.plain_size);
  header.I32(3, page.stored_size);
  header.I32(4, static_cast<int32_t>(page.crc));
  ThriftStruct data = header.Struct(5);
  data.I32(1, page.slots);
  data.I32(2, EncodingOf(primitive));
  data.I32(3, Encoding::kRle);
  data.I32(4, Encoding::kRle);
}

void AppendFooter(const Layout& layout, const LeafDirectory& directory, std::string& out) {
  const size_t start = out.size();
  {
    ThriftStruct file(out);
    file.I32(1, 1);
    const SchemaWriter schema(layout);
    file.List(2, ThriftType::kStruct, schema.count());
    out += schema.elements();
    uint64_t rows = 0;
    for (size_t block = 0; block < directory.block_count(); ++block) rows += directory.RowsOf(block);
    file.I64(3, rows);
    file.List(4, ThriftType::kStruct, directory.block_count());
    for (size_t block = 0; block < directory.block_count(); ++block) {
      AppendRowGroup(layout, directory.PagesOf(block), out);
    }
    file.Text(6, "lakedex version 1");
  }
  parquet::EndFooter(start, out);
}

}  // namespace lakedex
