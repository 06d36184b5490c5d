#include "duckdb/files/casts.h"

#include <algorithm>

#include "duckdb/base/values.h"

namespace lakedex::duck {
namespace {

bool IsZoned(const Field& field) {
  return field.kind == TypeKind::kTimestampTz || (field.kind == TypeKind::kTimestampNs && !field.sql_type.empty()) ||
         std::ranges::any_of(field.children, IsZoned);
}

// Whether it gives the same values in every version of DuckDB, and with any settings.
bool IsPortable(const TypeChange& change) {
  using Id = LogicalTypeId;
  const Id from = change.from.id();
  const bool is_local_time = from == Id::DATE || from == Id::TIMESTAMP;
  if (change.to.id() == Id::TIMESTAMP || change.to.id() == Id::TIMESTAMP_NS) return is_local_time;
  const bool is_number = change.from.IsNumeric() || from == Id::BOOLEAN;
  return change.to.IsNumeric() ? is_number
                               : change.to == LogicalType::VARCHAR && (is_number || is_local_time || from == Id::TIME);
}

}  // namespace

std::vector<TypeChange> TypeChanges(const Field& stored, const Field& column) {
  if (stored.kind == TypeKind::kUnknown || stored.TypeName() == column.TypeName()) return {};
  if (!column.is_nested() || stored.kind != column.kind) return {{TypeOf(stored), TypeOf(column)}};
  std::vector<TypeChange> changes;
  for (const Field& child : column.children) {
    const Field* part = FindField(stored.children, child.id);
    if (part != nullptr) std::ranges::move(TypeChanges(*part, child), std::back_inserter(changes));
  }
  return changes;
}

bool HasKind(const Field& field, std::initializer_list<TypeKind> kinds) {
  return std::ranges::find(kinds, field.kind) != kinds.end() ||
         std::ranges::any_of(field.children, [&](const Field& child) { return HasKind(child, kinds); });
}

std::string CastOf(const std::string& time_zone, const Field& stored, const Field& column, FileFormat format,
                   bool is_sampled) {
  const bool is_text = IsText(format);
  // It is read as it is written.
  if (is_text && column.kind == TypeKind::kString) return "";
  const std::vector<TypeChange> changes = TypeChanges(stored, column);
  // Past its sample, a text may have 1.5 where whole numbers were detected.
  const bool is_portable = std::ranges::all_of(changes, [&](const TypeChange& change) {
    return is_text ? change.is_numeric() && !is_sampled : IsPortable(change);
  });
  const std::string version = is_portable ? "" : db::DuckDB::LibraryVersion();
  const bool needs_zone = (is_text || !is_portable) && (IsZoned(stored) || IsZoned(column));
  return needs_zone && time_zone != "UTC" && time_zone != "Etc/UTC" ? Concat(version, " in ", time_zone) : version;
}

}  // namespace lakedex::duck
