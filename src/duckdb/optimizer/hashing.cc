#include "duckdb/optimizer/rules.h"
#include "duckdb/optimizer/source.h"

namespace lakedex::duck {

void PassHashedTerms(ClientContext& context, db::LogicalOperator& op) {
  // A smaller hash table stays in the processor's cache.
  constexpr idx_t kLarge = 100'000;
  const auto* join = HashJoinAt(op);
  if (join == nullptr && op.type != db::LogicalOperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY) return;
  db::LogicalOperator& input = *op.children.front();
  db::LogicalGet* get = ScanFeeding(input);
  if (get == nullptr || (join != nullptr ? *op.children[1] : op).EstimateCardinality(context) < kLarge) return;
  Hashed& hashed = ScanAt(*get)->hashed;
  const auto add = [&](const Expression& key, std::set<Term>& terms) {
    if (const auto field = TermAbove(input, *get, key)) terms.insert(field->term());
  };
  if (join != nullptr) {
    for (const Comparison& condition : ComparisonsOf(*join)) add(*condition.left, hashed.probed);
  } else if (const auto& groups = op.Cast<db::LogicalAggregate>().groups; groups.size() == 1) {
    add(*groups.front(), hashed.grouped);
  }
}

}  // namespace lakedex::duck
