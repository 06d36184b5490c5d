#include "duckdb/takeover/takeover.h"

#include <algorithm>
#include <array>

#include "duckdb/base/errors.h"
#include "duckdb/base/settings.h"
#include "duckdb/engine/engine.h"
#include "duckdb/optimizer/source.h"
#include "duckdb/scan/scan.h"
#include "duckdb/takeover/catalog_takeover.h"
#include "storage/path.h"

namespace lakedex::duck {
namespace {

using Replace = Replacement (*)(const OfficialCall&);

template <FileFormat kFormat>
Replacement ForFiles(const OfficialCall& call) {
  return ForFileReader(call, kFormat);
}

struct Reader {
  const char* name;
  Replace replace;
};

constexpr std::array<Reader, 8> kReaders = {{{"iceberg_scan", ForIcebergScan},
                                             {"delta_scan", ForDeltaScan},
                                             {"read_parquet", ForFiles<FileFormat::kParquet>},
                                             {"parquet_scan", ForFiles<FileFormat::kParquet>},
                                             {"read_csv", ForFiles<FileFormat::kCsv>},
                                             {"read_csv_auto", ForFiles<FileFormat::kCsv>},
                                             {"read_json", ForFiles<FileFormat::kJson>},
                                             {"read_json_auto", ForFiles<FileFormat::kJson>}}};

bool HasUnknownType(const std::vector<Field>& fields) {
  return std::ranges::any_of(fields, [](const Field& field) {
    return field.kind == TypeKind::kUnknown || (field.is_nested() && HasUnknownType(field.children));
  });
}

// Python's relations put it in a list.
std::optional<std::string> OnlyPath(const db::vector<Value>& values) {
  if (values.size() != 1 || values[0].IsNull()) return std::nullopt;
  if (values[0].type().id() == LogicalTypeId::LIST) return OnlyPath(db::ListValue::GetChildren(values[0]));
  return values[0].type().id() == LogicalTypeId::VARCHAR ? std::optional(values[0].ToString()) : std::nullopt;
}

db::unique_ptr<ScanBind> TryBind(const Reader& reader, ClientContext& context, db::TableFunctionBindInput& input,
                                 db::vector<LogicalType>& types, Names& names) {
  const std::optional<std::string> path = OnlyPath(input.inputs);
  if (!path) return nullptr;
  const auto statement = StatementState::Of(context);
  if (!statement->explaining && !statement->enabled.value_or(IsEnabled(context))) return nullptr;
  const DuckEngine engine(context);
  if (!TakesEveryScan(context) && !HasIndexes(engine.io(), HomeOf(context))) return nullptr;
  const OfficialCall call{context, engine.io(), input, *path};
  RequirePlainUrl(call.path);
  auto [snapshot, displayed_prefix, reader_options, expected_rows, columns] = reader.replace(call);
  if (!snapshot || !call.Concerns(snapshot->info().table_id)) return nullptr;
  if (HasUnknownType(snapshot->schema().columns)) return nullptr;
  snapshot->Groups(call.io);
  auto bind = BindSnapshot(call.io, std::move(snapshot), types, names);
  bind->displayed_prefix = std::move(displayed_prefix);
  bind->reader_options = std::move(reader_options);
  bind->expected_rows = expected_rows;
  bind->replaced_function = reader.name;
  if (!columns) columns = std::make_shared<OfficialColumns>(OfficialColumns{VirtualColumns(context, nullptr)});
  bind->official = std::make_shared<OfficialScan>(
      OfficialScan{std::move(input.table_function), input.inputs, input.named_parameters, std::move(columns)});
  return bind;
}

db::unique_ptr<db::FunctionData> BindInstead(const Reader& reader, ClientContext& context,
                                             db::TableFunctionBindInput& input, db::vector<LogicalType>& types,
                                             Names& names) {
  db::unique_ptr<ScanBind> bind;
  try {
    // A scan of an attached catalog's table brings its own function info, and no binder.
    if (reader.replace == ForIcebergScan && input.table_function.function_info) {
      if (auto deferred = DeferCatalogScan(context, input)) return deferred;
    } else if (input.binder && FunctionName(input.table_function) == reader.name) {
      bind = TryBind(reader, context, input, types, names);
    }
  } catch (const Error&) {
    bind = nullptr;
  } catch (const db::Exception&) {
    bind = nullptr;
  }
  if (!bind) return Database::Of(context)->OfficialBind(reader.name)(context, input, types, names);
  input.table_function = ScanFunction();
  return bind;
}

// A bind is a bare pointer, and others borrow it under another name, so each reader needs its own.
template <size_t kNumber>
void WrapFrom(db::DatabaseInstance& instance) {
  const db::table_function_bind_t instead = [](ClientContext& context, db::TableFunctionBindInput& input,
                                               db::vector<LogicalType>& types, Names& names) {
    return BindInstead(kReaders[kNumber], context, input, types, names);
  };
  ChangeTableFunction(instance, kReaders[kNumber].name, [&](db::TableFunction& function) {
    if (function.bind == instead) return;
    // For one path and for a list, the bind is the same.
    Database::Of(instance)->KeepOfficialBind(kReaders[kNumber].name, function.bind);
    function.bind = instead;
  });
  if constexpr (kNumber + 1 < kReaders.size()) WrapFrom<kNumber + 1>(instance);
}

// Only once the whole statement is bound is it known which columns it reads.
void HandBackUnder(ClientContext& context, db::LogicalOperator& op) {
  for (auto& child : op.children) HandBackUnder(context, *child);
  if (ScanAt(op) != nullptr) HandBackForColumns(context, op.Cast<db::LogicalGet>());
}

class WrapWhenLoaded : public db::ExtensionCallback {
 public:
  void OnExtensionLoaded(db::DatabaseInstance& instance, const std::string& /*name*/) override {
    WrapFrom<0>(instance);
  }
};

}  // namespace

void TakeOverReaders(db::DatabaseInstance& instance) {
  db::ExtensionCallback::Register(db::DBConfig::GetConfig(instance), db::make_shared_ptr<WrapWhenLoaded>());
  db::PlannerExtension hook;
  hook.post_bind_function = [](db::PlannerExtensionInput& input, db::BoundStatement& statement) {
    if (statement.plan) Translating([&] { HandBackUnder(input.context, *statement.plan); });
  };
  db::PlannerExtension::Register(db::DBConfig::GetConfig(instance), std::move(hook));
  WrapFrom<0>(instance);
}

bool OfficialCall::Concerns(const std::string& table_id) const {
  return TakesEveryScan(context) || HasIndexes(io, HomeOf(context), table_id);
}

bool OfficialCall::HasOnlyOptions(std::initializer_list<std::string_view> names) const {
  return std::ranges::all_of(input.named_parameters, [&](const auto& option) {
    return !option.second.IsNull() && std::ranges::find(names, AsciiLower(TextOf(option.first))) != names.end();
  });
}

}  // namespace lakedex::duck
