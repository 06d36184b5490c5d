#include "duckdb/base/settings.h"
#include "duckdb/engine/engine.h"
#include "duckdb/optimizer/rules.h"
#include "duckdb/optimizer/source.h"
#include "planner/cost.h"
#include "planner/table_files.h"

namespace lakedex::duck {

void PassJoinKeys(ClientContext& context, db::LogicalOperator& op) {
  auto* join = HashJoinAt(op);
  db::LogicalGet* get = ScanNarrowedBy(op);
  // That setting can make any of these joins one that reads both sides first.
  if (get == nullptr || db::Settings::Get<db::PreferRangeJoinsSetting>(context)) return;
  const PlanOptions options = PlanOptionsOf(context);
  if (!options.enabled) return;
  ScanBind& scan = *ScanAt(*get);
  const DuckEngine engine(context);
  const std::map<Term, bool> keys = IndexedTerms(engine.io(), HomeOf(context), scan.snapshot->info().table_id);
  db::unique_ptr<db::LogicalOperator>& build = op.children[1];
  for (const Comparison& condition : ComparisonsOf(*join)) {
    const auto column = IsEquality(condition) ? TermAbove(*op.children[0], *get, *condition.left) : std::nullopt;
    if (!column || !keys.contains(column->term()) || condition.right->IsVolatile()) continue;
    const idx_t rows = build->EstimateCardinality(context);
    const size_t most = options.force ? kMostLookupKeys : cost::MostJoinKeys(ListedRows(engine.io(), *scan.snapshot));
    auto collected = std::make_shared<JoinKeys>(keys.at(column->term()) ? most : std::min(most, kMostCombinations),
                                                rows, condition.type != db::ExpressionType::COMPARE_EQUAL);
    auto collector = db::make_uniq<db::LogicalFilter>(JoinKeys::Collector(collected, condition.right->Copy()));
    collector->SetEstimatedCardinality(rows);
    collector->children.push_back(std::move(build));
    build = std::move(collector);
    scan.join_keys.emplace_back(column->term(), std::move(collected));
  }
}

}  // namespace lakedex::duck
