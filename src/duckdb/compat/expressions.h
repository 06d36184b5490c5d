#pragma once

#include <optional>
#include <vector>

#include "duckdb/compat/names.h"

namespace lakedex::duck {

using Expressions = db::vector<db::unique_ptr<Expression>>;

struct Comparison {
  db::ExpressionType type;
  const Expression* left;
  const Expression* right;
};

// Of a function that is no cast and no comparison.
struct FunctionCall {
  std::string_view name;
  const Expressions& arguments;
  const db::FunctionData* data;
};

struct ColumnReference {
  db::ColumnBinding binding;
  bool is_correlated;
};

const LogicalType& ResultType(const Expression& expression);

// Each gives nothing for an expression of another kind.
const Value* AsConstant(const Expression& expression);
std::optional<ColumnReference> AsColumn(const Expression& expression);
std::optional<FunctionCall> AsCall(const Expression& expression);
const Expression* CastOperand(const Expression& expression);
const Expression* UnnestOperand(const Expression& expression);
// In the body of a lambda: the place of a parameter, or of a captured value.
std::optional<idx_t> AsLambdaInput(const Expression& expression);
// What a CASE or a COALESCE may give.
std::vector<const Expression*> BranchesOf(const Expression& expression);
// One, or the two of a BETWEEN.
std::vector<Comparison> AsComparisons(const Expression& expression);

// Of an operator, a conjunction or an aggregate.
const Expressions& OperandsOf(const Expression& expression);
// Empty if it has a FILTER.
std::string_view AggregateName(const db::BoundAggregateExpression& call);
// Whether a window function gives the same value whatever the order of its input, or sorts that itself.
bool IgnoresInputOrder(const db::BoundWindowExpression& window);
const Expressions& PartitionsOf(const db::BoundWindowExpression& window);
// Those of a join's conditions that compare its left side with its right.
std::vector<Comparison> ComparisonsOf(const db::LogicalComparisonJoin& join);

db::unique_ptr<Expression> CallOf(db::ScalarFunction function, db::unique_ptr<Expression> argument,
                                  db::unique_ptr<db::FunctionData> data);
db::unique_ptr<Expression> ReferenceTo(const db::LogicalGet& get, idx_t output, const std::string& name,
                                       const LogicalType& type);

// What tells the outputs of one operator from those of another.
using TableIndex = decltype(db::ColumnBinding::table_index);

}  // namespace lakedex::duck
