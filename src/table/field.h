#pragma once

#include <memory>
#include <string>
#include <vector>

#include "common/limits.h"
#include "common/term.h"

namespace lakedex {

// Runs store these numbers, so a kind keeps its number for ever.
enum class TypeKind : uint8_t {
  kBoolean = 0,
  kInt = 1,
  kLong = 2,
  kFloat = 3,
  kDouble = 4,
  kDecimal = 5,
  kDate = 6,
  kTime = 7,
  kTimestamp = 8,
  kTimestampTz = 9,
  kTimestampNs = 10,
  kString = 11,
  kUuid = 12,
  kBinary = 13,
  kStruct = 14,
  kList = 15,
  kMap = 16,
  kUnknown = 17,
  kVariant = 18,
  kGeometry = 19,
  // A type of the engine that queries can read, and indexes cannot hold.
  kOther = 20,
};

struct Derivation;

// A column, or a part of a nested one, and all that decides which value a data file gives for it.
struct Field {
  // Of every field that has a derivation.
  static constexpr int kDerivedId = INT32_MAX;

  int id = 0;
  std::string name;
  TypeKind kind = TypeKind::kLong;
  int precision = 0;
  int scale = 0;
  // A struct's fields, a list's element, or a map's key and value.
  std::vector<Field> children;
  // The value in files that lack the field. For a struct, anything but NULL means "the defaults of its fields".
  Scalar initial_default;
  // Its names in files that carry no field ids.
  std::vector<std::string> mapped_names;
  std::string coordinate_system;
  // The SQL name of its type, where the kind only says how to store it: TINYINT for an int.
  std::string sql_type;
  // Of a column of plain files whose values depend on the engine's version or time zone, because some file holds it in
  // another type or as text: names those. Empty for all others.
  std::string cast;
  // Set if it stands for a term that is not a column. Its name is then that term in SQL.
  std::shared_ptr<const Derivation> derivation;

  Term term() const;
  // The column that files hold: itself, or the one that it is derived from.
  const Field& stored() const;
  // For formats without field ids. Gives it a negative id that follows from `stored_name`, by which files are read.
  void IdentifyBy(const std::string& stored_name);
  bool is_identified_by_name() const { return id < 0; }

  bool is_nested() const { return kind >= TypeKind::kStruct && kind <= TypeKind::kMap; }
  // Whether its values are Scalars.
  bool is_scalar() const { return kind < TypeKind::kStruct; }
  // Whether `value` is NULL, or the sort of Scalar that this field's values are.
  bool Holds(const Scalar& value) const;
  std::string TypeName() const;

  void Encode(std::string& out) const;
  static Field Decode(ByteReader& in, int depth = 0);
};

struct Derivation {
  Term term;
  // The top-level column, with only the struct fields that lead to the term.
  Field source;
};

const Field* FindField(const std::vector<Field>& fields, int id);
// An exact match, else one in another case.
const Field* FindField(const std::vector<Field>& fields, std::string_view name);

// Whether a data file gives the same values for both fields, up to a widening that changes no Scalar.
bool ReadsAlike(const Field& left, const Field& right, bool by_mapped_names);

}  // namespace lakedex
