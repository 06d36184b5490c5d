#include "table/iceberg/types.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include "common/calendar.h"
#include "table/iceberg/bounds.h"
#include "table/nesting.h"

namespace lakedex::iceberg {
namespace {

// The text between `prefix` and the last character, which closes a bracket.
std::optional<std::string> Bracketed(std::string_view text, std::string_view prefix) {
  if (!text.starts_with(prefix) || text.size() == prefix.size()) return std::nullopt;
  return std::string(text.substr(prefix.size(), text.size() - prefix.size() - 1));
}

void ParseDecimalType(std::string digits, Field& field) {
  std::erase(digits, ' ');
  const size_t comma = digits.find(',');
  const int64_t precision = ParseInteger(digits.substr(0, comma)).value_or(0);
  const int64_t scale = ParseInteger(digits.substr(comma + 1)).value_or(-1);
  if (comma == std::string::npos || precision < 1 || precision > kMaxPrecision || scale < 0 || scale > precision) {
    Fail(ErrorKind::kUnsupported, "Column ", Quote(field.name), " has the type decimal(", digits,
         "), which is not supported.");
  }
  field.kind = TypeKind::kDecimal;
  field.precision = static_cast<int>(precision);
  field.scale = static_cast<int>(scale);
}

void ParsePrimitiveType(std::string_view name, Field& field) {
  using enum TypeKind;
  static const std::map<std::string_view, TypeKind> kKinds = {{"boolean", kBoolean},
                                                              {"int", kInt},
                                                              {"long", kLong},
                                                              {"float", kFloat},
                                                              {"double", kDouble},
                                                              {"date", kDate},
                                                              {"time", kTime},
                                                              {"timestamp", kTimestamp},
                                                              {"timestamptz", kTimestampTz},
                                                              {"timestamp_ns", kTimestampNs},
                                                              {"string", kString},
                                                              {"uuid", kUuid},
                                                              {"binary", kBinary},
                                                              {"unknown", kUnknown},
                                                              {"variant", kVariant},
                                                              {"geometry", kGeometry}};
  if (const auto found = kKinds.find(name); found != kKinds.end()) {
    field.kind = found->second;
  } else if (name.starts_with("fixed[")) {
    field.kind = kBinary;
  } else if (const auto digits = Bracketed(name, "decimal(")) {
    ParseDecimalType(*digits, field);
  } else if (const auto system = Bracketed(name, "geometry(")) {
    field.kind = kGeometry;
    field.coordinate_system = *system;
  } else {
    Fail(ErrorKind::kUnsupported, "Column ", Quote(field.name), " has the type ", Quote(name),
         ", which is not supported.");
  }
}

double ParseReal(const Json& json) {
  return json.is_text() ? std::strtod(json.String().c_str(), nullptr) : json.Real();
}

Scalar ParseDefault(const Json& json, const Field& field) {
  using enum TypeKind;
  if (json.is_null()) return {};
  switch (field.kind) {
    case kBoolean:
      return Scalar::Integer(json.Boolean() ? 1 : 0);
    case kInt:
    case kLong:
      return Scalar::Integer(json.Integer());
    case kFloat:
      return Scalar::Real(static_cast<float>(ParseReal(json)));
    case kDouble:
      return Scalar::Real(ParseReal(json));
    case kDecimal:
      return Scalar::Integer(ParseUnscaled(json.Text(), field.scale));
    case kDate:
      return Scalar::Integer(FloorDivide(ParseIsoNanos(json.Text()), kNanosPerDay));
    case kTime:
    case kTimestamp:
    case kTimestampTz:
      return Scalar::Integer(FloorDivide(ParseIsoNanos(json.Text()), 1000));
    case kTimestampNs:
      return Scalar::Integer(ParseIsoNanos(json.Text()));
    case kString:
      return Scalar::Bytes(json.Text());
    case kUuid:
    case kBinary:
      return Scalar::Bytes(FromHex(json.Text()));
    case kStruct:
      return Scalar::Integer(1);
    default:
      Fail(ErrorKind::kUnsupported, "Column ", Quote(field.name), " is a ", field.TypeName(),
           " with a default value, which is not supported.");
  }
}

std::vector<Field> ParseFields(const Json& fields, const Nesting& outer);

Field ParseField(int id, std::string_view name, const Json& type, const Nesting& outer) {
  Field field{.id = id, .name = std::string(name)};
  const Nesting inner = outer.Into(name);
  const std::string_view kind = type.is_text() ? type.Text() : type["type"].Text();
  const auto add = [&](std::string_view part, std::string_view id_name) {
    field.children.push_back(ParseField(type[id_name].Int(), part, type[part], inner));
  };
  if (kind == "struct") {
    field.kind = TypeKind::kStruct;
    field.children = ParseFields(type["fields"], inner);
    if (field.children.empty()) {
      Fail(ErrorKind::kUnsupported, "The struct ", Quote(name), " has no fields, which is not supported.");
    }
  } else if (kind == "list") {
    field.kind = TypeKind::kList;
    add("element", "element-id");
  } else if (kind == "map") {
    field.kind = TypeKind::kMap;
    add("key", "key-id");
    add("value", "value-id");
  } else {
    ParsePrimitiveType(kind, field);
  }
  return field;
}

std::vector<Field> ParseFields(const Json& fields, const Nesting& outer) {
  const std::vector<Json> items = fields.Items();
  std::vector<Field> parsed;
  parsed.reserve(items.size());
  for (const Json& json : items) {
    Field& field = parsed.emplace_back(ParseField(json["id"].Int(), json["name"].Text(), json["type"], outer));
    field.initial_default = ParseDefault(json["initial-default"], field);
    if (field.is_scalar() && !field.Holds(field.initial_default)) {
      Fail(ErrorKind::kCorrupt, "the default of ", Quote(field.name), " does not fit its type");
    }
  }
  return parsed;
}

void MapNames(const Json& mappings, std::vector<Field>& fields) {
  std::map<int64_t, Field*> by_id;
  for (Field& field : fields) by_id[field.id] = &field;
  for (const Json& mapping : mappings.Items()) {
    const auto found = by_id.find(mapping["field-id"].IntegerOr(-1));
    if (found == by_id.end()) continue;
    Field& field = *found->second;
    field.mapped_names = mapping["names"].Strings();
    std::ranges::sort(field.mapped_names);
    MapNames(mapping["fields"], field.children);
  }
}

Transform ParseTransform(const Json& field) {
  using Kind = Transform::Kind;
  static const std::map<std::string_view, Kind> kKinds = {{"identity", Kind::kIdentity}, {"year", Kind::kYear},
                                                          {"month", Kind::kMonth},       {"day", Kind::kDay},
                                                          {"hour", Kind::kHour},         {"void", Kind::kVoid}};
  const std::vector<Json> sources =
      field["source-id"].is_null() ? field["source-ids"].Items() : std::vector{field["source-id"]};
  if (sources.size() != 1) return {};
  Transform transform{.source_id = sources.front().Int()};
  const std::string name = AsciiLower(field["transform"].Text());
  if (const auto found = kKinds.find(name); found != kKinds.end()) transform.kind = found->second;
  for (const auto& [prefix, kind] : {std::pair{"bucket[", Kind::kBucket}, {"truncate[", Kind::kTruncate}}) {
    const int64_t parameter = ParseInteger(Bracketed(name, prefix).value_or("")).value_or(0);
    if (parameter > 0 && parameter <= INT32_MAX) transform = {transform.source_id, kind, static_cast<int>(parameter)};
  }
  return transform;
}

}  // namespace

Schema ParseSchema(const Json& schema, std::string_view name_mapping) {
  Schema parsed{ParseFields(schema["fields"], {}), !name_mapping.empty()};
  if (parsed.columns.empty()) Fail(ErrorKind::kCorrupt, "its schema has no columns");
  if (parsed.has_name_mapping) MapNames(JsonDocument(name_mapping).root(), parsed.columns);
  return parsed;
}

bool PartitionSpec::is_unpartitioned() const {
  return std::ranges::all_of(transforms, [](const Transform& one) { return one.kind == Transform::Kind::kVoid; });
}

PartitionSpec ParsePartitionSpec(const Json& fields) {
  constexpr int kFirstFieldId = 1000;
  PartitionSpec spec;
  for (const Json& field : fields.Items()) {
    spec.field_ids.push_back(static_cast<int>(field["field-id"].IntegerOr(kFirstFieldId + std::ssize(spec.field_ids))));
    spec.transforms.push_back(ParseTransform(field));
  }
  return spec;
}

}  // namespace lakedex::iceberg
