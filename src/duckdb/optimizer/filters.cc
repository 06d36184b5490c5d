#include "duckdb/base/predicates.h"
#include "duckdb/optimizer/rules.h"
#include "duckdb/optimizer/source.h"

namespace lakedex::duck {

void PassFallibleFilters(ClientContext& context, db::LogicalOperator& op) {
  using Type = db::LogicalOperatorType;
  if (op.type != Type::LOGICAL_FILTER) return;
  db::LogicalOperator* below = &op;
  while (below->type == Type::LOGICAL_FILTER || below->type == Type::LOGICAL_PROJECTION) {
    below = below->children.front().get();
  }
  ScanBind* scan = ScanAt(*below);
  if (scan == nullptr) return;
  const TermReader terms = TermsAbove(op, below->Cast<db::LogicalGet>());
  Condition fallible;
  for (const auto& condition : op.expressions) {
    if (condition->CanThrow()) fallible.Restrict(PredicateReader(context, terms).Read(*condition));
  }
  // Without a view in between, the scan has these already, and would search for them twice.
  if (!scan->condition.any.empty()) fallible.any.clear();
  scan->condition.Restrict(std::move(fallible));
}

}  // namespace lakedex::duck
