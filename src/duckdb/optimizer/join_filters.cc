#include "duckdb/optimizer/rules.h"
#include "duckdb/optimizer/source.h"

namespace lakedex::duck {
namespace {

bool PicksRows(db::LogicalOperator& op) {
  using Type = db::LogicalOperatorType;
  return op.type == Type::LOGICAL_LIMIT || op.type == Type::LOGICAL_TOP_N ||
         (op.type == Type::LOGICAL_DISTINCT &&
          op.Cast<db::LogicalDistinct>().distinct_type == db::DistinctType::DISTINCT_ON);
}

bool ReadsAllRowsFirst(const db::LogicalOperator& op) {
  using Type = db::LogicalOperatorType;
  return op.type == Type::LOGICAL_AGGREGATE_AND_GROUP_BY || op.type == Type::LOGICAL_DISTINCT ||
         op.type == Type::LOGICAL_WINDOW || op.type == Type::LOGICAL_ORDER_BY;
}

void Withdraw(db::JoinFilterPushdownInfo& filters, db::LogicalOperator& op, bool is_in_recursion, bool is_unsafe) {
  const bool bars = PicksRows(op) || (is_in_recursion && ReadsAllRowsFirst(op));
  for (auto& child : op.children) Withdraw(filters, *child, is_in_recursion, is_unsafe || bars);
  if (!is_unsafe || ScanAt(op) == nullptr) return;
  auto& target = op.Cast<db::LogicalGet>().dynamic_filters;
  auto& probes = filters.probe_info;
  const auto withdrawn = std::ranges::remove(probes, target, &db::JoinFilterPushdownFilter::dynamic_filters);
  probes.erase(withdrawn.begin(), withdrawn.end());
  if (target.use_count() == 1) target.reset();
}

}  // namespace

void WithdrawUnsafeJoinFilters(db::LogicalOperator& op, bool is_in_recursion) {
  if (op.type != db::LogicalOperatorType::LOGICAL_COMPARISON_JOIN) return;
  if (auto& filters = op.Cast<db::LogicalComparisonJoin>().filter_pushdown) {
    Withdraw(*filters, *op.children[0], is_in_recursion, false);
  }
}

}  // namespace lakedex::duck
