#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "table/field.h"

namespace lakedex {

struct Schema {
  std::vector<Field> columns;
  bool has_name_mapping = false;

  const Field* Find(int id) const;
  // An exact match, else one in another case.
  const Field* Find(std::string_view name) const;
  // A top-level column, or a field that only structs enclose. Only for ids that are not negative.
  const Field* FindAtAnyDepth(int id) const;
  // Nothing if the schema has no such term.
  std::optional<Field> Resolve(const Term& term) const;
  std::vector<std::string> Names() const;
};

// Fails if two of the fields, which are identified by name, would be taken for each other.
void RequireDistinct(const std::vector<Field>& fields);

}  // namespace lakedex
