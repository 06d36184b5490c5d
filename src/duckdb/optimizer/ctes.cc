#include "duckdb/base/attempt.h"
#include "duckdb/base/settings.h"
#include "duckdb/engine/engine.h"
#include "duckdb/optimizer/column_uses.h"
#include "duckdb/optimizer/rules.h"
#include "duckdb/optimizer/source.h"

namespace lakedex::duck {
namespace {

using Type = db::LogicalOperatorType;

size_t CountUses(const db::LogicalOperator& op, TableIndex cte) {
  size_t count = op.type == Type::LOGICAL_CTE_REF && op.Cast<db::LogicalCTERef>().cte_index == cte ? 1 : 0;
  for (const auto& child : op.children) count += CountUses(*child, cte);
  return count;
}

// The scan whose rows `op` only filters and projects, in the same way each time. Null if there is none.
db::LogicalGet* ScanSelectedBy(db::LogicalOperator& op) {
  if (ScanAt(op) != nullptr) return &op.Cast<db::LogicalGet>();
  const bool selects = (op.type == Type::LOGICAL_PROJECTION || op.type == Type::LOGICAL_FILTER) &&
                       std::ranges::none_of(op.expressions, [](const auto& one) { return one->IsVolatile(); });
  return selects ? ScanSelectedBy(*op.children.front()) : nullptr;
}

void FindSharedCtes(db::LogicalOperator& op, std::vector<db::LogicalMaterializedCTE*>& found) {
  for (auto& child : op.children) FindSharedCtes(*child, found);
  if (op.type != Type::LOGICAL_MATERIALIZED_CTE) return;
  auto& cte = op.Cast<db::LogicalMaterializedCTE>();
  if (cte.materialize != db::CTEMaterialize::CTE_MATERIALIZE_ALWAYS && CountUses(op, cte.table_index) > 1) {
    found.push_back(&cte);
  }
}

void AllowCopies(db::LogicalOperator& op, Attempt& attempt) {
  for (auto& child : op.children) AllowCopies(*child, attempt);
  ScanBind* scan = ScanAt(op);
  if (scan == nullptr || scan->original) return;
  scan->original = attempt.originals.size();
  attempt.originals.push_back(std::make_shared<ScanBind>(*scan));
}

bool ComparesKey(ClientContext& context, const ScanBind& scan, const ColumnUses& uses) {
  const auto keys = IndexedTerms(DuckEngine(context).io(), HomeOf(context), scan.snapshot->info().table_id);
  return std::ranges::any_of(uses, [&](const auto& use) {
    const Field* column = use.second == ColumnUse::kCompared ? scan.FieldAt(use.first) : nullptr;
    return column != nullptr && std::ranges::any_of(keys, [&](const auto& key) { return key.first.id == column->id; });
  });
}

}  // namespace

void InlineCtes(ClientContext& context, db::LogicalOperator& plan) {
  std::vector<db::LogicalMaterializedCTE*> ctes;
  FindSharedCtes(plan, ctes);
  Attempt& attempt = Attempt::Of(context);
  std::optional<std::map<TableIndex, ColumnUses>> uses;
  for (db::LogicalMaterializedCTE* cte : ctes) {
    db::LogicalGet* get = ScanSelectedBy(*cte->children.front());
    if (get != nullptr && cte->materialize == db::CTEMaterialize::CTE_MATERIALIZE_DEFAULT &&
        PlanOptionsOf(context).enabled && (attempt.may_repeat || attempt.is_second) &&
        !attempt.unserved.contains(get->table_index)) {
      if (!uses) uses = ColumnUsesIn(plan);
      ScanBind& scan = *ScanAt(*get);
      scan.is_inlined = ComparesKey(context, scan, (*uses)[get->table_index]);
      if (scan.is_inlined) cte->materialize = db::CTEMaterialize::CTE_MATERIALIZE_NEVER;
    }
    AllowCopies(*cte->children.front(), attempt);
  }
}

}  // namespace lakedex::duck
