#include "table/schema.h"

#include <algorithm>
#include <array>
#include <map>

#include "common/error.h"

namespace lakedex {
namespace {

const Field* FindInStructs(const std::vector<Field>& fields, int id) {
  for (const Field& field : fields) {
    if (field.id == id) return &field;
    const Field* inner = field.kind == TypeKind::kStruct ? FindInStructs(field.children, id) : nullptr;
    if (inner != nullptr) return inner;
  }
  return nullptr;
}

}  // namespace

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

const Field* Schema::Find(int id) const {
  return FindField(columns, id);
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
        Concat("[", key.is_bytes() ? SqlQuoted(key.bytes(), '\'') : Concat(static_cast<int64_t>(key.integer())), "]");
  }
  Field derived = *inner;
  if (const Extractor* extractor = term.extractor) {
    if (inner->kind != TypeKind::kString) return std::nullopt;
    name = Concat(extractor->name, "(", name, ")");
    derived.sql_type.clear();
    if (extractor->gives_several)
      derived = {.kind = TypeKind::kList, .children = {{.name = "key", .kind = TypeKind::kString}}};
  }
  derived.id = Field::kDerivedId;
  derived.name = name;
  derived.derivation = std::move(derivation);
  return derived;
}

std::vector<std::string> Schema::Names() const {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const Field& column : columns) names.push_back(column.name);
  return names;
}

}  // namespace lakedex
