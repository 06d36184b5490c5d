#include "duckdb/functions/explanation.h"

#include <algorithm>
#include <cmath>

#include "duckdb/base/errors.h"
#include "duckdb/base/settings.h"
#include "duckdb/catalog/private_catalogs.h"
#include "duckdb/engine/engine.h"
#include "duckdb/scan/scan.h"

namespace lakedex::duck {
namespace {

void LabelAsIndexed(db::LogicalGet& get) {
  Relabel(get.function, FunctionName(ScanFunction()), "(index)");
}

// Labels a scan that an index would serve if it existed.
void DescribeImagined(const std::string& index, const advisor::Forecast::Scan& scan, db::LogicalGet& get,
                      Explanation& explanation) {
  explanation.indexes.push_back(index);
  explanation.bytes += scan.index_bytes + scan.fetched.bytes;
  auto& description = get.bind_data->Cast<ScanBind>().description;
  description["Index"] = index;
  description["Data Files"] = Concat("about ", scan.fetched.files);
  LabelAsIndexed(get);
}

// Plans each of lakedex's scans under `op`, and labels it with the result.
void DescribeScans(ClientContext& context, db::LogicalOperator& op, Explanation& explanation,
                   const Imagined* imagined = nullptr) {
  for (auto& child : op.children) DescribeScans(context, *child, explanation, imagined);
  if (op.type != db::LogicalOperatorType::LOGICAL_GET || !IsOwnScan(op.Cast<db::LogicalGet>().function)) return;
  auto& get = op.Cast<db::LogicalGet>();
  auto& bind = get.bind_data->Cast<ScanBind>();
  const size_t place = explanation.scans++;
  const auto forecast = imagined != nullptr ? imagined->forecast.scans.at(place) : advisor::Forecast::Scan();
  if (forecast.is_served) return DescribeImagined(imagined->name, forecast, get, explanation);
  const auto request = RequestOf(bind, OutputsOf(get), false);
  const DuckEngine engine(context);
  const ScanPlan plan = PlanScan(engine.io(), HomeOf(context), bind.snapshot, request, PlanOptionsOf(context));
  explanation.Add(plan);
  explanation.awaits_keys = explanation.awaits_keys || !plan.awaiting.empty();
  std::ranges::copy_if(plan.rejections, std::back_inserter(explanation.rejections),
                       [&](const Rejection& one) { return !forecast.is_of_table || !one.index.empty(); });
  if (forecast.is_of_table) explanation.rejections.push_back({imagined->name, forecast.code, forecast.message});
  const bool is_indexed = !PlanFiles::IndexesOf(plan).empty();
  bind.description = DescribePlan(plan);
  FetchForecast fetches;
  fetches.Add(engine.io(), plan.files, plan.fetched_columns.get());
  if (const std::string label = fetches.Label(); !label.empty()) bind.description["Fetch"] = label;
  explanation.fetches.Add(fetches);
  if (is_indexed) LabelAsIndexed(get);
  if (!is_indexed && !bind.replaced_function.empty() && StatementState::Of(context)->explaining) {
    Relabel(get.function, bind.replaced_function, "");
  }
}

void ListOperators(const db::PhysicalOperator& op, std::vector<std::string>& names) {
  names.push_back(op.GetName());
  while (names.back().ends_with(' ')) names.back().pop_back();
  for (const db::PhysicalOperator& child : op.GetChildren()) ListOperators(child, names);
}

}  // namespace

void WithPlan(ClientContext& context, const std::string& query, std::optional<bool> enabled,
              const std::function<void(db::unique_ptr<db::LogicalOperator>)>& use) {
  auto statements = ParseStatements(context, query);
  if (statements.size() != 1)
    Fail(ErrorKind::kUsage, "Give exactly one statement to explain, not ", statements.size(), ".");
  if (!statements[0]->named_param_map.empty()) {
    Fail(ErrorKind::kUsage, "The query has parameters. Write their values into it.");
  }
  PlanPrivately(context);
  const auto statement = StatementState::Of(context);
  const ScopedValue as_enabled(statement->enabled, enabled);
  const ScopedValue explaining(statement->explaining, true);
  const ScopedValue left_to_reader(statement->left_to_reader, {});
  db::Planner planner(context);
  planner.CreatePlan(std::move(statements[0]));
  auto plan = std::move(planner.plan);
  if (OptimizesPlans(context) && plan->RequireOptimizer()) {
    plan = db::Optimizer(*planner.binder, context).Optimize(std::move(plan));
  }
  use(std::move(plan));
}

Explanation Explain(ClientContext& context, const std::string& query, std::optional<bool> enabled,
                    const Imagined* imagined) {
  Explanation explanation;
  WithPlan(context, query, enabled, [&](db::unique_ptr<db::LogicalOperator> plan) {
    explanation.rejections = StatementState::Of(context)->left_to_reader;
    DescribeScans(context, *plan, explanation, imagined);
    const auto physical = db::PhysicalPlanGenerator(context).Plan(std::move(plan));
    explanation.plan = physical->Root().ToString();
    ListOperators(physical->Root(), explanation.operators);
  });
  std::ranges::sort(explanation.operators);
  explanation.RemoveRepeats();
  return explanation;
}

void RegisterExplainHook(db::DBConfig& config) {
  db::OptimizerExtension hook;
  hook.optimize_function = [](db::OptimizerExtensionInput& input, db::unique_ptr<db::LogicalOperator>& plan) {
    if (plan->type != db::LogicalOperatorType::LOGICAL_EXPLAIN) return;
    Explanation unused;
    Translating([&] { DescribeScans(input.context, *plan, unused); });
  };
  db::OptimizerExtension::Register(config, std::move(hook));
}

}  // namespace lakedex::duck
