#include <ranges>

#include "duckdb/base/settings.h"
#include "duckdb/engine/engine.h"
#include "duckdb/optimizer/key_paths.h"
#include "duckdb/optimizer/rules.h"
#include "duckdb/optimizer/source.h"
#include "planner/cost.h"
#include "planner/table_files.h"

namespace lakedex::duck {
namespace {

bool HasFilter(const db::LogicalGet& get, const std::function<bool(const TableFilter&)>& accept) {
  return std::ranges::any_of(std::views::iota(idx_t{0}, get.GetColumnIds().size()), [&](idx_t place) {
    const TableFilter* filter = FilterOn(get, place);
    return filter != nullptr && accept(*filter);
  });
}

// Whether `op` gives all rows of a table, so that the optimizer's guess of them is good.
bool IsWholeTable(db::LogicalOperator& op) {
  if (op.type == db::LogicalOperatorType::LOGICAL_PROJECTION) return IsWholeTable(*op.children.front());
  if (op.type != db::LogicalOperatorType::LOGICAL_GET) return false;
  const auto& get = op.Cast<db::LogicalGet>();
  return !get.dynamic_filters && !HasFilter(get, [](const TableFilter&) { return true; });
}

// Whether its rows follow from a lookup. The optimizer takes any filter to leave a fifth of a file's rows.
bool HasLookup(db::LogicalOperator& op) {
  if (op.type != db::LogicalOperatorType::LOGICAL_GET) {
    return std::ranges::any_of(op.children, [](const auto& child) { return HasLookup(*child); });
  }
  if (const ScanBind* scan = ScanAt(op)) {
    return std::ranges::any_of(scan->condition.all, [](const auto& one) { return one.second.has_only_points(); });
  }
  return HasFilter(op.Cast<db::LogicalGet>(), [](const TableFilter& filter) {
    bool is_lookup = false;
    ForEachTest(filter, [&](const FilterTest& test) {
      is_lookup =
          is_lookup || test.type == db::ExpressionType::COMPARE_EQUAL || test.type == db::ExpressionType::COMPARE_IN;
    });
    return is_lookup;
  });
}

std::map<Term, bool> KeysOf(ClientContext& context, const ScanBind& scan) {
  return IndexedTerms(DuckEngine(context).io(), HomeOf(context), scan.snapshot->info().table_id);
}

// Null if no index of the scan's table could use them.
std::shared_ptr<JoinKeys> KeysToCollect(ClientContext& context, const KeyPath& path, const Comparison& condition,
                                        db::LogicalOperator& build) {
  const ScanBind& scan = *ScanAt(*path.get);
  const std::map<Term, bool> keys = KeysOf(context, scan);
  const auto key = keys.find(path.key.term());
  if (key == keys.end()) return nullptr;
  const size_t most = PlanOptionsOf(context).force
                          ? kMostLookupKeys
                          : cost::MostJoinKeys(ListedRows(DuckEngine(context).io(), *scan.snapshot));
  auto collected = std::make_shared<JoinKeys>(key->second ? most : std::min(most, kMostCombinations),
                                              HasLookup(build) ? 1 : build.EstimateCardinality(context),
                                              condition.type != db::ExpressionType::COMPARE_EQUAL);
  return IsWholeTable(build) && collected->is_expected_to_give_up() ? nullptr : collected;
}

void CollectKeys(ClientContext& context, db::LogicalComparisonJoin& join, bool is_in_recursion) {
  std::vector<std::shared_ptr<JoinKeys>> awaited;
  Expressions collectors;
  db::unique_ptr<db::LogicalOperator>& build = join.children[1];
  for (const Comparison& condition : ComparisonsOf(join)) {
    if (!IsEquality(condition) || condition.right->IsVolatile()) continue;
    for (const KeyPath& path : PathsOfKey(*join.children[0], *condition.left)) {
      // A recursion may keep an aggregate from one round to the next, which has other keys.
      if (is_in_recursion && !path.streams) continue;
      auto keys = KeysToCollect(context, path, condition, *build);
      if (!keys) continue;
      collectors.push_back(JoinKeys::Collector(keys, condition.right->Copy()));
      if (!path.streams) awaited.push_back(keys);
      const auto values = [&context, key = path.key](ValueSet all) { return key.Preimage(context, std::move(all)); };
      ScanAt(*path.get)->join_keys.push_back({path.key.term(), std::move(keys), values});
    }
  }
  for (auto& collector : collectors) {
    auto filter = db::make_uniq<db::LogicalFilter>(std::move(collector));
    filter->SetEstimatedCardinality(build->EstimateCardinality(context));
    filter->children.push_back(std::move(build));
    build = std::move(filter);
  }
  if (!awaited.empty()) WaitForKeys(context, join.children[0], std::move(awaited));
}

// As in `id > (SELECT max(id) FROM seen)`, for which DuckDB gives the scan a bound.
void NoteBounds(ClientContext& context, db::LogicalComparisonJoin& join) {
  for (const Comparison& condition : ComparisonsOf(join)) {
    if (IsEquality(condition)) continue;
    for (const KeyPath& path : PathsOfKey(*join.children[0], *condition.left)) {
      ScanBind& scan = *ScanAt(*path.get);
      if (path.get->dynamic_filters && KeysOf(context, scan).contains(path.key.term())) {
        scan.join_bounds.insert(path.key.term());
      }
    }
  }
}

}  // namespace

void PassJoinKeys(ClientContext& context, db::LogicalOperator& op, bool is_in_recursion) {
  if (op.type != db::LogicalOperatorType::LOGICAL_COMPARISON_JOIN) return;
  auto& join = op.Cast<db::LogicalComparisonJoin>();
  if (!DropsUnmatchedProbes(join) || !PlanOptionsOf(context).enabled) return;
  if (HashJoinAt(op) == nullptr) return NoteBounds(context, join);
  // That setting can make any of these joins one that reads both sides first.
  if (!db::Settings::Get<db::PreferRangeJoinsSetting>(context)) CollectKeys(context, join, is_in_recursion);
}

}  // namespace lakedex::duck
