#include "duckdb/base/attempt.h"
#include "duckdb/base/settings.h"
#include "duckdb/engine/engine.h"
#include "duckdb/optimizer/rules.h"
#include "duckdb/optimizer/source.h"
#include "planner/unseen/locating.h"

namespace lakedex::duck {
namespace {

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

}  // namespace

void NoteUnservedScans(ClientContext& context, db::LogicalOperator& op) {
  for (auto& child : op.children) NoteUnservedScans(context, *child);
  ScanBind* scan = ScanAt(op);
  if (scan == nullptr || !scan->bound_as) return;
  const bool reads_files = scan->official && !scan->official->files_call.empty();
  if ((!reads_files && !scan->is_inlined) || IsServed(context, op.Cast<db::LogicalGet>(), *scan)) return;

  Attempt& attempt = Attempt::Of(context);
  attempt.unserved.insert(*scan->bound_as);
  const bool goes_back = reads_files && !TakesEveryFileScan(context);
  if (goes_back) scan->official->ExpectUnserved(DuckEngine(context).io());
  attempt.must_repeat = attempt.must_repeat || goes_back || scan->is_inlined;
}

}  // namespace lakedex::duck
