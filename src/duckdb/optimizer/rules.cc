#include "duckdb/optimizer/rules.h"

#include "duckdb/base/errors.h"
#include "duckdb/optimizer/source.h"

namespace lakedex::duck {
namespace {

// DuckDB finds equal subplans by serializing them. With many columns that takes as long as a lookup, so only scans
// that have a twin allow it.
void OfferTwinScans(db::LogicalOperator& op, std::map<std::string_view, db::LogicalGet*>& seen) {
  for (auto& child : op.children) OfferTwinScans(*child, seen);
  const ScanBind* scan = ScanAt(op);
  if (scan == nullptr) return;
  auto& get = op.Cast<db::LogicalGet>();
  const auto [first, is_new] = seen.try_emplace(scan->snapshot->info().cache_key, &get);
  if (!is_new) first->second->function.verify_serialization = get.function.verify_serialization = true;
}

void ApplyRules(ClientContext& context, db::LogicalOperator& op) {
  KeepJoinFiltersAboveLimits(op);
  for (auto& child : op.children) ApplyRules(context, *child);
  PassJoinKeys(context, op);
  PassHashedTerms(context, op);
  PassLimits(op);
}

}  // namespace

void RegisterOptimizerRules(db::DBConfig& config) {
  db::OptimizerExtension hook;
  hook.pre_optimize_function = [](db::OptimizerExtensionInput&, db::unique_ptr<db::LogicalOperator>& plan) {
    std::map<std::string_view, db::LogicalGet*> seen;
    OfferTwinScans(*plan, seen);
  };
  hook.optimize_function = [](db::OptimizerExtensionInput& input, db::unique_ptr<db::LogicalOperator>& plan) {
    PassNeedForOrder(*plan);
    Translating([&] {
      PassCluesOfElements(input.context, *plan);
      ApplyRules(input.context, *plan);
    });
  };
  db::OptimizerExtension::Register(config, std::move(hook));
}

}  // namespace lakedex::duck
