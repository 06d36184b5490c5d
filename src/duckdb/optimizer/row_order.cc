#include "duckdb/optimizer/rules.h"
#include "duckdb/optimizer/source.h"

namespace lakedex::duck {
namespace {

using Type = db::LogicalOperatorType;

// Why the order of an operator's rows matters above it.
enum class OrderNeed : uint8_t { kNone, kNumbered, kSampled };

OrderNeed NeedOf(db::LogicalOperator& op) {
  if (op.type == Type::LOGICAL_SAMPLE) {
    // A system sample takes whole stretches, which in an index would be ranges of keys.
    const db::SampleOptions& sample = *op.Cast<db::LogicalSample>().sample_options;
    return sample.method == db::SampleMethod::SYSTEM_SAMPLE || sample.repeatable ? OrderNeed::kSampled
                                                                                 : OrderNeed::kNone;
  }
  // WITH ORDINALITY is planned as such a window too.
  const auto counts_on_order = [](const auto& expression) {
    return !IgnoresInputOrder(expression->template Cast<db::BoundWindowExpression>());
  };
  const bool numbers = op.type == Type::LOGICAL_POSITIONAL_JOIN ||
                       (op.type == Type::LOGICAL_WINDOW && std::ranges::any_of(op.expressions, counts_on_order));
  return numbers ? OrderNeed::kNumbered : OrderNeed::kNone;
}

// A join promises no order, yet keeps that of its larger side well enough to skew a sample.
bool EndsNeed(db::LogicalOperator& op, OrderNeed need) {
  const bool is_join = op.type == Type::LOGICAL_COMPARISON_JOIN || op.type == Type::LOGICAL_DELIM_JOIN;
  return op.type == Type::LOGICAL_ORDER_BY || op.type == Type::LOGICAL_TOP_N ||
         op.type == Type::LOGICAL_AGGREGATE_AND_GROUP_BY || op.type == Type::LOGICAL_DISTINCT ||
         (is_join && need != OrderNeed::kSampled);
}

void Mark(db::LogicalOperator& op, OrderNeed need, std::map<TableIndex, OrderNeed>& of_ctes,
          const db::LogicalOperator* numbering = nullptr) {
  if (const db::LogicalOperator* own = NumberingOf(op)) numbering = own;
  if (ScanBind* scan = ScanAt(op)) scan->needs_order = need != OrderNeed::kNone;
  if (op.type == Type::LOGICAL_CTE_REF) {
    OrderNeed& of_cte = of_ctes[op.Cast<db::LogicalCTERef>().cte_index];
    of_cte = std::max(of_cte, need);
  }
  if (op.type == Type::LOGICAL_MATERIALIZED_CTE) {
    Mark(*op.children[1], need, of_ctes);
    return Mark(*op.children[0], of_ctes[op.Cast<db::LogicalCTE>().table_index], of_ctes, numbering);
  }
  const OrderNeed below =
      std::max(&op == numbering ? OrderNeed::kNone : NeedOf(op), EndsNeed(op, need) ? OrderNeed::kNone : need);
  for (auto& child : op.children) Mark(*child, below, of_ctes, numbering);
}

}  // namespace

void PassNeedForOrder(db::LogicalOperator& plan) {
  std::map<TableIndex, OrderNeed> of_ctes;
  Mark(plan, OrderNeed::kNone, of_ctes);
}

}  // namespace lakedex::duck
