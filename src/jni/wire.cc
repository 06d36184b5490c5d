#include "jni/wire.h"

#include "common/patterns.h"
#include "index/runs/parquet_metadata.h"

namespace lakedex::jni {
namespace {

enum class Test : uint8_t {
  kAll,
  kAny,
  kOneOf,
  kNoneOf,
  kBelow,
  kAtMost,
  kAbove,
  kAtLeast,
  kPrefix,
  // These give clues. The first three are those of Clue::Test. kLike has a pattern and its escape.
  kHasLeaf,
  kJsonText,
  kJsonNumber,
  kContains,
  kLike,
  kRegex,
};

// Spark has UUIDs as strings, and only the usual spelling equals one.
std::optional<Scalar> UuidOf(const std::string& text) {
  constexpr std::string_view kShape = "00000000-0000-0000-0000-000000000000";
  constexpr std::string_view kDigits = "0123456789abcdef";
  if (text.size() != kShape.size()) return std::nullopt;
  Int128 value = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const size_t digit = kDigits.find(text[i]);
    if (kShape[i] == '-' ? text[i] != '-' : digit == std::string_view::npos) return std::nullopt;
    if (kShape[i] != '-') value = (value << 4) | static_cast<Int128>(digit);
  }
  return Scalar::Bytes(ToBigEndian(value));
}

std::optional<ValueSet> ValuesOf(Test test, std::vector<Scalar> values, const Field& column) {
  for (Scalar& value : values) {
    if (column.kind == TypeKind::kUuid && value.is_bytes()) {
      const auto uuid = UuidOf(value.bytes());
      if (!uuid) return std::nullopt;
      value = *uuid;
    }
    if (!column.is_scalar() || !column.Holds(value)) return std::nullopt;
  }
  switch (test) {
    case Test::kOneOf:
      return ValueSet::OneOf(std::move(values));
    case Test::kNoneOf:
      return ValueSet::OneOf(std::move(values)).Complement().Intersect(ValueSet::NotNull());
    case Test::kBelow:
    case Test::kAtMost:
      return ValueSet::Below(values.at(0), test == Test::kAtMost);
    case Test::kAbove:
    case Test::kAtLeast:
      return ValueSet::Above(values.at(0), test == Test::kAtLeast);
    default:
      return ValueSet::StartingWith(values.at(0).bytes());
  }
}

Condition CluesOf(Test test, std::vector<Scalar> values, const Term& term) {
  if (test == Test::kContains) return Containing(term, values.at(0).bytes());
  if (test == Test::kLike) return MatchingLike(term, values.at(0).bytes(), values.at(1).bytes());
  if (test == Test::kRegex) return MatchingJavaRegex(term, values.at(0).bytes());
  if (test != Test::kHasLeaf)
    return Condition::Of(
        {term, test == Test::kJsonText ? Clue::Test::kJsonText : Clue::Test::kJsonNumber, std::move(values)});
  return Condition::Of({term, Clue::Test::kEquals, std::move(values)});
}

bool HasUuids(const Field& field) {
  return field.kind == TypeKind::kUuid || std::ranges::any_of(field.children, HasUuids);
}

// Spark does not say which of the column's strings are UUIDs.
Condition CluesIn(const Field& column, Test test, std::vector<Scalar> values) {
  if (!HasUuids(column)) return CluesOf(test, std::move(values), column.term());
  if (test != Test::kHasLeaf) return {};
  for (size_t i = values.size(); i-- > 0;) {
    if (const auto uuid = values[i].is_bytes() ? UuidOf(values[i].bytes()) : std::nullopt) values.push_back(*uuid);
  }
  return CluesOf(test, std::move(values), column.term());
}

}  // namespace

void PutField(std::string& out, const Field& field) {
  PutZigzag(out, field.id);
  PutString(out, field.name);
  PutFixed(out, field.kind);
  PutVarint(out, field.precision);
  PutVarint(out, field.scale);
  PutString(out, field.sql_type);
  (field.is_scalar() ? field.initial_default : Scalar()).Encode(out);
  PutList(out, field.mapped_names, PutString);
  PutList(out, field.children, PutField);
}

Field ReadField(ByteReader& in) {
  in.Zigzag();
  Field field{.name = ReadText(in), .kind = in.Fixed<TypeKind>()};
  field.precision = static_cast<int>(in.Varint());
  field.scale = static_cast<int>(in.Varint());
  field.sql_type = in.String();
  field.initial_default = Scalar::Decode(in);
  ReadList(in, ReadText);
  field.children = ReadList(in, ReadField);
  field.IdentifyBy(field.name);
  return field;
}

void PutColumn(std::string& out, const Field& column) {
  const Term term = column.term();
  if (term.extractor != nullptr) {
    Fail(ErrorKind::kUnsupported, "Spark cannot compute the index column ", Quote(column.name), ", since its ",
         term.extractor->name, "() differs from DuckDB's. Build and refresh this index with DuckDB.");
  }
  PutField(out, column.derivation ? column.derivation->source : column);
  PutList(out, term.path, PutZigzag);
  PutFlag(out, !term.entry.is_null());
  if (!term.entry.is_null()) term.entry.Encode(out);
}

void PutPrimitive(std::string& out, const PrimitiveColumn& primitive) {
  PutFixed(out, primitive.physical);
  PutFlag(out, primitive.is_decimal);
  PutFixed(out, primitive.max_definition);
  PutFixed(out, primitive.max_repetition);
  PutList(out, primitive.path, PutString);
  PutZigzag(out, primitive.modern_from);
}

void PutLayout(std::string& out, const Layout& layout) {
  constexpr size_t kLengthAndMagic = 8;
  std::vector<Field> stored = layout.columns();
  stored.insert(stored.begin() + static_cast<ptrdiff_t>(layout.key_count()),
                {{.kind = TypeKind::kInt}, {.kind = TypeKind::kLong}});
  PutList(out, stored, PutField);
  PutVarint(out, layout.key_count());
  PutFlag(out, layout.order().is_spatial());
  PutList(out, layout.primitives(), PutPrimitive);
  std::string footer;
  AppendFooter(layout, {KeyBounds(layout.key_count()), layout.primitives().size()}, footer);
  PutString(out, std::string_view(footer).substr(0, footer.size() - kLengthAndMagic));
}

void PutDataFile(std::string& out, const DataFile& file, size_t number, const Bitmap* dropped,
                 std::span<const size_t> equality) {
  PutVarint(out, number);
  PutString(out, file.path);
  PutVarint(out, file.bytes);
  PutVarint(out, file.rows);
  PutString(out, FormatName(file.format));
  PutZigzag(out, file.sequence);
  std::vector<PartitionValue> constants = file.partition;
  std::erase_if(constants, [](const PartitionValue& one) { return one.transform.kind != Transform::Kind::kIdentity; });
  PutVarint(out, constants.size());
  for (const auto& [transform, value, is_in_identity] : constants) {
    PutZigzag(out, transform.source_id);
    value.Encode(out);
  }
  PutString(out, dropped == nullptr || dropped->empty() ? "" : dropped->Serialize());
  PutList(out, equality, PutVarint);
}

std::vector<size_t> EqualityList::Add(const FileDeletes& deletes) {
  std::vector<size_t> own;
  for (const auto& one : deletes.equality) {
    const auto [place, is_new] = places_.try_emplace(one.get(), listed_.size());
    if (is_new) listed_.push_back(one);
    own.push_back(place->second);
  }
  return own;
}

void EqualityList::Put(std::string& out) const {
  PutVarint(out, listed_.size());
  for (const auto& deletes : listed_) {
    PutList(out, deletes->columns, PutField);
    std::string rows;
    PutList(rows, deletes->newest_sequence, [](std::string& to, const auto& row) {
      PutString(to, row.first);
      PutZigzag(to, row.second);
    });
    PutString(out, rows);
  }
}

std::vector<Field> ReadParts(ByteReader& in, const Schema& schema, std::string& unknown) {
  return ReadList(in, [&](ByteReader& part) {
    const std::vector<std::string> names = ReadList(part, ReadText);
    Term term;
    term.entry = Scalar::Decode(part);
    const Field* field = schema.Find(names.at(0));
    if (field != nullptr) term.id = field->id;
    for (size_t i = 1; field != nullptr && i < names.size(); ++i) {
      field = FindField(field->children, names[i]);
      if (field != nullptr) term.path.push_back(field->id);
    }
    const auto resolved = field == nullptr ? std::nullopt : schema.Resolve(term);
    if (!resolved && unknown.empty()) unknown = Join(names, ".");
    return resolved.value_or(Field());
  });
}

Condition ReadCondition(ByteReader& in, std::span<const Field> columns) {
  const auto test = in.Fixed<Test>();
  Condition condition;
  if (test == Test::kAll || test == Test::kAny) {
    auto parts = ReadList(in, [&](ByteReader& inner) { return ReadCondition(inner, columns); });
    if (test == Test::kAny) return Condition::Either(std::move(parts));
    for (Condition& part : parts) condition.Restrict(std::move(part));
    return condition;
  }
  const Field& column = columns[in.Varint()];
  if (test >= Test::kHasLeaf) return CluesIn(column, test, ReadList(in, Scalar::Decode));
  if (auto values = ValuesOf(test, ReadList(in, Scalar::Decode), column)) {
    Restrict(condition.all, column.term(), std::move(*values));
  }
  return condition;
}

}  // namespace lakedex::jni
