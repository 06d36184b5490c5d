#pragma once

#include <span>
#include <string>
#include <vector>

#include "index/kind.h"
#include "index/runs/entry_order.h"
#include "table/schema.h"

namespace lakedex {

// Parquet's physical types, with its numbers.
enum class Physical : uint8_t {
  kBoolean = 0,
  kInt32 = 1,
  kInt64 = 2,
  kFloat = 4,
  kDouble = 5,
  kBytes = 6,
  kFixed16 = 7
};

// One Parquet column of a leaf: a scalar column, or a scalar inside a nested one.
struct PrimitiveColumn {
  Physical physical = Physical::kInt64;
  bool is_decimal = false;
  uint8_t max_definition = 0;
  uint8_t max_repetition = 0;
  std::vector<std::string> path;
  // Dates and timestamps below this are *ancient*. Spark may shift those from the Julian calendar when it reads them.
  int64_t modern_from = INT64_MIN;

  bool holds_integers() const { return physical <= Physical::kInt64; }
  bool holds_reals() const { return physical == Physical::kFloat || physical == Physical::kDouble; }
};

// How the entries of a run are laid out in primitive columns: the keys, the row pointer, then the included columns.
class Layout {
 public:
  static constexpr std::string_view kBucketColumn = "_lakedex_bucket";
  static constexpr std::string_view kFileColumn = "_lakedex_file";
  static constexpr std::string_view kPositionColumn = "_lakedex_position";

  Layout() = default;
  // The first `key_count` columns are the keys. A bucket goes before them, as a key of its own. Without a kind it only
  // describes entries that are not stored.
  Layout(std::vector<Field> columns, size_t key_count, KindPtr kind = nullptr);

  const KindPtr& kind() const { return kind_; }
  const EntryOrder& order() const { return *order_; }
  // These three are without the bucket.
  size_t first_table_column() const { return order().buckets() > 0 ? 1 : 0; }
  std::span<const Field> table_columns() const { return std::span(columns_).subspan(first_table_column()); }
  std::span<const Field> table_keys() const { return table_columns().first(key_count_ - first_table_column()); }
  // The place in columns() of the one that stands for `term`.
  std::optional<size_t> Find(const Term& term) const;

  const std::vector<Field>& columns() const { return columns_; }
  size_t key_count() const { return key_count_; }
  const std::vector<PrimitiveColumn>& primitives() const { return primitives_; }
  size_t file_primitive() const { return key_count_; }
  size_t position_primitive() const { return key_count_ + 1; }
  // A column's scalars, depth first, take PrimitiveCount(column) primitive columns from here.
  size_t FirstPrimitive(size_t column) const { return first_primitives_[column]; }

 private:
  static const EntryOrder& ByKeys();
  void AddPrimitives(const Field& field, PrimitiveColumn primitive, bool required);

  std::vector<Field> columns_;
  size_t key_count_ = 0;
  KindPtr kind_;
  const EntryOrder* order_ = &ByKeys();
  std::vector<PrimitiveColumn> primitives_;
  std::vector<size_t> first_primitives_;
};

Physical PhysicalOf(const Field& scalar);
size_t PrimitiveCount(const Field& field);
// As in PrimitiveColumn.
int64_t ModernFrom(const Field& scalar);
// Whether a leaf can hold the column, which may come from a damaged file.
bool IsStorable(const Field& field);

}  // namespace lakedex
