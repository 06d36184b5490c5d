#include "duckdb/takeover/files_takeover.h"

#include "duckdb/base/attempt.h"
#include "duckdb/base/settings.h"
#include "duckdb/engine/engine.h"
#include "duckdb/optimizer/source.h"
#include "duckdb/scan/scan.h"
#include "duckdb/takeover/file_call.h"

namespace lakedex::duck {
namespace {

// The id of a column that the files store. Nothing for a partition's, or a virtual one.
std::optional<int> StoredColumn(db::LogicalGet& get, db::column_t column) {
  if (const ScanBind* scan = ScanAt(get)) {
    const Field* field = scan->FieldAt(column);
    return field == nullptr || scan->snapshot->PartitionSources().contains(field->id) ? std::nullopt
                                                                                      : std::optional(field->id);
  }
  const auto& bind = get.bind_data->Cast<db::MultiFileBindData>();
  if (column >= bind.names.size()) return std::nullopt;
  Field field;
  field.IdentifyBy(TextOf(bind.names[column]));
  return field.id;
}

ColumnNeeds NeedsOf(db::LogicalGet& get, const ColumnUses& uses) {
  ColumnNeeds needs;
  for (const auto& [column, use] : uses) {
    const std::optional<int> id = StoredColumn(get, column);
    if (id) needs.read.insert(*id);
    if (id && use != ColumnUse::kRead) needs.tested.insert(*id);
  }
  return needs;
}

std::optional<files::Pattern> SourceFor(ClientContext& context, const Io& io, const FileCall& call, db::LogicalGet& get,
                                        const std::function<const ColumnUses&()>& uses) {
  const bool takes_any = TakesEveryFileScan(context);
  const PlanOptions options = PlanOptionsOf(context);
  if (!takes_any && (!options.enabled || Attempt::Of(context).unserved.contains(get.table_index))) return std::nullopt;
  const std::vector<files::Pattern> sources = call.IndexedSources();
  const ColumnNeeds needs = sources.empty() ? ColumnNeeds() : NeedsOf(get, uses());
  for (const files::Pattern& source : sources) {
    if (options.enabled && (options.force || MayServe(io, HomeOf(context), call.TableId(source), needs))) return source;
  }
  if (!takes_any) return std::nullopt;
  Attempt::Of(context).only_described.insert(get.table_index);
  if (!sources.empty()) return sources.front();
  if (const ScanBind* scan = ScanAt(get)) return files::Pattern(scan->snapshot->info().root);
  return call.OwnSource(get.bind_data->Cast<db::MultiFileBindData>().file_list->GetFirstFile());
}

}  // namespace

db::unique_ptr<ScanBind> BindAsLastTime(ClientContext& context, FileFormat format, OfficialScan call,
                                        db::vector<LogicalType>& types, Names& names) {
  if (!PlanOptionsOf(context).enabled && !TakesEveryFileScan(context)) return nullptr;
  const DuckEngine engine(context);
  const std::optional<files::Pattern> source = FileCall::LastSource(context, engine.io(), call);
  return source ? FileCall(context, engine.io(), format, std::move(call)).Bind(*source, types, names) : nullptr;
}

void SettleFileScan(ClientContext& context, FileFormat format, db::LogicalGet& get,
                    const std::function<const ColumnUses&()>& uses) {
  const DuckEngine engine(context);
  const ScanBind* scan = ScanAt(get);
  db::unique_ptr<ScanBind> bind;
  bool stays = false;
  InAnyDoubt(context, [&] {
    if (scan == nullptr && !TakesEveryFileScan(context) &&
        (!PlanOptionsOf(context).enabled || HomeForBinds(context, engine.io())->indexes().empty())) {
      return;
    }
    FileCall call(context, engine.io(), format,
                  scan != nullptr ? *scan->official : OfficialScan{get.function, get.parameters, get.named_parameters});
    const std::optional<files::Pattern> source = SourceFor(context, engine.io(), call, get, uses);
    stays = source && scan != nullptr && call.TableId(*source) == scan->snapshot->info().table_id;
    if (!source || stays) return;
    db::vector<LogicalType> types;
    Names names;
    bind = call.Bind(*source, types, names);
    if (types != get.returned_types) bind = nullptr;
  });
  if (bind) {
    get.function = ScanFunction();
    get.bind_data = std::move(bind);
  } else if (scan != nullptr && !stays) {
    scan->official->ExpectUnserved(engine.io());
    HandBack(context, get);
  }
}

}  // namespace lakedex::duck
