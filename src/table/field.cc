#include "table/field.h"

#include <algorithm>
#include <array>

#include "common/hash.h"

namespace lakedex {
namespace {

TypeKind Widest(TypeKind kind) {
  if (kind == TypeKind::kInt) return TypeKind::kLong;
  return kind == TypeKind::kFloat ? TypeKind::kDouble : kind;
}

bool SameBits(const Scalar& left, const Scalar& right) {
  std::string left_bytes;
  std::string right_bytes;
  left.Encode(left_bytes);
  right.Encode(right_bytes);
  return left_bytes == right_bytes;
}

}  // namespace

const Field& Field::stored() const {
  return derivation ? derivation->source : *this;
}

Term Field::term() const {
  return derivation ? derivation->term : Term(id);
}

void Field::IdentifyBy(const std::string& stored_name) {
  id = static_cast<int>(Murmur3(AsciiLower(stored_name)) | (uint32_t{1} << 31));
  mapped_names = {stored_name};
}

bool Field::Holds(const Scalar& value) const {
  if (value.is_null() || !is_scalar()) return value.is_null();
  if (kind == TypeKind::kUuid) return value.is_bytes() && value.bytes().size() == sizeof(Int128);
  if (kind == TypeKind::kString || kind == TypeKind::kBinary) return value.is_bytes();
  return Widest(kind) == TypeKind::kDouble ? value.is_real() : value.is_integer();
}

std::string Field::TypeName() const {
  if (!sql_type.empty()) return AsciiLower(sql_type);
  static constexpr std::array kNames = {
      "boolean",      "int",    "long", "float",  "double", "decimal", "date", "time",    "timestamp", "timestamptz",
      "timestamp_ns", "string", "uuid", "binary", "struct", "list",    "map",  "unknown", "variant",   "geometry"};
  const char* base = kNames.at(static_cast<size_t>(kind));
  if (kind == TypeKind::kDecimal) return Concat(base, "(", precision, ",", scale, ")");
  if (!is_nested()) return base;
  std::vector<std::string> parts;
  parts.reserve(children.size());
  for (const Field& child : children) {
    parts.push_back((kind == TypeKind::kStruct ? child.name + ": " : "") + child.TypeName());
  }
  return Concat(base, "<", Join(parts, ", "), ">");
}

const Field* FindField(const std::vector<Field>& fields, int id) {
  const auto found = std::ranges::find(fields, id, &Field::id);
  return found == fields.end() ? nullptr : &*found;
}

const Field* FindField(const std::vector<Field>& fields, std::string_view name) {
  auto found = std::ranges::find(fields, name, &Field::name);
  if (found == fields.end()) {
    found = std::ranges::find(fields, AsciiLower(name), [](const Field& field) { return AsciiLower(field.name); });
  }
  return found == fields.end() ? nullptr : &*found;
}

bool ReadsAlike(const Field& left, const Field& right, bool by_mapped_names) {
  if (left.derivation || right.derivation) {
    return left.term() == right.term() &&
           ReadsAlike(left.derivation->source, right.derivation->source, by_mapped_names);
  }
  const auto child_alike = [&](const Field& one, const Field& other) {
    return ReadsAlike(one, other, by_mapped_names);
  };
  return left.id == right.id && Widest(left.kind) == Widest(right.kind) && left.scale == right.scale &&
         left.cast == right.cast && SameBits(left.initial_default, right.initial_default) &&
         (!by_mapped_names || left.mapped_names == right.mapped_names) &&
         std::ranges::equal(left.children, right.children, child_alike);
}

}  // namespace lakedex
