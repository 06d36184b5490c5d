#pragma once

#include <span>
#include <vector>

#include "duckdb/compat/api.h"
#include "table/schema.h"

namespace lakedex::duck {

// One vector of the chunks that a reader of data files or of an index delivers.
struct Output {
  enum class Kind : uint8_t {
    kColumn,
    kPosition,
    kFileName,
    kRowId,
    kLastUpdatedSequence,
    // The query only counts rows.
    kNothing,
  };

  Kind kind = Kind::kColumn;
  LogicalType type;
  // For kColumn.
  const Field* field = nullptr;
  // The fields of a struct that the query needs; all if empty.
  db::vector<db::ColumnIndex> parts;
  // Rows that fail it are not delivered.
  const TableFilter* filter = nullptr;
  // The query has no other use for it, so its vector may stay unfilled.
  bool is_only_filtered = false;
};

std::vector<Output> OutputsOf(std::span<const Field> columns);
db::vector<LogicalType> TypesOf(const std::vector<Output>& outputs);

// The rows of a chunk that are still wanted.
class Survivors {
 public:
  explicit Survivors(idx_t count) : all_(count), count_(count) {}

  template <typename Test>
  void KeepIf(const Test& keeps) {
    SelectionVector kept(count_);
    idx_t count = 0;
    for (idx_t i = 0; i < count_; ++i) {
      if (const idx_t row = rows_.get_index(i); keeps(row)) kept.set_index(count++, row);
    }
    rows_.Initialize(kept);
    count_ = count;
  }

  idx_t count() const { return count_; }
  idx_t At(idx_t i) const { return rows_.get_index(i); }
  void KeepPassing(Vector& vector, const TableFilter& filter, db::TableFilterState& state);
  void ApplyTo(DataChunk& chunk) const;

 private:
  idx_t all_;
  idx_t count_;
  SelectionVector rows_;
};

// The outputs' filters with the state that one thread needs for them.
class OutputFilters {
 public:
  OutputFilters(ClientContext& context, const std::vector<Output>& outputs);

  void Apply(size_t output, DataChunk& chunk, Survivors& survivors);

 private:
  ClientContext& context_;
  const std::vector<Output>& outputs_;
  std::vector<db::unique_ptr<db::TableFilterState>> states_;
};

}  // namespace lakedex::duck
