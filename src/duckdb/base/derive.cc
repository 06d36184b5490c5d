#include "duckdb/base/derive.h"

#include "duckdb/base/values.h"

namespace lakedex::duck {
namespace {

void TakeEntries(const Scalar& key, Vector& maps, idx_t count, Vector& result) {
  maps.Flatten(count);
  const idx_t size = db::ListVector::GetListSize(maps);
  db::ListVector::GetEntry(maps).Flatten(size);
  const ScalarReader keys(db::MapVector::GetKeys(maps), size);
  Vector& values = db::MapVector::GetValues(maps);
  Vector taken(values.GetType(), std::max<idx_t>(count, STANDARD_VECTOR_SIZE));
  for (idx_t row = 0; row < count; ++row) {
    const auto map =
        FlatVector::IsNull(maps, row) ? db::list_entry_t(0, 0) : FlatVector::GetData<db::list_entry_t>(maps)[row];
    idx_t at = map.offset;
    while (at < map.offset + map.length && keys.At(at) != key) ++at;
    if (at == map.offset + map.length) {
      FlatVector::SetNull(taken, row, true);
    } else {
      db::VectorOperations::Copy(values, taken, at + 1, at, row);
    }
  }
  SetSize(taken, count);
  result.Reference(taken);
}

void Lower(Vector& input, idx_t count, Vector& result) {
  Vector lowered(LogicalType::VARCHAR, std::max<idx_t>(count, STANDARD_VECTOR_SIZE));
  db::UnaryExecutor::Execute<db::string_t, db::string_t>(input, lowered, count, [&](db::string_t text) {
    db::string_t lower = db::StringVector::EmptyString(lowered, db::LowerLength(text.GetData(), text.GetSize()));
    db::LowerCase(text.GetData(), text.GetSize(), lower.GetDataWriteable());
    lower.Finalize();
    return lower;
  });
  result.Reference(lowered);
}

void Extract(const Extractor& extractor, Vector& input, idx_t count, Vector& result) {
  if (extractor.StoredName() == "lower") return Lower(input, count, result);
  Fail(ErrorKind::kUnsupported, "DuckDB cannot compute the keys of ", Quote(extractor.StoredName()), ".");
}

}  // namespace

std::string Lowered(std::string_view text) {
  std::string lower(db::LowerLength(text.data(), text.size()), '\0');
  db::LowerCase(text.data(), text.size(), lower.data());
  return lower;
}

void Derive(const Term& term, const Field& outer, Vector& input, idx_t count, Vector& result) {
  const Term done = outer.term();
  const Field* field = &outer;
  Vector* vector = &input;
  // The fields of a NULL struct are NULL too.
  for (const int id : std::span(term.path).subspan(done.path.size())) {
    vector->Flatten(count);
    const Field* inner = FindField(field->children, id);
    vector = &StructField(*vector, inner - field->children.data());
    field = inner;
  }
  std::optional<Vector> entries;
  if (!term.entry.is_null() && done.entry.is_null()) {
    TakeEntries(term.entry, *vector, count, entries.emplace(db::MapType::ValueType(vector->GetType()), nullptr));
    vector = &*entries;
  }
  if (term.extractor != nullptr) return Extract(*term.extractor, *vector, count, result);
  result.Reference(*vector);
}

}  // namespace lakedex::duck
