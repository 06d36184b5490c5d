#include "index/runs/layout.h"

#include <algorithm>

namespace lakedex {

Layout::Layout(std::vector<Field> columns, size_t key_count, KindPtr kind)
    : columns_(std::move(columns)), key_count_(key_count), kind_(std::move(kind)) {
  if (kind_ && kind_->stores_entries()) order_ = kind_->entry_order();
  if (order().buckets() > 0) {
    columns_.insert(columns_.begin(), {.id = -1, .name = std::string(kBucketColumn), .kind = TypeKind::kInt});
    ++key_count_;
  }
  for (size_t i = 0; i < columns_.size(); ++i) {
    first_primitives_.push_back(primitives_.size());
    AddPrimitives(columns_[i], {.path = {columns_[i].name}}, false);
    if (i + 1 != key_count_) continue;
    primitives_.push_back({.physical = Physical::kInt32, .path = {std::string(kFileColumn)}});
    primitives_.push_back({.physical = Physical::kInt64, .path = {std::string(kPositionColumn)}});
  }
}

const EntryOrder& Layout::ByKeys() {
  static const EntryOrder kByKeys;
  return kByKeys;
}

std::optional<size_t> Layout::Find(const Term& term) const {
  for (size_t i = first_table_column(); i < columns_.size(); ++i) {
    const Field& column = columns_[i];
    if (column.derivation ? column.derivation->term == term : column.id == term.id && term.is_column()) return i;
  }
  return std::nullopt;
}

void Layout::AddPrimitives(const Field& field, PrimitiveColumn primitive, bool required) {
  if (!required) ++primitive.max_definition;
  if (!field.is_nested()) {
    primitive.physical = PhysicalOf(field);
    primitive.is_decimal = field.kind == TypeKind::kDecimal;
    primitive.modern_from = ModernFrom(field);
    primitives_.push_back(std::move(primitive));
    return;
  }
  if (field.kind != TypeKind::kStruct) {
    primitive.path.emplace_back(field.kind == TypeKind::kList ? "list" : "key_value");
    ++primitive.max_definition;
    ++primitive.max_repetition;
  }
  for (const Field& child : field.children) {
    PrimitiveColumn inner = primitive;
    inner.path.push_back(child.name);
    AddPrimitives(child, std::move(inner), field.kind == TypeKind::kMap && &child == field.children.data());
  }
}

Physical PhysicalOf(const Field& scalar) {
  constexpr int kDigitsOfInt64 = 18;
  switch (scalar.kind) {
    case TypeKind::kBoolean:
      return Physical::kBoolean;
    case TypeKind::kInt:
    case TypeKind::kDate:
      return Physical::kInt32;
    case TypeKind::kFloat:
      return Physical::kFloat;
    case TypeKind::kDouble:
      return Physical::kDouble;
    case TypeKind::kDecimal:
      return scalar.precision <= kDigitsOfInt64 ? Physical::kInt64 : Physical::kFixed16;
    case TypeKind::kUuid:
      return Physical::kFixed16;
    case TypeKind::kString:
    case TypeKind::kBinary:
      return Physical::kBytes;
    default:
      return Physical::kInt64;
  }
}

int64_t ModernFrom(const Field& scalar) {
  // 1582-10-15.
  constexpr int64_t kFirstGregorianDay = -141'427;
  // Spark shifts timestamps before 1900, some of them into its first two days.
  constexpr int64_t kFirstUnshiftedSecond = -25'565 * int64_t{86'400};
  if (scalar.kind == TypeKind::kDate) return kFirstGregorianDay;
  const bool is_timestamp = scalar.kind == TypeKind::kTimestamp || scalar.kind == TypeKind::kTimestampTz;
  return is_timestamp ? kFirstUnshiftedSecond * 1'000'000 : INT64_MIN;
}

size_t PrimitiveCount(const Field& field) {
  size_t count = field.is_nested() ? 0 : 1;
  for (const Field& child : field.children) count += PrimitiveCount(child);
  return count;
}

bool IsStorable(const Field& field) {
  const size_t parts = field.children.size();
  if (field.kind == TypeKind::kDecimal &&
      (field.precision < 1 || field.precision > kMaxPrecision || field.scale < 0 || field.scale > field.precision)) {
    return false;
  }
  if (!field.is_nested()) return field.is_scalar() && parts == 0;
  const bool is_whole = field.kind == TypeKind::kStruct ? parts > 0 : parts == (field.kind == TypeKind::kList ? 1 : 2);
  return is_whole && std::ranges::all_of(field.children, IsStorable);
}

}  // namespace lakedex
