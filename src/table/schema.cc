#include "table/schema.h"

#include <algorithm>
#include <array>
#include <map>

#include "common/hash.h"

namespace lakedex {
namespace {

// In a stored column's type: its `cast` follows.
constexpr uint8_t kHasCast = 0x80;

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

const Field* FindInStructs(const std::vector<Field>& fields, int id) {
  for (const Field& field : fields) {
    if (field.id == id) return &field;
    const Field* inner = field.kind == TypeKind::kStruct ? FindInStructs(field.children, id) : nullptr;
    if (inner != nullptr) return inner;
  }
  return nullptr;
}

std::string Enclosed(std::string_view text, char quote) {
  std::string enclosed(1, quote);
  for (const char letter : text) enclosed.append(letter == quote ? 2 : 1, letter);
  return enclosed + quote;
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

void Field::Encode(std::string& out) const {
  PutZigzag(out, id);
  PutString(out, name);
  PutFixed<uint8_t>(out, static_cast<uint8_t>(kind) | (cast.empty() ? 0 : kHasCast));
  if (!cast.empty()) PutString(out, cast);
  PutVarint(out, precision);
  PutVarint(out, scale);
  initial_default.Encode(out);
  PutVarint(out, mapped_names.size());
  for (const std::string& mapped : mapped_names) PutString(out, mapped);
  PutVarint(out, children.size());
  for (const Field& child : children) child.Encode(out);
  if (!derivation) return;
  derivation->source.Encode(out);
  PutVarint(out, derivation->term.path.size());
  derivation->term.entry.Encode(out);
  PutVarint(out, derivation->term.lower ? 1 : 0);
}

Field Field::Decode(ByteReader& in, int depth) {
  Field field;
  field.id = static_cast<int>(in.Zigzag());
  field.name = in.String();
  const auto type = in.Fixed<uint8_t>();
  field.kind = static_cast<TypeKind>(type & ~kHasCast);
  if ((type & kHasCast) != 0) field.cast = in.String();
  // A derived column's source starts one level down.
  if (field.kind > TypeKind::kGeometry || depth > kMaxNesting + 1) {
    Fail(ErrorKind::kCorrupt, "a column's type is not valid");
  }
  field.precision = static_cast<int>(in.Varint());
  field.scale = static_cast<int>(in.Varint());
  field.initial_default = Scalar::Decode(in);
  field.mapped_names.resize(in.Length());
  for (std::string& mapped : field.mapped_names) mapped = in.String();
  field.children.resize(in.Length());
  for (Field& child : field.children) child = Decode(in, depth + 1);
  if (field.id != kDerivedId) return field;
  auto derivation = std::make_shared<Derivation>(Derivation{.source = Decode(in, depth + 1)});
  derivation->term.id = derivation->source.id;
  const Field* inner = &derivation->source;
  for (uint64_t steps = in.Varint(); steps > 0; --steps) {
    if (inner->children.size() != 1) Fail(ErrorKind::kCorrupt, "a nested field is not in its column");
    inner = inner->children.data();
    derivation->term.path.push_back(inner->id);
  }
  derivation->term.entry = Scalar::Decode(in);
  derivation->term.lower = in.Varint() != 0;
  if (derivation->term.is_column() || derivation->source.derivation) {
    Fail(ErrorKind::kCorrupt, "a derived column has no valid source");
  }
  field.derivation = std::move(derivation);
  return field;
}

Nesting Nesting::Into(std::string_view name) const {
  Nesting inner = *this;
  if (++inner.depth_ == 0) inner.column_ = name;
  if (inner.depth_ <= kMaxNesting) return inner;
  throw PastLimit(Concat("the column ", Quote(column_), " is nested deeper than the limit of ", kMaxNesting,
                         " levels. Flatten it, or store it as text."));
}

void RequireShallow(const std::vector<Field>& fields, const Nesting& outer) {
  for (const Field& field : fields) RequireShallow(field.children, outer.Into(field.name));
}

void RequireDistinct(const std::vector<Field>& fields) {
  std::map<int, const Field*> seen;
  for (const Field& field : fields) {
    if (const auto [other, added] = seen.emplace(field.id, &field); !added) {
      Fail(ErrorKind::kUnsupported, "lakedex cannot tell the columns ", Quote(other->second->name), " and ",
           Quote(field.name), " apart. Rename one of them.");
    }
    if (field.kind == TypeKind::kStruct) RequireDistinct(field.children);
  }
}

const Field* FindField(const std::vector<Field>& fields, int id) {
  const auto found = std::ranges::find(fields, id, &Field::id);
  return found == fields.end() ? nullptr : &*found;
}

const Field* Schema::Find(int id) const {
  return FindField(columns, id);
}

const Field* FindField(const std::vector<Field>& fields, std::string_view name) {
  auto found = std::ranges::find(fields, name, &Field::name);
  if (found == fields.end()) {
    found = std::ranges::find(fields, AsciiLower(name), [](const Field& field) { return AsciiLower(field.name); });
  }
  return found == fields.end() ? nullptr : &*found;
}

std::string SqlName(std::string_view name) {
  const bool is_word = !name.empty() && (name.front() < '0' || name.front() > '9') &&
                       AsciiLower(name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos;
  return is_word ? std::string(name) : Enclosed(name, '"');
}

const Field* Schema::Find(std::string_view name) const {
  return FindField(columns, name);
}

const Field* Schema::FindAtAnyDepth(int id) const {
  return id < 0 ? nullptr : FindInStructs(columns, id);
}

std::optional<Field> Schema::Resolve(const Term& term) const {
  const Field* column = Find(term.id);
  if (column == nullptr) return std::nullopt;
  if (term.is_column()) return *column;
  auto derivation = std::make_shared<Derivation>(Derivation{term, *column});
  Field* inner = &derivation->source;
  std::string name = SqlName(column->name);
  for (const int id : term.path) {
    if (inner->kind != TypeKind::kStruct) return std::nullopt;
    std::erase_if(inner->children, [&](const Field& child) { return child.id != id; });
    if (inner->children.size() != 1) return std::nullopt;
    inner = inner->children.data();
    name += "." + SqlName(inner->name);
  }
  if (const Scalar& key = term.entry; !key.is_null()) {
    if (inner->kind != TypeKind::kMap || !inner->children.front().Holds(key)) return std::nullopt;
    inner = &inner->children.back();
    name +=
        Concat("[", key.is_bytes() ? Enclosed(key.bytes(), '\'') : Concat(static_cast<int64_t>(key.integer())), "]");
  }
  if (term.lower && inner->kind != TypeKind::kString) return std::nullopt;
  Field derived = *inner;
  derived.id = Field::kDerivedId;
  derived.name = term.lower ? Concat("lower(", name, ")") : name;
  if (term.lower) derived.sql_type.clear();
  derived.derivation = std::move(derivation);
  return derived;
}

std::vector<std::string> Schema::Names() const {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const Field& column : columns) names.push_back(column.name);
  return names;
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
