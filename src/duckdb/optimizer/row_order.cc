#include "duckdb/optimizer/rules.h"
#include "duckdb/optimizer/source.h"

namespace lakedex::duck {
namespace {

using Type = db::LogicalOperatorType;

// WITH ORDINALITY is planned as such a window too.
bool CountsOnOrder(db::LogicalOperator& op) {
  if (op.type != Type::LOGICAL_WINDOW) return op.type == Type::LOGICAL_POSITIONAL_JOIN;
  return std::ranges::any_of(op.expressions, [](const auto& expression) {
    return !IgnoresInputOrder(expression->template Cast<db::BoundWindowExpression>());
  });
}

void Mark(db::LogicalOperator& op, bool is_needed, std::set<TableIndex>& ordered_ctes) {
  if (ScanBind* scan = ScanAt(op)) scan->needs_order = is_needed;
  if (op.type == Type::LOGICAL_CTE_REF && is_needed) ordered_ctes.insert(op.Cast<db::LogicalCTERef>().cte_index);
  if (op.type == Type::LOGICAL_MATERIALIZED_CTE) {
    Mark(*op.children[1], is_needed, ordered_ctes);
    return Mark(*op.children[0], ordered_ctes.contains(op.Cast<db::LogicalCTE>().table_index), ordered_ctes);
  }
  const bool loses_order = op.type == Type::LOGICAL_ORDER_BY || op.type == Type::LOGICAL_TOP_N ||
                           op.type == Type::LOGICAL_AGGREGATE_AND_GROUP_BY || op.type == Type::LOGICAL_DISTINCT ||
                           op.type == Type::LOGICAL_COMPARISON_JOIN || op.type == Type::LOGICAL_DELIM_JOIN;
  for (auto& child : op.children) Mark(*child, CountsOnOrder(op) || (is_needed && !loses_order), ordered_ctes);
}

}  // namespace

void PassNeedForOrder(db::LogicalOperator& plan) {
  std::set<TableIndex> ordered_ctes;
  Mark(plan, false, ordered_ctes);
}

}  // namespace lakedex::duck
