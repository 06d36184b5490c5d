#include "duckdb/compat/expressions.h"

namespace lakedex::duck {
namespace {

template <typename Kind>
const Kind* As(const Expression& expression) {
  return expression.GetExpressionClass() == Kind::TYPE ? &expression.Cast<Kind>() : nullptr;
}

bool SpansAllRows(db::WindowBoundary start, db::WindowBoundary end) {
  using Boundary = db::WindowBoundary;
  return start == Boundary::UNBOUNDED_PRECEDING && end != Boundary::CURRENT_ROW_ROWS &&
         end != Boundary::EXPR_FOLLOWING_ROWS && end != Boundary::EXPR_PRECEDING_ROWS;
}

std::vector<const Expression*> OperandsOfCoalesce(const Expression& expression) {
  std::vector<const Expression*> operands;
  if (expression.GetExpressionType() != db::ExpressionType::OPERATOR_COALESCE) return operands;
  for (const auto& operand : OperandsOf(expression)) operands.push_back(operand.get());
  return operands;
}

std::vector<const Expression*> ResultsOf(const db::vector<db::BoundCaseCheck>& checks, const Expression& otherwise) {
  std::vector<const Expression*> results = {&otherwise};
  for (const db::BoundCaseCheck& check : checks) results.push_back(check.then_expr.get());
  return results;
}

}  // namespace

#if LAKEDEX_DUCKDB_MAJOR == 1

const LogicalType& ResultType(const Expression& expression) {
  return expression.return_type;
}

const Value* AsConstant(const Expression& expression) {
  const auto* constant = As<db::BoundConstantExpression>(expression);
  return constant == nullptr ? nullptr : &constant->value;
}

std::optional<ColumnReference> AsColumn(const Expression& expression) {
  const auto* column = As<db::BoundColumnRefExpression>(expression);
  return column == nullptr ? std::nullopt : std::optional(ColumnReference{column->binding, column->depth > 0});
}

std::optional<FunctionCall> AsCall(const Expression& expression) {
  const auto* call = As<db::BoundFunctionExpression>(expression);
  if (call == nullptr) return std::nullopt;
  return FunctionCall{call->function.name, call->children, call->bind_info.get()};
}

const Expression* CastOperand(const Expression& expression) {
  const auto* cast = As<db::BoundCastExpression>(expression);
  return cast == nullptr ? nullptr : cast->child.get();
}

const Expression* UnnestOperand(const Expression& expression) {
  const auto* unnest = As<db::BoundUnnestExpression>(expression);
  return unnest == nullptr ? nullptr : unnest->child.get();
}

std::optional<idx_t> AsLambdaInput(const Expression& expression) {
  const auto* input = As<db::BoundReferenceExpression>(expression);
  return input == nullptr ? std::nullopt : std::optional(input->index);
}

std::vector<const Expression*> BranchesOf(const Expression& expression) {
  const auto* cases = As<db::BoundCaseExpression>(expression);
  return cases == nullptr ? OperandsOfCoalesce(expression) : ResultsOf(cases->case_checks, *cases->else_expr);
}

std::vector<Comparison> AsComparisons(const Expression& expression) {
  if (const auto* one = As<db::BoundComparisonExpression>(expression)) {
    return {{one->GetExpressionType(), one->left.get(), one->right.get()}};
  }
  const auto* between = As<db::BoundBetweenExpression>(expression);
  if (between == nullptr) return {};
  return {{between->LowerComparisonType(), between->input.get(), between->lower.get()},
          {between->UpperComparisonType(), between->input.get(), between->upper.get()}};
}

const Expressions& OperandsOf(const Expression& expression) {
  if (const auto* conjunction = As<db::BoundConjunctionExpression>(expression)) return conjunction->children;
  if (const auto* aggregate = As<db::BoundAggregateExpression>(expression)) return aggregate->children;
  return expression.Cast<db::BoundOperatorExpression>().children;
}

std::string_view AggregateName(const db::BoundAggregateExpression& call) {
  return call.filter ? std::string_view() : call.function.name;
}

bool IgnoresInputOrder(const db::BoundWindowExpression& window) {
  return !window.orders.empty() || !window.partitions.empty() ||
         (window.aggregate && SpansAllRows(window.start, window.end));
}

const Expressions& PartitionsOf(const db::BoundWindowExpression& window) {
  return window.partitions;
}

std::vector<Comparison> ComparisonsOf(const db::LogicalComparisonJoin& join) {
  std::vector<Comparison> comparisons;
  comparisons.reserve(join.conditions.size());
  for (const db::JoinCondition& one : join.conditions) {
    comparisons.push_back({one.comparison, one.left.get(), one.right.get()});
  }
  return comparisons;
}

db::unique_ptr<Expression> CallOf(db::ScalarFunction function, db::unique_ptr<Expression> argument,
                                  db::unique_ptr<db::FunctionData> data) {
  Expressions arguments;
  arguments.push_back(std::move(argument));
  const LogicalType type = function.GetReturnType();
  return db::make_uniq<db::BoundFunctionExpression>(type, std::move(function), std::move(arguments), std::move(data));
}

#else

const LogicalType& ResultType(const Expression& expression) {
  return expression.GetReturnType();
}

const Value* AsConstant(const Expression& expression) {
  const auto* constant = As<db::BoundConstantExpression>(expression);
  return constant == nullptr ? nullptr : &constant->GetValue();
}

std::optional<ColumnReference> AsColumn(const Expression& expression) {
  const auto* column = As<db::BoundColumnRefExpression>(expression);
  return column == nullptr ? std::nullopt : std::optional(ColumnReference{column->Binding(), column->Depth() > 0});
}

std::optional<FunctionCall> AsCall(const Expression& expression) {
  const auto* call = As<db::BoundFunctionExpression>(expression);
  if (call == nullptr || call->GetExpressionType() != db::ExpressionType::BOUND_FUNCTION) return std::nullopt;
  return FunctionCall{TextOf(call->Function().GetName()), call->GetChildren(), call->BindInfo().get()};
}

const Expression* CastOperand(const Expression& expression) {
  if (!db::BoundCastExpression::IsCast(expression)) return nullptr;
  return &db::BoundCastExpression::Child(expression.Cast<db::BoundFunctionExpression>());
}

const Expression* UnnestOperand(const Expression& expression) {
  const auto* unnest = As<db::BoundUnnestExpression>(expression);
  return unnest == nullptr ? nullptr : unnest->Child().get();
}

std::optional<idx_t> AsLambdaInput(const Expression& expression) {
  const auto* input = As<db::BoundReferenceExpression>(expression);
  return input == nullptr ? std::nullopt : std::optional(input->Index());
}

std::vector<const Expression*> BranchesOf(const Expression& expression) {
  const auto* cases = As<db::BoundCaseExpression>(expression);
  return cases == nullptr ? OperandsOfCoalesce(expression) : ResultsOf(cases->CaseChecks(), cases->Else());
}

std::vector<Comparison> AsComparisons(const Expression& expression) {
  using Between = db::BoundBetweenExpression;
  using One = db::BoundComparisonExpression;
  const auto* call = As<db::BoundFunctionExpression>(expression);
  if (call == nullptr) return {};
  if (One::IsComparison(expression)) return {{call->GetExpressionType(), &One::Left(*call), &One::Right(*call)}};
  if (call->GetExpressionType() != db::ExpressionType::COMPARE_BETWEEN) return {};
  return {{Between::LowerComparisonType(*call), &Between::Input(*call), &Between::LowerBound(*call)},
          {Between::UpperComparisonType(*call), &Between::Input(*call), &Between::UpperBound(*call)}};
}

const Expressions& OperandsOf(const Expression& expression) {
  if (const auto* conjunction = As<db::BoundConjunctionExpression>(expression)) return conjunction->GetChildren();
  if (const auto* aggregate = As<db::BoundAggregateExpression>(expression)) return aggregate->GetChildren();
  return expression.Cast<db::BoundOperatorExpression>().GetChildren();
}

std::string_view AggregateName(const db::BoundAggregateExpression& call) {
  return call.GetFilter() ? std::string_view() : TextOf(call.Function().GetName());
}

bool IgnoresInputOrder(const db::BoundWindowExpression& window) {
  return !window.OrderBy().empty() || !window.Partitions().empty() ||
         (window.AggregateFunction() && SpansAllRows(window.WindowStart(), window.WindowEnd()));
}

const Expressions& PartitionsOf(const db::BoundWindowExpression& window) {
  return window.Partitions();
}

std::vector<Comparison> ComparisonsOf(const db::LogicalComparisonJoin& join) {
  std::vector<Comparison> comparisons;
  for (const db::JoinCondition& one : join.conditions) {
    if (one.IsComparison()) comparisons.push_back({one.GetComparisonType(), &one.GetLHS(), &one.GetRHS()});
  }
  return comparisons;
}

db::unique_ptr<Expression> CallOf(db::ScalarFunction function, db::unique_ptr<Expression> argument,
                                  db::unique_ptr<db::FunctionData> data) {
  Expressions arguments;
  arguments.push_back(std::move(argument));
  db::BoundScalarFunction bound(db::make_shared_ptr<db::ScalarFunction>(std::move(function)));
  return db::make_uniq<db::BoundFunctionExpression>(std::move(bound), std::move(arguments), std::move(data));
}

#endif

db::unique_ptr<Expression> ReferenceTo(const db::LogicalGet& get, idx_t output, const std::string& name,
                                       const LogicalType& type) {
  using Place = decltype(db::ColumnBinding::column_index);
  return db::make_uniq<db::BoundColumnRefExpression>(Name(name), type,
                                                     db::ColumnBinding(get.table_index, static_cast<Place>(output)));
}

}  // namespace lakedex::duck
