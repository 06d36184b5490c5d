#include "table/avro/nodes.h"

#include <algorithm>

#include "common/error.h"
#include "common/limits.h"

namespace lakedex::avro {
namespace {

void RequireDepth(int depth) {
  if (depth <= kMaxNesting) return;
  throw PastLimit(Concat("its Avro schema is nested deeper than the limit of ", kMaxNesting, " levels. Flatten it."));
}

std::string_view LastName(std::string_view name) {
  return name.substr(name.rfind('.') + 1);
}

}  // namespace

const Node* Nodes::Named(std::string_view name) {
  static const std::map<std::string_view, Node> kPrimitives = {
      {"null", {.type = Type::kNull, .is_weightless = true}},
      {"boolean", {.type = Type::kBoolean, .fixed_size = 1}},
      {"int", {.type = Type::kLong, .kind = "int", .varints = 1}},
      {"long", {.type = Type::kLong, .kind = "long", .varints = 1}},
      {"enum", {.type = Type::kLong, .kind = "enum", .varints = 1}},
      {"float", {.type = Type::kFloat, .fixed_size = 4}},
      {"double", {.type = Type::kDouble, .fixed_size = 8}},
      {"bytes", {Type::kBytes}},
      {"string", {Type::kBytes, "string"}},
  };
  if (const auto primitive = kPrimitives.find(name); primitive != kPrimitives.end()) return &primitive->second;
  const auto found = named_.find(LastName(name));
  if (found == named_.end()) Fail(ErrorKind::kCorrupt, "its Avro schema has the unknown type ", Quote(name));
  return found->second;
}

// Named types can be reused, so a short schema can stand for a deep or a huge one.
const Node* Nodes::Keep(Node node) {
  node.parts = 1;
  node.is_weightless =
      node.type == Type::kNull || node.type == Type::kRecord || (node.type == Type::kFixed && node.fixed_size == 0);
  for (const Member& member : node.members) {
    if (node.type == Type::kUnion && member.node->type == Type::kUnion) {
      Fail(ErrorKind::kCorrupt, "an Avro union holds a union");
    }
    node.depth = std::max(node.depth, member.node->depth + 1);
    node.parts += member.node->parts;
    node.is_weightless = node.is_weightless && member.node->is_weightless;
  }
  RequireDepth(node.depth);
  kept_members_ += node.members.size() + node.symbols.size();
  if (std::max(node.parts, kept_members_) > kMostAvroFields) {
    throw PastLimit(Concat("its Avro schema has more than the limit of ", kMostAvroFields,
                           " parts. Split the columns among several tables."));
  }
  return &nodes_.emplace_back(std::move(node));
}

const Node* Nodes::Compile(const Json& schema, int depth) {
  RequireDepth(depth);
  if (schema.is_text()) return Named(schema.Text());
  Node node;
  const auto add = [&](const Json& type) -> Member& {
    return node.members.emplace_back(Member{.node = Compile(type, depth + 1)});
  };
  if (schema.is_list()) {
    node.type = Type::kUnion;
    for (const Json& branch : schema.Items()) add(branch);
    return Keep(std::move(node));
  }
  const Json type = schema["type"];
  const std::string kind = type.is_text() ? type.String() : "";
  if (kind == "record") {
    node.type = Type::kRecord;
    bool only_varints = true;
    for (const Json& field : schema["fields"].Items()) {
      Member& member = add(field["type"]);
      member.id = static_cast<int>(field["field-id"].IntegerOr(-1));
      member.name = field["name"].StringOr("");
      only_varints = only_varints && member.node->type == Type::kLong;
    }
    node.varints = only_varints ? node.members.size() : 0;
  } else if (kind == "array" || kind == "map") {
    node.type = kind == "array" ? Type::kArray : Type::kMap;
    add(schema[kind == "array" ? "items" : "values"]);
  } else if (kind == "fixed") {
    node.type = Type::kFixed;
    node.fixed_size = schema["size"].Integer();
  } else {
    node = *Compile(type, depth + 1);
  }
  node.logical_type = schema["logicalType"].StringOr(node.logical_type);
  if (kind == "enum") node.symbols = schema["symbols"].Strings();
  if (schema["precision"].is_integer()) node.precision = schema["precision"].Int();
  if (schema["scale"].is_integer()) node.scale = schema["scale"].Int();
  node.is_local_time = node.logical_type.starts_with("local-");
  const Node* compiled = Keep(std::move(node));
  if (schema["name"].is_text()) named_[std::string(LastName(schema["name"].Text()))] = compiled;
  return compiled;
}

}  // namespace lakedex::avro
