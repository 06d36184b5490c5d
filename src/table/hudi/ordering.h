#pragma once

#include "table/hudi/log_file.h"
#include "table/schema.h"

namespace lakedex::hudi {

// Ordering values, in a form that compares as Hudi's do. Empty where Hudi has its default value.
using Rank = std::vector<Scalar>;

// Brings the ordering values of records, and those of delete blocks, into one form.
class Ordering {
 public:
  // Fields that the schema lacks are left out, as is Flink's "no_precombine".
  Ordering(const std::vector<std::string>& fields, const Schema& schema);

  // A delete block may know a timestamp only to the millisecond.
  struct Span {
    Rank least;
    Rank greatest;
  };

  const std::vector<Field>& columns() const { return columns_; }
  // `values` are those of columns().
  Rank OfRecord(std::span<const Scalar> values) const;
  bool IsDefault(const Rank& rank) const;
  // One for each key.
  std::vector<Span> OfDeletes(const LogBlock& block, const std::vector<DeletedKey>& keys) const;

 private:
  std::vector<Field> columns_;
};

// The scalar at a path such as a.b, inside structs that hold nothing else.
std::optional<Field> FieldAt(const Schema& schema, std::string_view path);
const Field& LeafOf(const Field& column);

}  // namespace lakedex::hudi
