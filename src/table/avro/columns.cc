#include "table/avro/columns.h"

namespace lakedex::avro {
namespace {

const Node* WithoutNull(const Node& node, const std::string& name) {
  if (node.type != Type::kUnion) return &node;
  const Node* only = nullptr;
  for (const Member& branch : node.members) {
    if (only != nullptr && only->type != Type::kNull && branch.node->type != Type::kNull) {
      Fail(ErrorKind::kUnsupported, "The column ", Quote(name),
           " is a union of several types, which is not supported.");
    }
    if (only == nullptr || branch.node->type != Type::kNull) only = branch.node;
  }
  if (only == nullptr) Fail(ErrorKind::kCorrupt, "an Avro union has no branch");
  return only;
}

TypeKind IntegerKind(const Node& node) {
  const std::string& logical = node.logical_type;
  if (node.kind == "enum") return TypeKind::kString;
  if (logical == "date" && node.kind == "int") return TypeKind::kDate;
  if (logical == "time-millis" || logical == "time-micros") return TypeKind::kTime;
  if (logical.ends_with("timestamp-nanos")) return TypeKind::kTimestampNs;
  if (logical.ends_with("timestamp-millis") || logical.ends_with("timestamp-micros")) {
    return node.is_local_time ? TypeKind::kTimestamp : TypeKind::kTimestampTz;
  }
  return node.kind == "int" ? TypeKind::kInt : TypeKind::kLong;
}

// Of a timestamp's fraction. Hudi's Parquet files may hold one as a bare integer, which only this explains.
int DigitsOf(const Node& timestamp) {
  if (timestamp.logical_type.ends_with("millis")) return 3;
  return timestamp.logical_type.ends_with("micros") ? 6 : 9;
}

void DescribeBytes(const Node& node, Field& field) {
  field.kind = node.kind == "string" ? TypeKind::kString : TypeKind::kBinary;
  if (node.logical_type == "uuid" && node.fixed_size == sizeof(Int128)) field.kind = TypeKind::kUuid;
  if (node.logical_type != "decimal" || node.kind == "string") return;
  if (node.precision < 1 || node.precision > kMaxPrecision || node.scale < 0 || node.scale > node.precision) {
    Fail(ErrorKind::kUnsupported, "The column ", Quote(field.name), " is a decimal(", node.precision, ",", node.scale,
         "), which is not supported.");
  }
  field.kind = TypeKind::kDecimal;
  field.precision = node.precision;
  field.scale = node.scale;
}

Field FieldOf(const std::string& name, const Node& declared) {
  const Node& node = *WithoutNull(declared, name);
  Field field{.name = name};
  field.IdentifyBy(name);
  switch (node.type) {
    case Type::kRecord:
      if (node.members.empty()) Fail(ErrorKind::kUnsupported, "The empty record ", Quote(name), " is not supported.");
      field.kind = TypeKind::kStruct;
      for (const Member& member : node.members) {
        Field& child = field.children.emplace_back(FieldOf(member.name, *member.node));
        if (member.id >= 0) child.id = member.id;
      }
      break;
    case Type::kArray:
      field.kind = TypeKind::kList;
      field.children = {FieldOf("element", *node.members.front().node)};
      // Iceberg's form for a map whose keys are not strings.
      if (node.logical_type == "map" && field.children.front().children.size() == 2) {
        field.kind = TypeKind::kMap;
        field.children = std::vector(field.children.front().children);
      }
      break;
    case Type::kMap:
      field.kind = TypeKind::kMap;
      field.children = {FieldOf("key", {Type::kBytes, "string"}), FieldOf("value", *node.members.front().node)};
      break;
    case Type::kLong:
      field.kind = IntegerKind(node);
      if (field.kind >= TypeKind::kTimestamp && field.kind <= TypeKind::kTimestampNs) field.precision = DigitsOf(node);
      break;
    case Type::kBytes:
    case Type::kFixed:
      DescribeBytes(node, field);
      break;
    case Type::kBoolean:
      field.kind = TypeKind::kBoolean;
      break;
    case Type::kFloat:
    case Type::kDouble:
      field.kind = node.type == Type::kFloat ? TypeKind::kFloat : TypeKind::kDouble;
      break;
    default:
      field.kind = TypeKind::kUnknown;
  }
  return field;
}

std::string JsonOf(const Node& declared, ByteReader& in) {
  const Node* node = Present(declared, in);
  if (node == nullptr) return "null";
  std::vector<std::string> parts;
  if (node->type == Type::kRecord) {
    for (const Member& member : node->members) {
      parts.push_back(JsonString(member.name) + ":" + JsonOf(*member.node, in));
    }
    return Concat("{", Join(parts, ","), "}");
  }
  if (node->type == Type::kArray || node->type == Type::kMap) {
    const bool is_map = node->type == Type::kMap;
    if (!is_map) RequireWeight(*node);
    while (uint64_t count = NextItems(in)) {
      while (count-- > 0) {
        const std::string key = is_map ? JsonString(in.Take(in.Zigzag())) + ":" : "";
        parts.push_back(key + JsonOf(*node->members.front().node, in));
      }
    }
    return Concat(is_map ? "{" : "[", Join(parts, ","), is_map ? "}" : "]");
  }
  if (node->kind == "string") return JsonString(ReadBytes(*node, in));
  if (node->type == Type::kLong) return std::to_string(in.Zigzag());
  Skip(*node, in);
  return "null";
}

}  // namespace

std::vector<Field> ColumnsOf(const Node& record) {
  if (record.type != Type::kRecord) {
    Fail(ErrorKind::kUnsupported, "Avro values that are not records are not supported.");
  }
  return FieldOf("the root", record).children;
}

std::string FirstRecordAsJson(std::string_view bytes) {
  const File file(bytes);
  RecordCursor cursor(file);
  ByteReader* record = cursor.Next();
  if (record == nullptr) Fail(ErrorKind::kCorrupt, "it holds no record");
  return JsonOf(file.root(), *record);
}

}  // namespace lakedex::avro
