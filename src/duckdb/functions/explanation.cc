#include "duckdb/functions/explanation.h"

#include <algorithm>
#include <cmath>

#include "duckdb/catalog/private_catalogs.h"
#include "duckdb/engine.h"
#include "duckdb/errors.h"
#include "duckdb/scan/scan.h"
#include "duckdb/settings.h"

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

std::string Listed(const std::string& title, std::vector<std::string> paths) {
  constexpr size_t kShown = 10;
  if (paths.empty()) return "";
  const std::string more = paths.size() > kShown ? Concat("\n  and ", paths.size() - kShown, " more") : "";
  paths.resize(std::min(kShown, paths.size()));
  return Concat(title, ":\n  ", Join(paths, "\n  "), more, "\n");
}

std::string OnlyIn(const Explanation& one, const Explanation& other) {
  std::vector<std::string> names;
  std::ranges::set_difference(one.operators, other.operators, std::back_inserter(names));
  return names.empty() ? "none" : Join(names, ", ");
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

std::string Report(const Explanation& with, const Explanation& without, bool is_enabled) {
  std::string text = Concat("Plan with indexes:\n", with.plan, "\nPlan without indexes:\n", without.plan,
                            "\nIndexes used: ", with.indexes.empty() ? "none" : Join(with.indexes, ", "),
                            is_enabled ? "" : " (once enabled: indexes are off now)", "\n");
  for (const auto& [index, code, message] : with.rejections) {
    text += Concat("  ", index, index.empty() ? "" : ": ", code, ". ", message, "\n");
  }
  return text +
         Concat("Operators only with indexes: ", OnlyIn(with, without),
                "\nOperators only without: ", OnlyIn(without, with),
                "\nTo read with indexes: ", Count(with.index_files.size(), "index file"), " and ",
                Count(with.data_files.size(), "data file"), ", at most ", HumanBytes(with.bytes),
                with.awaits_keys ? ", before a join gives its keys (profile the query to see what they select)" : "",
                "\nTo read without: ", Count(without.data_files.size(), "data file"), ", at most ",
                HumanBytes(without.bytes), "\n", Listed("Index files", with.index_files),
                Listed("Data files", with.data_files));
}

std::string ReportOfImagined(const Imagined& imagined) {
  uint64_t fetched = 0;
  for (const advisor::Forecast::Scan& scan : imagined.forecast.scans) fetched += scan.fetched.files;
  const int64_t tenths = std::llround(imagined.forecast.speedup * 10);
  return Concat("The index ", Quote(imagined.name),
                " does not exist, so its figures are estimates and its files are not listed.\nIt would take ",
                HumanBytes(imagined.forecast.bytes), ", and lead to ", Count(fetched, "data file"),
                ". The query would be ", tenths / 10, ".", tenths % 10, " times as fast as now.\n");
}

std::string ReportOfRun(const PlanFiles& run, uint64_t bytes, uint64_t requests) {
  return Concat("Read by the query: ", bytes, " bytes of ", Count(run.index_files.size(), "index file"), " and ",
                Count(run.data_files.size(), "data file"), ", with ", requests, " requests to S3\n");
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
