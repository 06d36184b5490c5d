#include <algorithm>

#include "table/field.h"

namespace lakedex {
namespace {

// In a stored column's type: its `cast` follows.
constexpr uint8_t kHasCast = 0x80;

}  // namespace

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
  PutVarint(out, derivation->term.extractor_number());
}

Field Field::Decode(ByteReader& in, int depth) {
  Field field;
  field.id = static_cast<int>(in.Zigzag());
  field.name = in.String();
  const auto type = in.Fixed<uint8_t>();
  field.kind = static_cast<TypeKind>(type & ~kHasCast);
  if ((type & kHasCast) != 0) field.cast = in.String();
  // A derived column's source starts one level down.
  if (field.kind > TypeKind::kOther || depth > kMaxNesting + 1) {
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
  if (const uint64_t number = in.Varint(); number != 0) {
    const auto found = std::ranges::find(Extractors(), number, &Extractor::number);
    if (found == Extractors().end()) Fail(ErrorKind::kCorrupt, "a column's extractor is unknown");
    derivation->term.extractor = &*found;
  }
  if (derivation->term.is_column() || derivation->source.derivation) {
    Fail(ErrorKind::kCorrupt, "a derived column has no valid source");
  }
  field.derivation = std::move(derivation);
  return field;
}

}  // namespace lakedex
