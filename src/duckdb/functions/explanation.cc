#include "duckdb/functions/explanation.h"

#include <algorithm>
#include <cmath>

#include "duckdb/base/attempt.h"
#include "duckdb/base/errors.h"
#include "duckdb/base/settings.h"
#include "duckdb/catalog/private_catalogs.h"
#include "duckdb/engine/engine.h"
#include "duckdb/functions/obstacles.h"
#include "duckdb/optimizer/source.h"
#include "duckdb/scan/scan.h"
#include "planner/unseen/locating.h"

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

// Plans each of lakedex's scans, and labels it with the result.
class ScanDescriber {
 public:
  // Gives the explanation that a scan belongs to.
  using Choose = std::function<Explanation&(const ScanBind&)>;

  ScanDescriber(ClientContext& context, Choose choose, const Imagined* imagined = nullptr)
      : context_(context), choose_(std::move(choose)), imagined_(imagined) {}

  void DescribeUnder(db::LogicalOperator& op) {
    above_.push_back(&op);
    for (auto& child : op.children) DescribeUnder(*child);
    above_.pop_back();
    if (ScanBind* bind = ScanAt(op)) Describe(op.Cast<db::LogicalGet>(), *bind, choose_(*bind));
  }

 private:
  void Describe(db::LogicalGet& get, ScanBind& bind, Explanation& explanation) {
    const size_t place = explanation.scans++;
    const auto forecast = imagined_ != nullptr ? imagined_->forecast.scans.at(place) : advisor::Forecast::Scan();
    if (forecast.is_served) return DescribeImagined(imagined_->name, forecast, get, explanation);

    const auto request = RequestOf(bind, OutputsOf(get), false);
    const DuckEngine engine(context_);
    ScanPlan plan = PlanScan(engine.io(), HomeOf(context_), bind.snapshot, request, PlanOptionsOf(context_));
    unseen::LocateRows(engine.io(), HomeOf(context_), *bind.snapshot, *request, nullptr, plan);
    const auto statement = StatementState::Of(context_);
    if (statement->explaining) NameObstacles(context_, above_, get, plan);
    // Only why_not leaves the setting as it is, and only it is worth a look at every index of the home.
    if (statement->explaining && !statement->enabled) NameNearIndexes(context_, *bind.snapshot, plan);
    NameIndexesUsed(plan);
    explanation.Add(plan);
    explanation.awaits_keys = explanation.awaits_keys || !plan.awaiting.empty();
    std::ranges::copy_if(plan.rejections, std::back_inserter(explanation.rejections),
                         [&](const Rejection& one) { return !forecast.is_of_table || !one.index.empty(); });
    if (forecast.is_of_table) explanation.rejections.push_back({imagined_->name, forecast.code, forecast.message});

    const bool is_indexed = !PlanFiles::IndexesOf(plan).empty();
    bind.description = DescribePlan(plan);
    FetchForecast fetches;
    fetches.Add(engine.io(), plan.files, plan.fetched_columns.get());
    if (const std::string label = fetches.Label(); !label.empty()) bind.description["Fetch"] = label;
    explanation.fetches.Add(fetches);
    if (is_indexed) LabelAsIndexed(get);
    // DuckDB's reader would open every manifest of such a table when it is bound.
    const bool is_only_described =
        statement->explaining && !bind.replaced_function.empty() && !RecordsUsage(context_) &&
        !(PlanOptionsOf(context_).enabled && HasIndexes(engine.io(), HomeOf(context_), bind.snapshot->info().table_id));
    if (is_only_described) Relabel(get.function, bind.replaced_function, "");
  }

  ClientContext& context_;
  Choose choose_;
  const Imagined* imagined_;
  std::vector<db::LogicalOperator*> above_;
};

// Whether it is lakedex's only to be described.
bool GoesToReader(ClientContext& context, const ScanBind& scan) {
  return scan.official && !scan.official->files_call.empty() && scan.bound_as && !RecordsUsage(context) &&
         Attempt::Of(context).unserved.contains(*scan.bound_as);
}

void ListOperators(const db::PhysicalOperator& op, std::vector<std::string>& names) {
  names.push_back(op.GetName());
  while (names.back().ends_with(' ')) names.back().pop_back();
  for (const db::PhysicalOperator& child : op.GetChildren()) ListOperators(child, names);
}

bool HasScan(db::LogicalOperator& op, const std::function<bool(const ScanBind&)>& accept) {
  if (const ScanBind* scan = ScanAt(op)) return accept(*scan);
  return std::ranges::any_of(op.children, [&](const auto& child) { return HasScan(*child, accept); });
}

// In the connection's present attempt.
void PlanWith(ClientContext& context, const std::string& query, std::optional<bool> enabled,
              const std::function<void(db::unique_ptr<db::LogicalOperator>)>& use) {
  auto statements = ParseStatements(context, query);
  if (statements.size() != 1)
    Fail(ErrorKind::kUsage, "Give exactly one statement to explain, not ", statements.size(), ".");
  if (!statements[0]->named_param_map.empty()) {
    Fail(ErrorKind::kUsage, "A statement of this kind cannot have parameters here. Write their values into it.");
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

}  // namespace

void WithPlan(ClientContext& context, const std::string& query, std::optional<bool> enabled,
              const std::function<void(db::unique_ptr<db::LogicalOperator>)>& use) {
  const ScopedValue only_attempt(Attempt::Of(context), {});
  PlanWith(context, query, enabled, use);
}

Explanation Explain(ClientContext& context, const std::string& query, std::optional<bool> enabled,
                    const Imagined* imagined) {
  Explanation explanation;
  Explanation left_out;
  Attempt& attempt = Attempt::Of(context);
  // The attempts of the query itself; and between them one that describes the scans which go to DuckDB's readers.
  for (std::optional<Attempt> next = Attempt{.may_repeat = imagined == nullptr}; next;) {
    const ScopedValue as_next(attempt, *std::exchange(next, std::nullopt));
    PlanWith(context, query, enabled, [&](db::unique_ptr<db::LogicalOperator> plan) {
      if (attempt.must_repeat) {
        next = attempt.Next();
        return;
      }
      if (!attempt.shows_readers) explanation.rejections = StatementState::Of(context)->left_to_reader;
      const bool has_readers = HasScan(*plan, std::bind_front(GoesToReader, std::ref(context)));
      const auto choose = [&](const ScanBind& scan) -> Explanation& {
        return !has_readers || GoesToReader(context, scan) ? explanation : left_out;
      };
      ScanDescriber(context, choose, imagined).DescribeUnder(*plan);
      if (has_readers) {
        next = attempt.Next();
        next->shows_readers = true;
        return;
      }
      const auto physical = db::PhysicalPlanGenerator(context).Plan(std::move(plan));
      explanation.plan = physical->Root().ToString();
      ListOperators(physical->Root(), explanation.operators);
    });
  }
  std::ranges::sort(explanation.operators);
  explanation.RemoveRepeats();
  return explanation;
}

void RegisterExplainHook(db::DBConfig& config) {
  db::OptimizerExtension hook;
  hook.optimize_function = [](db::OptimizerExtensionInput& input, db::unique_ptr<db::LogicalOperator>& plan) {
    if (plan->type != db::LogicalOperatorType::LOGICAL_EXPLAIN || Attempt::Of(input.context).must_repeat) return;
    Explanation unused;
    Translating([&] {
      ScanDescriber(input.context, [&](const ScanBind&) -> Explanation& { return unused; }).DescribeUnder(*plan);
    });
  };
  db::OptimizerExtension::Register(config, std::move(hook));
}

}  // namespace lakedex::duck
