#include "duckdb/scan/official_scan.h"

#include <algorithm>
#include <cmath>

#include "duckdb/base/settings.h"
#include "duckdb/base/values.h"
#include "duckdb/engine/engine.h"
#include "duckdb/scan/scan_bind.h"
#include "planner/indexes.h"

namespace lakedex::duck {
namespace {

void HandBackBecause(ClientContext& context, db::LogicalGet& get, const std::string& reason) {
  const auto& scan = get.bind_data->Cast<ScanBind>();
  NoteLeftToReader(context, scan.snapshot->info().table_id, reason);
  scan.official->ExpectUnserved(DuckEngine(context).io());
  HandBack(context, get);
}

// Whether values of the file's type compare with the constant's cast as their own casts do with the constant.
bool CastsExactly(const Value& constant, const TypeChange& change) {
  if (constant.IsNull() || constant.type() != change.to) return true;
  if (change.to.IsFloating() && !change.from.IsFloating()) {
    // With more digits, several of the file's values have the same cast.
    const int digits = change.to.id() == LogicalTypeId::FLOAT ? 7 : 15;
    const int scale = change.from.id() == LogicalTypeId::DECIMAL ? db::DecimalType::GetScale(change.from) : 0;
    if (std::abs(constant.GetValue<double>()) >= std::pow(10.0, digits - scale)) return false;
  }
  const std::optional<Value> stored = TryCast(constant, change.from);
  return !stored || TryCast(*stored, change.to) == constant;
}

void Visit(const Expression& expression, const std::function<void(const Expression&)>& visit) {
  visit(expression);
  db::ExpressionIterator::EnumerateChildren(expression, [&](const Expression& child) { Visit(child, visit); });
}

}  // namespace

db::unique_ptr<db::FunctionData> OfficialScan::Bind(ClientContext& context, BoundFunction& bound,
                                                    db::vector<LogicalType>& types, Names& names) const {
  db::vector<Value> positional = inputs;
  NamedArguments named = options;
  db::vector<LogicalType> input_types;
  Names input_names;
  const auto binder = db::Binder::CreateBinder(context);
  const db::TableFunctionRef reference;
  db::TableFunctionBindInput input(positional, named, input_types, input_names, bound.function_info.get(), binder.get(),
                                   bound, reference);
  return Database::Of(context)->OfficialBind(FunctionName(function))(context, input, types, names);
}

void NoteLeftToReader(ClientContext& context, const std::string& table_id, const std::string& reason) {
  const auto statement = StatementState::Of(context);
  if (!statement->explaining) return;
  const DuckEngine engine(context);
  const std::vector<Index> indexes = IndexesOf(engine.io(), HomeOf(context), table_id);
  for (const Index& index : indexes) statement->left_to_reader.push_back({index.name(), "OWN_READER", reason});
  if (indexes.empty()) statement->left_to_reader.push_back({"", "OWN_READER", reason});
}

void HandBack(ClientContext& context, db::LogicalGet& get) {
  const auto& scan = get.bind_data->Cast<ScanBind>();
  BoundFunction function = scan.official->function;
  db::vector<LogicalType> types;
  Names names;
  auto bind = scan.official->Bind(context, function, types, names);
  if (types != get.returned_types) {
    throw db::IOException("The table's columns changed while the query was planned. Run it again.");
  }
  db::virtual_column_map_t virtuals = function.get_virtual_columns(context, bind.get());
  for (db::ColumnIndex& column : get.GetMutableColumnIds()) {
    if (!column.IsVirtualColumn()) continue;
    const Name& name = get.virtual_columns.at(column.GetPrimaryIndex()).name;
    const auto found = std::ranges::find(virtuals, name, [](const auto& one) { return one.second.name; });
    if (found == virtuals.end()) throw db::BinderException("The table has no column %s", TextOf(name));
    column = db::ColumnIndex(found->first);
  }
  get.function = std::move(function);
  get.bind_data = std::move(bind);
  get.virtual_columns = std::move(virtuals);
}

void HandBackForColumns(ClientContext& context, db::LogicalGet& get) {
  const auto official = get.bind_data->Cast<ScanBind>().official;
  if (!official) return;
  if (official->files_call.empty() && official->function.function_info &&
      !std::ranges::equal(get.bind_data->Cast<ScanBind>().snapshot->schema().columns, get.returned_types, {}, TypeOf)) {
    return HandBackBecause(context, get,
                           "DuckDB gives the attached table other types than lakedex does. Query lakedex_scan.");
  }
  for (const db::ColumnIndex& column : get.GetColumnIds()) {
    const auto found = official->columns->exclusive.find(column.GetPrimaryIndex());
    if (found != official->columns->exclusive.end()) return HandBackBecause(context, get, found->second);
  }
}

bool HandBackForConditions(ClientContext& context, db::LogicalGet& get, const Expressions& conditions) {
  const auto& scan = get.bind_data->Cast<ScanBind>();
  const auto official = scan.official;
  if (!official || official->columns->changes.empty() || !scan.derived.empty()) return false;
  for (const auto& condition : conditions) {
    std::vector<const Value*> constants;
    std::set<db::column_t> columns;
    Visit(*condition, [&](const Expression& part) {
      if (const Value* constant = AsConstant(part)) constants.push_back(constant);
      const auto column = AsColumn(part);
      if (!column || column->is_correlated || column->binding.table_index != get.table_index) return;
      columns.insert(get.GetColumnIds()[column->binding.column_index].GetPrimaryIndex());
    });
    for (const auto& [column, changes] : official->columns->changes) {
      if (!columns.contains(column)) continue;
      for (const TypeChange& change : changes) {
        if (std::ranges::all_of(constants, [&](const Value* constant) { return CastsExactly(*constant, change); }))
          continue;
        HandBackBecause(
            context, get,
            Concat("Some files have ", Quote(scan.FieldAt(column)->name), " as ", change.from.ToString(),
                   ", and DuckDB's reader rounds the filter's value for them. Give the files one type, or query "
                   "lakedex_scan."));
        return true;
      }
    }
  }
  return false;
}

}  // namespace lakedex::duck
