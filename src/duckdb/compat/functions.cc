#include "duckdb/compat/functions.h"

namespace lakedex::duck {

#if LAKEDEX_DUCKDB_MAJOR == 1

db::TableFunction MakeTableFunction(const std::string& name, const db::vector<LogicalType>& positional,
                                    const NamedParameters& named, db::table_function_bind_t bind) {
  db::TableFunction function(name, positional, nullptr, bind);
  function.named_parameters.insert(named.begin(), named.end());
  return function;
}

void ChangeTableFunction(db::DatabaseInstance& instance, const std::string& name,
                         const std::function<void(db::TableFunction&)>& change) {
  auto entry = db::ExtensionLoader(instance, "lakedex").TryGetTableFunction(name);
  if (!entry) return;
  for (db::TableFunction& function : entry->Cast<db::TableFunctionCatalogEntry>().functions.functions) {
    if (function.arguments.size() == 1) change(function);
  }
}

const std::string& FunctionName(const BoundFunction& function) {
  return function.name;
}

void Relabel(BoundFunction& function, const std::string& name, const std::string& remark) {
  function.name = name;
  function.extra_info = remark;
}

BoundFunction PlaceholderFor(const BoundFunction& scan, db::table_function_init_global_t refuse) {
  db::TableFunction placeholder(scan.name, scan.arguments, nullptr, nullptr, refuse);
  placeholder.get_bind_info = scan.get_bind_info;
  placeholder.get_virtual_columns = scan.get_virtual_columns;
  placeholder.projection_pushdown = true;
  return placeholder;
}

#else

db::TableFunction MakeTableFunction(const std::string& name, const db::vector<LogicalType>& positional,
                                    const NamedParameters& named, db::table_function_bind_t bind) {
  db::TableFunction function(Name(name), positional, nullptr, bind);
  if (named.empty()) return function;
  function.GetSignature().WithTypedKwargs("named", [&](db::TypedKwargs& parameters) {
    for (const auto& [parameter, type] : named) parameters.Add(parameter, type);
  });
  return function;
}

void ChangeTableFunction(db::DatabaseInstance& instance, const std::string& name,
                         const std::function<void(db::TableFunction&)>& change) {
  auto entry = db::ExtensionLoader(instance, "lakedex").TryGetTableFunction(Name(name));
  if (!entry) return;
  entry->Cast<db::TableFunctionCatalogEntry>().functions.ApplyToFunctions([&](db::TableFunction& function) {
    if (function.GetSignature().GetPositionalParameterCount() == 1) change(function);
  });
}

const std::string& FunctionName(const BoundFunction& function) {
  return TextOf(function.GetName());
}

void Relabel(BoundFunction& function, const std::string& name, const std::string& remark) {
  db::TableFunction definition = *function.GetDefinition();
  definition.SetName(Name(name));
  definition.extra_info = remark;
  definition.verify_serialization = function.verify_serialization;
  function = BoundFunction(definition);
}

BoundFunction PlaceholderFor(const BoundFunction& scan, db::table_function_init_global_t refuse) {
  db::TableFunction placeholder(scan.GetName(), scan.GetArguments(), nullptr, nullptr, refuse);
  placeholder.get_table_entry = scan.get_table_entry;
  placeholder.get_virtual_columns = scan.get_virtual_columns;
  placeholder.projection_pushdown = true;
  return BoundFunction(placeholder);
}

#endif

void PrependReplacementScan(db::DBConfig& config, db::replacement_scan_t scan) {
#if LAKEDEX_DUCKDB_MAJOR == 1
  config.replacement_scans.emplace(config.replacement_scans.begin(), scan);
#else
  db::ReplacementScanList all;
  all.emplace_back(scan);
  for (const auto& later : config.replacement_scans.Snapshot()) all.push_back(std::move(*later));
  config.replacement_scans = std::move(all);
#endif
}

BoundFunction FindTableFunction(db::DatabaseInstance& instance, const std::string& name) {
  return BoundFunction(
      db::ExtensionLoader(instance, "lakedex").GetTableFunction(Name(name)).functions.GetFunctionByOffset(0));
}

}  // namespace lakedex::duck
