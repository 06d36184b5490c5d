#include "parquet/excerpt.h"

#include <algorithm>

#include "parquet/encodings.h"
#include "parquet/thrift.h"

namespace lakedex::parquet {
namespace {

std::string PackedBits(std::string_view bytes) {
  std::string bits((bytes.size() + 7) / 8, '\0');
  for (size_t i = 0; i < bytes.size(); ++i) bits[i / 8] = static_cast<char>(bits[i / 8] | (bytes[i] << (i % 8)));
  return bits;
}

void AppendPage(const Primitive& column, const ColumnRows& rows, std::string& out) {
  std::string start;
  if (column.max_repetition > 0) EncodeLevels(rows.repetition, column.max_repetition, start);
  if (column.max_definition > 0) EncodeLevels(rows.definition, column.max_definition, start);
  if (column.type == Type::kBoolean) start += PackedBits(rows.values);
  const std::string_view rest = column.type == Type::kBoolean ? std::string_view() : rows.values;
  {
    ThriftStruct header(out);
    header.I32(1, PageType::kData);
    header.I32(2, start.size() + rest.size());
    header.I32(3, start.size() + rest.size());
    ThriftStruct data = header.Struct(5);
    data.I32(1, rows.slots);
    data.I32(2, Encoding::kPlain);
    data.I32(3, Encoding::kRle);
    data.I32(4, Encoding::kRle);
  }
  out.append(start).append(rest);
}

}  // namespace

Projection::Projection(std::shared_ptr<const FileSchema> schema, std::vector<uint32_t> columns)
    : schema_(std::move(schema)), columns_(std::move(columns)) {
  AddNode(schema_->nodes().front(), 0, "");
}

void Projection::AddNode(const FileSchema::Node& node, size_t depth, const std::string& path) {
  ++element_count_;
  if (node.children.empty()) {
    elements_ += node.element;
    paths_.push_back({depth, path});
    return;
  }
  std::vector<const FileSchema::Node*> kept;
  for (const uint32_t place : node.children) {
    const FileSchema::Node& child = schema_->nodes()[place];
    const auto next = std::ranges::lower_bound(columns_, child.first);
    if (next != columns_.end() && *next < child.end) kept.push_back(&child);
  }
  elements_.append(node.element.begin(), node.child_count.begin());
  PutZigzag(elements_, std::ssize(kept));
  elements_.append(node.child_count.end(), node.element.end());
  for (const FileSchema::Node* child : kept) {
    std::string longer = path;
    PutString(longer, child->name);
    AddNode(*child, depth + 1, longer);
  }
}

std::string Projection::WriteExcerpt(uint64_t row_count, std::span<const ColumnRows> rows) const {
  constexpr size_t kBytesPerColumn = 96;
  size_t size = schema_->encoded().size();
  for (const ColumnRows& column : rows) size += column.MemoryBytes() + kBytesPerColumn;
  std::string out(kMagic);
  out.reserve(size);
  std::vector<uint64_t> starts = {out.size()};
  for (size_t i = 0; i < columns_.size(); ++i) {
    AppendPage(schema_->primitives()[columns_[i]], rows[i], out);
    starts.push_back(out.size());
  }
  AppendFooter(row_count, rows, starts, out);
  EndFooter(starts.back(), out);
  return out;
}

void Projection::AppendFooter(uint64_t row_count, std::span<const ColumnRows> rows, std::span<const uint64_t> starts,
                              std::string& out) const {
  ThriftStruct file(out);
  file.I32(1, 1);
  file.List(2, ThriftType::kStruct, element_count_);
  out += elements_;
  file.I64(3, row_count);
  file.List(4, ThriftType::kStruct, 1);
  {
    ThriftStruct group(out);
    group.List(1, ThriftType::kStruct, columns_.size());
    for (size_t i = 0; i < columns_.size(); ++i) {
      ThriftStruct chunk(out);
      chunk.I64(2, starts[i]);
      ThriftStruct column = chunk.Struct(3);
      column.I32(1, schema_->primitives()[columns_[i]].type);
      column.List(2, ThriftType::kI32, 2);
      for (const Encoding encoding : {Encoding::kPlain, Encoding::kRle}) PutZigzag(out, static_cast<int64_t>(encoding));
      column.List(3, ThriftType::kBinary, paths_[i].depth);
      out += paths_[i].names;
      column.I32(4, Codec::kNone);
      column.I64(5, rows[i].slots);
      column.I64(6, starts[i + 1] - starts[i]);
      column.I64(7, starts[i + 1] - starts[i]);
      column.I64(9, starts[i]);
    }
    group.I64(2, starts.back() - starts.front());
    group.I64(3, row_count);
  }
  file.List(5, ThriftType::kStruct, schema_->properties().size());
  for (const auto& [key, value] : schema_->properties()) {
    ThriftStruct property(out);
    property.Text(1, key);
    property.Text(2, value);
  }
  if (!schema_->writer().empty()) file.Text(6, schema_->writer());
}

}  // namespace lakedex::parquet
