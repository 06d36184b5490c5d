#include "duckdb/base/attempt.h"
#include "duckdb/base/settings.h"
#include "duckdb/engine/engine.h"
#include "duckdb/optimizer/rules.h"
#include "duckdb/optimizer/source.h"
#include "planner/unseen/locating.h"

namespace lakedex::duck {
namespace {

using Type = db::LogicalOperatorType;

bool ReadsFiles(const ScanBind& scan) {
  return scan.official && !scan.official->files_call.empty();
}

// Here DuckDB has no optimization that it keeps for its own reader, so another attempt would only add its time.
bool IsAsFastAsReader(const ScanBind& scan, Type consumer) {
  return scan.snapshot->info().format == "parquet" &&
         (consumer == Type::LOGICAL_COMPARISON_JOIN || consumer == Type::LOGICAL_DELIM_JOIN ||
          (consumer == Type::LOGICAL_AGGREGATE_AND_GROUP_BY && !scan.condition.empty()));
}

bool IsServed(ClientContext& context, db::LogicalGet& get, ScanBind& scan) {
  // What a join finds is known only when it has run.
  if (!scan.join_keys.empty() || !scan.join_bounds.empty()) return true;
  PlanOptions options = PlanOptionsOf(context);
  options.lists_table = false;
  auto request = RequestOf(scan, OutputsOf(get), false);
  const DuckEngine engine(context);
  ScanPlan plan = PlanScan(engine.io(), HomeOf(context), scan.snapshot, request, options);
  if (PlanFiles::IndexesOf(plan).empty())
    return unseen::MayLocate(engine.io(), HomeOf(context), *scan.snapshot, *request, plan);
  if (!get.dynamic_filters) scan.early_plan = std::make_shared<EarlyPlan>(std::move(request), std::move(plan));
  return true;
}

// The scans of an optimized plan, by the table indexes that the binder gave them.
struct Survey {
  // `consumer` is the nearest operator above that does more than filter and project.
  void Add(ClientContext& context, db::LogicalOperator& op, Type consumer) {
    const bool passes = op.type == Type::LOGICAL_PROJECTION || op.type == Type::LOGICAL_FILTER;
    for (auto& child : op.children) Add(context, *child, passes ? consumer : op.type);
    ScanBind* scan = ScanAt(op);
    if (scan == nullptr || !scan->bound_as || Attempt::Of(context).only_described.contains(*scan->bound_as)) return;
    if ((!ReadsFiles(*scan) && !scan->is_inlined) || IsServed(context, op.Cast<db::LogicalGet>(), *scan)) {
      served.insert(*scan->bound_as);
      return;
    }
    unserved.emplace(*scan->bound_as, scan);
    has_loss = has_loss || scan->is_inlined || !IsAsFastAsReader(*scan, consumer);
  }

  std::set<TableIndex> served;
  std::map<TableIndex, const ScanBind*> unserved;
  bool has_loss = false;
};

// DuckDB has kept only one of equal subplans, and finds them equal again only if all their scans go the same way.
void NoteTwins(const Survey& survey, Attempt& attempt) {
  std::set<std::string_view> unserved;
  for (const auto& [index, scan] : survey.unserved) unserved.insert(attempt.readings[index]);
  for (const TableIndex index : survey.served) unserved.erase(attempt.readings[index]);
  for (const auto& [index, reading] : attempt.readings) {
    if (unserved.contains(reading)) attempt.unserved.insert(index);
  }
}

}  // namespace

void NoteBoundScans(ClientContext& context, const std::vector<db::LogicalGet*>& scans) {
  for (db::LogicalGet* get : scans) {
    ScanBind& scan = *ScanAt(*get);
    scan.bound_as = get->table_index;
    if (scans.size() == 1) return;
    std::string reading = scan.snapshot->info().cache_key;
    for (const db::ColumnIndex& column : get->GetColumnIds()) PutFixed(reading, column.GetPrimaryIndex());
    Attempt::Of(context).readings[get->table_index] = std::move(reading);
  }
}

void NoteUnservedScans(ClientContext& context, db::LogicalOperator& plan) {
  Survey survey;
  survey.Add(context, plan, Type::LOGICAL_INVALID);
  Attempt& attempt = Attempt::Of(context);
  attempt.unserved.insert(attempt.only_described.begin(), attempt.only_described.end());
  if (survey.unserved.empty() || (!survey.served.empty() && !survey.has_loss)) return;
  for (const auto& [index, scan] : survey.unserved) {
    attempt.unserved.insert(index);
    const bool goes_back = ReadsFiles(*scan) && !TakesEveryFileScan(context);
    if (goes_back) scan->official->ExpectUnserved(DuckEngine(context).io());
    attempt.must_repeat = attempt.must_repeat || goes_back || scan->is_inlined;
  }
  NoteTwins(survey, attempt);
}

}  // namespace lakedex::duck
