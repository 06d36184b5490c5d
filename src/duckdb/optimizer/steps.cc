#include "duckdb/optimizer/steps.h"

#include <algorithm>

#include "duckdb/optimizer/source.h"

namespace lakedex::duck {
namespace {

using advisor::Step;

// These costs are those of one row, as in planner/cost.h.
double CostOfCall(const FunctionCall& call) {
  const auto takes = [&](const auto& is_such) {
    return std::ranges::any_of(call.arguments, [&](const auto& one) { return is_such(ResultType(*one)); });
  };
  if (call.name.starts_with("__internal") || call.name.starts_with("lakedex") || call.name == "struct_extract")
    return 0.001;
  if (call.name.starts_with("regexp") || call.name.starts_with("json") || call.name.starts_with("->")) return 0.25;
  if (call.name.starts_with("md5") || call.name.starts_with("sha") || call.name.starts_with("str")) return 0.15;
  if (takes([](const LogicalType& type) { return type.IsNested(); })) return 0.04;
  if (takes([](const LogicalType& type) { return type.id() == LogicalTypeId::TIMESTAMP_TZ; })) return 0.2;
  return takes([](const LogicalType& type) { return type.id() == LogicalTypeId::VARCHAR; }) ? 0.025 : 0.003;
}

double CostOfExpression(const Expression& expression) {
  constexpr double kOfSimple = 0.002;
  constexpr double kOfConversion = 0.05;
  constexpr double kOfDistinct = 0.025;
  if (AsColumn(expression) || expression.IsFoldable()) return 0;
  const auto is_text = [](const Expression& one) { return ResultType(one).id() == LogicalTypeId::VARCHAR; };
  const auto call = AsCall(expression);
  double cost = call ? CostOfCall(*call) : kOfSimple;
  if (const Expression* operand = CastOperand(expression);
      operand != nullptr && is_text(*operand) != is_text(expression))
    cost = kOfConversion;
  if (expression.GetExpressionClass() == db::ExpressionClass::BOUND_AGGREGATE) {
    const auto& aggregate = expression.Cast<db::BoundAggregateExpression>();
    const std::string_view name = AggregateName(aggregate);
    const bool keeps_values =
        name.starts_with("quantile") || name == "median" || name == "mode" || name == "list" || name == "string_agg";
    if (aggregate.IsDistinct() || keeps_values) cost = kOfDistinct;
  }
  db::ExpressionIterator::EnumerateChildren(expression,
                                            [&](const Expression& child) { cost += CostOfExpression(child); });
  return cost;
}

size_t ExpressionsUnder(const db::LogicalOperator& op) {
  size_t count = op.expressions.size();
  for (const auto& child : op.children) count += ExpressionsUnder(*child);
  return count;
}

class StepReader {
 public:
  StepReader(ClientContext& context, const ScanLinks& links) : context_(context), links_(links) {}

  // Returns the step's place.
  size_t Add(db::LogicalOperator& op) {
    Step step;
    const size_t outer = OuterRowsOf(op) == nullptr || OuterRowsOf(op) == op.children[0].get() ? 0 : 1;
    step.inputs.resize(op.children.size());
    // A subquery's rows are known before those that depend on them.
    for (size_t i = 0; i < op.children.size(); ++i) {
      const size_t child = outer == 0 ? i : 1 - i;
      step.inputs[child] = Add(*op.children[child]);
      if (i > 0) continue;
      if (op.type == db::LogicalOperatorType::LOGICAL_DELIM_JOIN) outers_.push_back(step.inputs[child]);
      if (op.type == db::LogicalOperatorType::LOGICAL_MATERIALIZED_CTE)
        ctes_[op.Cast<db::LogicalCTE>().table_index] = step.inputs[0];
    }
    if (op.type == db::LogicalOperatorType::LOGICAL_DELIM_JOIN) outers_.pop_back();
    db::LogicalOperatorVisitor::EnumerateExpressions(
        op, [&](db::unique_ptr<Expression>* one) { step.cost_per_row += CostOfExpression(**one); });
    step.columns = op.GetColumnBindings().size();
    op.children.empty() ? DescribeSource(op, step) : Describe(op, step);
    steps.push_back(std::move(step));
    return steps.size() - 1;
  }

  std::vector<Step> steps;

 private:
  void DescribeSource(db::LogicalOperator& op, Step& step) const {
    using enum db::LogicalOperatorType;
    if (const auto scan = links_.places.find(&op); scan != links_.places.end()) {
      step.kind = Step::Kind::kScan;
      step.scan = scan->second;
      for (const Output& output : OutputsOf(op.Cast<db::LogicalGet>())) {
        if (output.filter == nullptr || !HasExpression(*output.filter)) continue;
        step.cost_per_row += output.type.IsNested() || output.type.id() == LogicalTypeId::VARCHAR ? 0.025 : 0.004;
      }
    } else if (op.type == LOGICAL_DELIM_GET && !outers_.empty()) {
      step.inputs = {outers_.back()};
    } else if (op.type == LOGICAL_CTE_REF && ctes_.contains(op.Cast<db::LogicalCTERef>().cte_index)) {
      step.inputs = {ctes_.at(op.Cast<db::LogicalCTERef>().cte_index)};
    } else {
      step.kind = Step::Kind::kOtherSource;
      step.most_rows = static_cast<double>(op.EstimateCardinality(context_));
    }
  }

  void Describe(db::LogicalOperator& op, Step& step) const {
    using enum db::LogicalOperatorType;
    using enum Step::Kind;
    switch (op.type) {
      case LOGICAL_FILTER:
        step.kind = kFilter;
        break;
      case LOGICAL_AGGREGATE_AND_GROUP_BY:
        return Group(op, op.Cast<db::LogicalAggregate>().groups, step);
      case LOGICAL_DISTINCT:
        return Group(op, op.Cast<db::LogicalDistinct>().distinct_targets, step);
      case LOGICAL_ORDER_BY:
      case LOGICAL_WINDOW:
        step.kind = kSort;
        break;
      case LOGICAL_TOP_N:
      case LOGICAL_LIMIT:
        step.kind = op.type == LOGICAL_LIMIT ? kLimit : kTop;
        step.most_rows = static_cast<double>(op.EstimateCardinality(context_));
        break;
      case LOGICAL_COMPARISON_JOIN:
      case LOGICAL_DELIM_JOIN:
      case LOGICAL_ASOF_JOIN:
      case LOGICAL_EXCEPT:
      case LOGICAL_INTERSECT:
        step.kind = kJoin;
        break;
      case LOGICAL_ANY_JOIN:
      case LOGICAL_CROSS_PRODUCT:
        step.kind = kProduct;
        break;
      case LOGICAL_MATERIALIZED_CTE:
        step.inputs.erase(step.inputs.begin());
        break;
      default:
        break;
    }
  }

  void Group(db::LogicalOperator& op, const Expressions& keys, Step& step) const {
    step.kind = Step::Kind::kGroup;
    for (const auto& key : keys) step.keys.push_back(links_.origin_of(*op.children[0], *key));
  }

  ClientContext& context_;
  const ScanLinks& links_;
  std::vector<size_t> outers_;
  std::map<TableIndex, size_t> ctes_;
};

}  // namespace

std::vector<Step> StepsOf(ClientContext& context, db::LogicalOperator& plan, const ScanLinks& links) {
  StepReader reader(context, links);
  reader.Add(plan);
  return std::move(reader.steps);
}

size_t CountExpressions(ClientContext& context, const std::string& sql) {
  db::Planner planner(context);
  planner.CreatePlan(std::move(ParseStatements(context, sql).at(0)));
  return ExpressionsUnder(*planner.plan);
}

}  // namespace lakedex::duck
