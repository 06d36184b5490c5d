#pragma once

#include <optional>

#include "duckdb/compat/api.h"
#include "table/data_file.h"

namespace lakedex::duck {

using FileColumns = db::vector<db::MultiFileColumnDefinition>;

// How one file gives the values of a field: by field id or mapped name at every level, with casts for promoted
// types, and constants for what the file lacks.
class ColumnMapping {
 public:
  // Looks for `field` among `columns`, which are the file's or a struct's. A good guess at its place spares a wide
  // table a search for each column. With a `caster`, all casts are that connection's.
  ColumnMapping(const DataFile& file, const Field& field, const FileColumns& columns, ClientContext* caster,
                idx_t likely = 0);

  // The place among those columns, or nothing for a constant.
  const std::optional<idx_t>& source() const { return source_; }
  // Whether the file's vector is the field's as it is.
  bool is_identity() const { return is_identity_; }
  // The column at source(), with only the struct fields that the mapping takes.
  db::ColumnIndex UsedParts() const;

  // Makes `result` the field's values, given the vector at source(), if any.
  void Apply(Vector* input, idx_t count, Vector& result) const;

 private:
  ColumnMapping(const DataFile& file, const Field& field, idx_t source, const db::MultiFileColumnDefinition& column,
                ClientContext* caster);
  void Map(const DataFile& file, const Field& field, const db::MultiFileColumnDefinition& column);
  void ApplyToStruct(Vector& input, idx_t count, Vector& result) const;
  void ApplyToList(Vector& input, idx_t count, Vector& result) const;

  LogicalType type_;
  ClientContext* caster_;
  std::optional<idx_t> source_;
  Value constant_;
  bool is_identity_ = false;
  std::vector<ColumnMapping> children_;
  // For a timestamp that the file holds as a bare integer: what to multiply that by.
  int64_t tick_ = 0;
};

// Whether some column, or some field of a struct, has no field id.
bool LacksIds(const FileColumns& columns);

}  // namespace lakedex::duck
