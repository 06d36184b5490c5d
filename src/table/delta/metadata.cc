#include "table/delta/metadata.h"

#include <algorithm>
#include <array>

#include "table/nesting.h"

namespace lakedex::delta {
namespace {

[[noreturn]] void FailUnsupported(std::string_view what, std::string_view name) {
  Fail(ErrorKind::kUnsupported, "The Delta ", what, " ", Quote(name), " is not supported.");
}

void ReadPrimitive(std::string_view type, Field& field) {
  static const std::map<std::string_view, std::pair<TypeKind, const char*>> kPrimitives = {
      {"boolean", {TypeKind::kBoolean, ""}},
      {"byte", {TypeKind::kInt, "TINYINT"}},
      {"short", {TypeKind::kInt, "SMALLINT"}},
      {"integer", {TypeKind::kInt, ""}},
      {"long", {TypeKind::kLong, ""}},
      {"float", {TypeKind::kFloat, ""}},
      {"double", {TypeKind::kDouble, ""}},
      {"string", {TypeKind::kString, ""}},
      {"binary", {TypeKind::kBinary, ""}},
      {"date", {TypeKind::kDate, ""}},
      {"timestamp", {TypeKind::kTimestampTz, ""}},
      {"timestamp_ntz", {TypeKind::kTimestamp, ""}},
      {"variant", {TypeKind::kVariant, ""}},
      {"void", {TypeKind::kUnknown, ""}}};
  constexpr std::string_view kDecimal = "decimal(";
  if (const auto found = kPrimitives.find(type); found != kPrimitives.end()) {
    std::tie(field.kind, field.sql_type) = found->second;
    return;
  }
  if (!type.starts_with(kDecimal) || !type.ends_with(')')) FailUnsupported("type", type);
  std::string numbers(type.substr(kDecimal.size(), type.size() - kDecimal.size() - 1));
  std::erase(numbers, ' ');
  const auto parts = Split(numbers, ',');
  const int64_t precision = ParseInteger(parts.front()).value_or(0);
  const int64_t scale = parts.size() == 2 ? ParseInteger(parts.back()).value_or(-1) : -1;
  if (precision < 1 || precision > kMaxPrecision || scale < 0 || scale > precision) FailUnsupported("type", type);
  field.kind = TypeKind::kDecimal;
  field.precision = static_cast<int>(precision);
  field.scale = static_cast<int>(scale);
}

void RequireWidening(std::string_view from_type, std::string_view to_type) {
  Field from;
  Field to;
  ReadPrimitive(from_type, from);
  ReadPrimitive(to_type, to);
  const auto is_integer = [](const Field& one) { return one.kind == TypeKind::kInt || one.kind == TypeKind::kLong; };
  const bool is_known =
      (is_integer(from) && (is_integer(to) || to.kind == TypeKind::kDecimal)) ||
      (to.kind == TypeKind::kDouble && (from.kind == TypeKind::kInt || from.kind == TypeKind::kFloat)) ||
      (from.kind == TypeKind::kDate && to.kind == TypeKind::kTimestamp) ||
      (from.kind == TypeKind::kDecimal && to.kind == TypeKind::kDecimal && to.scale >= from.scale) ||
      from.kind == TypeKind::kUnknown;
  if (!is_known) FailUnsupported("type change", Concat(from_type, " to ", to_type));
}

class SchemaReader {
 public:
  explicit SchemaReader(std::string mode) : mode_(std::move(mode)) {
    if (mode_ != "none" && mode_ != "name" && mode_ != "id") FailUnsupported("column mapping mode", mode_);
  }

  std::string PhysicalName(const Json& field) const {
    return (mode_ == "none" ? field["name"] : field["metadata"]["delta.columnMapping.physicalName"]).String();
  }

  std::vector<Field> Fields(const Json& structure, const Nesting& outer) const {
    std::vector<Field> fields;
    for (const Json& json : structure["fields"].Items()) {
      Field& field = fields.emplace_back(Typed(json["name"].String(), json["type"], outer));
      if (mode_ == "id") {
        field.id = json["metadata"]["delta.columnMapping.id"].Int();
        field.mapped_names.clear();
      } else {
        field.IdentifyBy(PhysicalName(json));
      }
      for (const Json& change : json["metadata"]["delta.typeChanges"].Items()) {
        RequireWidening(change["fromType"].Text(), change["toType"].Text());
      }
    }
    if (fields.empty()) Fail(ErrorKind::kUnsupported, "A Delta table or struct without columns is not supported.");
    return fields;
  }

 private:
  Field Typed(const std::string& name, const Json& type, const Nesting& outer) const {
    const Nesting inner = outer.Into(name);
    Field field{.name = name};
    field.IdentifyBy(name);
    if (type.is_text()) {
      ReadPrimitive(type.Text(), field);
    } else if (const std::string_view kind = type["type"].Text(); kind == "struct") {
      field.kind = TypeKind::kStruct;
      field.children = Fields(type, inner);
    } else if (kind == "array") {
      field.kind = TypeKind::kList;
      field.children = {Typed("element", type["elementType"], inner)};
    } else if (kind == "map") {
      field.kind = TypeKind::kMap;
      field.children = {Typed("key", type["keyType"], inner), Typed("value", type["valueType"], inner)};
    } else {
      FailUnsupported("type", kind);
    }
    return field;
  }

  std::string mode_;
};

}  // namespace

Metadata::Metadata(const Json& action) : id(action["id"].String()) {
  if (const std::string provider = action["format"]["provider"].StringOr("parquet"); provider != "parquet") {
    FailUnsupported("file format", provider);
  }
  const Json configuration = action["configuration"];
  const SchemaReader reader(AsciiLower(configuration["delta.columnMapping.mode"].StringOr("none")));
  const JsonDocument structure(action["schemaString"].Text());
  schema = {reader.Fields(structure.root(), {}), true};
  RequireDistinct(schema.columns);
  const std::vector<Json> fields = structure.root()["fields"].Items();
  for (size_t i = 0; i < fields.size(); ++i) physical_names[schema.columns[i].id] = reader.PhysicalName(fields[i]);
  for (const std::string& name : action["partitionColumns"].Strings()) {
    const Field* column = schema.Find(name);
    if (column == nullptr) Fail(ErrorKind::kCorrupt, "its schema lacks the partition column ", Quote(name));
    partition_ids.push_back(column->id);
  }
  if (AsciiLower(configuration["delta.enableInCommitTimestamps"].StringOr("")) == "true") {
    first_timed_version = ParseInteger(configuration["delta.inCommitTimestampEnablementVersion"].StringOr("0"));
  }
}

void RequireReadable(const Json& protocol) {
  constexpr int64_t kNewestReaderVersion = 3;
  static constexpr std::array kFeatures = {"columnMapping",
                                           "deletionVectors",
                                           "timestampNtz",
                                           "typeWidening",
                                           "typeWidening-preview",
                                           "v2Checkpoint",
                                           "vacuumProtocolCheck",
                                           "variantType",
                                           "variantType-preview",
                                           "variantShredding",
                                           "variantShredding-preview"};
  if (const int64_t version = protocol["minReaderVersion"].Integer(); version > kNewestReaderVersion) {
    FailUnsupported("reader version", std::to_string(version));
  }
  for (const std::string& feature : protocol["readerFeatures"].Strings()) {
    if (std::ranges::find(kFeatures, feature) == kFeatures.end()) FailUnsupported("reader feature", feature);
  }
}

}  // namespace lakedex::delta
