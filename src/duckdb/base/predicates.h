#pragma once

#include "duckdb/base/conversions.h"

namespace lakedex::duck {

// `term IN (constants)`, in any spelling.
struct InList {
  Term term;
  // The term, or a widening cast of it.
  const Expression* operand;
  // Of the operand's type, without NULLs.
  db::vector<Value> values;

  // For a very long list it holds other values too.
  ValueSet ToSet() const;
};

// Reads SQL conditions as Conditions. What it does not understand, such as a collation, constrains nothing.
class PredicateReader {
 public:
  // `terms` must outlive the reader.
  PredicateReader(ClientContext& context, const TermReader& terms) : context_(context), terms_(terms) {}

  Condition Read(const Expression& condition) const;
  std::optional<InList> ReadInList(const Expression& condition) const;

 private:
  // The constants of `operand IN (…)`.
  std::optional<db::vector<Value>> ListOf(const Expression& condition) const;
  Predicate ReadSimple(const Expression& condition) const;
  Predicate ReadTuples(const Expression& operand, const db::vector<Value>& tuples) const;
  Predicate ReadComparison(const Comparison& comparison) const;
  Predicate ReadOperator(const Expression& condition) const;
  Predicate ReadPattern(const FunctionCall& call) const;
  Predicate ReadConvertedList(const Expression& condition, const Expression& operand) const;
  // For an operand that has one of `values`.
  Predicate Undoing(const Converted& operand, std::optional<ValueSet> values) const;

  ClientContext& context_;
  const TermReader& terms_;
};

// Narrows `predicate` by a filter that DuckDB pushed into a scan of `column`, a join's run-time filter included.
// Returns whether the predicate says all that the filter insists on.
bool RestrictByFilter(Predicate& predicate, const Field& column, const TableFilter& filter);

}  // namespace lakedex::duck
