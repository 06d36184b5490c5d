#include "duckdb/optimizer/rules.h"

#include "duckdb/base/attempt.h"
#include "duckdb/base/errors.h"
#include "duckdb/base/settings.h"
#include "duckdb/optimizer/column_uses.h"
#include "duckdb/optimizer/source.h"

namespace lakedex::duck {
namespace {

void FindScans(db::LogicalOperator& op, std::vector<db::LogicalGet*>& scans) {
  for (auto& child : op.children) FindScans(*child, scans);
  if (ScanAt(op) != nullptr) scans.push_back(&op.Cast<db::LogicalGet>());
}

std::vector<db::LogicalGet*> ScansIn(db::LogicalOperator& plan) {
  std::vector<db::LogicalGet*> scans;
  FindScans(plan, scans);
  return scans;
}

// DuckDB finds equal subplans by serializing them. With many columns that takes as long as a lookup, so only scans
// that have a twin allow it.
void OfferTwinScans(const std::vector<db::LogicalGet*>& scans) {
  std::map<std::string_view, db::LogicalGet*> seen;
  for (db::LogicalGet* get : scans) {
    const auto [first, is_new] = seen.try_emplace(ScanAt(*get)->snapshot->info().cache_key, get);
    if (!is_new) first->second->function.verify_serialization = get->function.verify_serialization = true;
  }
}

void NoteComparedColumns(db::LogicalOperator& plan, const std::vector<db::LogicalGet*>& scans) {
  std::map<TableIndex, ColumnUses> uses = ColumnUsesIn(plan);
  for (db::LogicalGet* get : scans) {
    ScanBind& scan = *ScanAt(*get);
    for (const auto& [column, use] : uses[get->table_index]) {
      if (use == ColumnUse::kCompared && scan.FieldAt(column) != nullptr)
        scan.compared.insert(scan.FieldAt(column)->id);
    }
  }
}

void ApplyRules(ClientContext& context, db::LogicalOperator& op, bool is_in_recursion = false) {
  is_in_recursion = is_in_recursion || op.type == db::LogicalOperatorType::LOGICAL_RECURSIVE_CTE;
  WithdrawUnsafeJoinFilters(op, is_in_recursion);
  for (auto& child : op.children) ApplyRules(context, *child, is_in_recursion);
  PassFallibleFilters(context, op);
  PassJoinKeys(context, op, is_in_recursion);
  PassHashedTerms(context, op);
  PassLimits(op);
}

}  // namespace

void RegisterOptimizerRules(db::DBConfig& config) {
  db::OptimizerExtension hook;
  hook.pre_optimize_function = [](db::OptimizerExtensionInput& input, db::unique_ptr<db::LogicalOperator>& plan) {
    const std::vector<db::LogicalGet*> scans = ScansIn(*plan);
    if (scans.empty()) return;
    NoteBoundScans(input.context, scans);
    OfferTwinScans(scans);
    if (StatementState::Of(input.context)->explaining) NoteComparedColumns(*plan, scans);
    Translating([&] { InlineCtes(input.context, *plan); });
  };
  hook.optimize_function = [](db::OptimizerExtensionInput& input, db::unique_ptr<db::LogicalOperator>& plan) {
    if (ScansIn(*plan).empty()) return;
    PassNeedForOrder(*plan);
    Translating([&] {
      PassCluesOfElements(input.context, *plan);
      ApplyRules(input.context, *plan);
      if (Attempt::Of(input.context).may_repeat) NoteUnservedScans(input.context, *plan);
    });
  };
  db::OptimizerExtension::Register(config, std::move(hook));
}

}  // namespace lakedex::duck
