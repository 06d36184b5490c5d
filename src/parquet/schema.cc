#include "parquet/schema.h"

#include <algorithm>
#include <array>

#include "common/limits.h"
#include "parquet/thrift.h"

namespace lakedex::parquet {
namespace {

constexpr std::string_view kGeoProperty = "geo";

// Spark's name the calendar and the time zone of its dates. The one with its schema serves only to infer a table's.
bool ChangesReading(std::string_view property) {
  return property == kGeoProperty ||
         (property.starts_with("org.apache.spark.") && !property.ends_with(".row.metadata"));
}

uint32_t WidthOf(Type type, uint64_t stated) {
  constexpr std::array<uint32_t, 7> kWidths = {0, 4, 8, 12, 4, 8, 0};
  if (type != Type::kFixedBytes) return kWidths.at(static_cast<size_t>(type));
  if (stated == 0 || stated > kMostFetchBytes) Fail(ErrorKind::kUnsupported, "a column's width is out of range");
  return static_cast<uint32_t>(stated);
}

}  // namespace

std::string FileSchema::Encode(const std::vector<std::string_view>& elements, Properties properties,
                               std::string_view writer) {
  std::string out;
  PutVarint(out, elements.size());
  for (const std::string_view element : elements) PutString(out, element);
  std::erase_if(properties, [](const auto& property) { return !ChangesReading(property.first); });
  PutVarint(out, properties.size());
  for (const auto& [key, value] : properties) {
    PutString(out, key);
    PutString(out, value);
  }
  PutString(out, writer);
  return out;
}

std::shared_ptr<const FileSchema> FileSchema::Decode(Cache& cache, const std::string& encoded) {
  return cache.GetOrLoad<FileSchema>(encoded, [&] { return FileSchema(encoded); });
}

FileSchema::FileSchema(std::string encoded) : encoded_(std::move(encoded)) {
  ByteReader in(encoded_);
  const size_t count = in.Length();
  ReadNode(in, count, {}, 0);
  if (nodes_.size() != count || nodes_.front().children.empty()) Fail(ErrorKind::kCorrupt, "its schema is no tree");
  properties_.resize(in.Length());
  for (auto& property : properties_) property = {in.String(), in.String()};
  writer_ = in.String();
}

void FileSchema::ReadNode(ByteReader& in, size_t count, Primitive above, int depth) {
  constexpr uint64_t kOptional = 1;
  constexpr uint64_t kRepeated = 2;
  if (nodes_.size() >= count) Fail(ErrorKind::kCorrupt, "its schema is no tree");
  if (depth > 2 * kMaxNesting) Fail(ErrorKind::kUnsupported, "its columns are nested too deeply");
  Node node{.element = in.String(), .is_struct = true, .first = static_cast<uint32_t>(primitives_.size())};
  uint64_t type = UINT64_MAX;
  uint64_t width = 0;
  uint64_t repetition = 0;
  uint64_t children = 0;
  ByteReader element(node.element);
  for (ThriftFields fields(element); fields.Next();) {
    const std::string_view before = element.rest();
    if (fields.id() == 1) type = fields.Size();
    if (fields.id() == 2) width = static_cast<uint64_t>(fields.Integer());
    if (fields.id() == 3 && depth > 0) repetition = fields.Size();
    if (fields.id() == 4) node.name = fields.Text();
    if (fields.id() == 5) {
      children = fields.Size();
      node.child_count = before.substr(0, before.size() - element.rest().size());
    }
    if (fields.id() == 6 || fields.id() == 10) node.is_struct = false;
    if (fields.id() == 9) node.id = static_cast<int>(fields.Integer());
  }
  node.is_struct = node.is_struct && children > 0 && repetition != kRepeated;
  if (repetition == kOptional || repetition == kRepeated) ++above.max_definition;
  if (repetition == kRepeated) ++above.max_repetition;
  const size_t place = nodes_.size();
  nodes_.push_back(std::move(node));
  if (children == 0) {
    if (type > static_cast<uint64_t>(Type::kFixedBytes)) Fail(ErrorKind::kUnsupported, "a column has no known type");
    above.type = static_cast<Type>(type);
    above.width = WidthOf(above.type, width);
    primitives_.push_back(above);
  }
  for (; children > 0; --children) {
    nodes_[place].children.push_back(static_cast<uint32_t>(nodes_.size()));
    ReadNode(in, count, above, depth + 1);
  }
  nodes_[place].end = static_cast<uint32_t>(primitives_.size());
}

bool FileSchema::tells_of_rows() const {
  return std::ranges::any_of(properties_, [](const auto& property) { return property.first == kGeoProperty; });
}

size_t FileSchema::MemoryBytes() const {
  return encoded_.size() + (nodes_.size() * (sizeof(Node) + sizeof(Primitive) + sizeof(uint32_t)));
}

}  // namespace lakedex::parquet
