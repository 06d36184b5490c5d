#pragma once

#include <functional>
#include <optional>

#include "duckdb/compat/api.h"
#include "table/schema.h"

namespace lakedex::duck {

// Whether a cast keeps every value the Scalar that it is.
bool IsWidening(const LogicalType& from, const LogicalType& to);
// Nothing unless it needs no row, and does not fail.
std::optional<Value> ConstantOf(ClientContext& context, const Expression& expression);

// Recognises the expressions that are terms of a table.
class TermReader {
 public:
  // Gives what a reference stands for, if that is a term.
  using Resolve = std::function<std::optional<Field>(const ColumnReference&)>;

  // `schema` must outlive the reader.
  TermReader(const Schema& schema, Resolve resolve) : schema_(schema), resolve_(std::move(resolve)) {}

  std::optional<Field> Read(const Expression& expression) const;
  // Only a scalar, which may be under casts that keep every value the Scalar that it is.
  std::optional<Field> ReadScalar(const Expression& expression) const;

 private:
  std::optional<Field> ReadCall(const FunctionCall& call) const;

  const Schema& schema_;
  Resolve resolve_;
};

}  // namespace lakedex::duck
