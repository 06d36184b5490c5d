#include "duckdb/takeover/takeover.h"

#include <algorithm>
#include <array>

#include "duckdb/base/attempt.h"
#include "duckdb/base/errors.h"
#include "duckdb/base/settings.h"
#include "duckdb/base/values.h"
#include "duckdb/engine/engine.h"
#include "duckdb/optimizer/source.h"
#include "duckdb/scan/scan.h"
#include "duckdb/takeover/catalog_takeover.h"
#include "duckdb/takeover/files_takeover.h"
#include "storage/path.h"

namespace lakedex::duck {
namespace {

struct Reader {
  const char* name;
  // For a table.
  Replacement (*replace)(const OfficialCall&);
  // Otherwise.
  FileFormat format;
};

constexpr std::array<Reader, 10> kReaders = {{{"iceberg_scan", ForIcebergScan},
                                              {"delta_scan", ForDeltaScan},
                                              {"read_parquet", nullptr, FileFormat::kParquet},
                                              {"parquet_scan", nullptr, FileFormat::kParquet},
                                              {"read_csv", nullptr, FileFormat::kCsv},
                                              {"read_csv_auto", nullptr, FileFormat::kCsv},
                                              {"read_json", nullptr, FileFormat::kJson},
                                              {"read_json_auto", nullptr, FileFormat::kJson},
                                              {"read_ndjson", nullptr, FileFormat::kJson},
                                              {"read_ndjson_auto", nullptr, FileFormat::kJson}}};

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
  const auto statement = StatementState::Of(context);
  if (!statement->explaining && !statement->enabled.value_or(IsEnabled(context))) return nullptr;
  const DuckEngine engine(context);
  if (!TakesEveryScan(context) && HomeForBinds(context, engine.io())->indexes().empty()) return nullptr;

  OfficialScan official{input.table_function, input.inputs, input.named_parameters};
  if (reader.replace == nullptr) return BindAsLastTime(context, reader.format, std::move(official), types, names);
  const std::optional<std::string> path = OnlyPath(input.inputs);
  if (!path) return nullptr;
  const OfficialCall call{context, engine.io(), input, *path};
  RequirePlainUrl(call.path);
  Replacement replacement = reader.replace(call);
  if (!replacement.snapshot || !call.Concerns(replacement.snapshot->info().table_id)) return nullptr;
  return BindReplacement(context, call.io, std::move(replacement), std::move(official), types, names);
}

db::unique_ptr<db::FunctionData> BindInstead(const Reader& reader, ClientContext& context,
                                             db::TableFunctionBindInput& input, db::vector<LogicalType>& types,
                                             Names& names) {
  db::unique_ptr<db::FunctionData> deferred;
  db::unique_ptr<ScanBind> bind;
  InAnyDoubt(context, [&] {
    // A scan of an attached table brings its own function info, and no binder.
    const bool is_attached = reader.replace != nullptr && input.table_function.function_info;
    if (is_attached && reader.replace == ForIcebergScan) {
      deferred = DeferCatalogScan(context, input);
    } else if ((input.binder || is_attached) && FunctionName(input.table_function) == reader.name) {
      bind = TryBind(reader, context, input, types, names);
    }
  });
  if (deferred) return deferred;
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

// Null unless it is a call of one of the readers of plain files, or has taken the place of one.
const Reader* FileReaderOf(db::LogicalGet& get) {
  const ScanBind* scan = ScanAt(get);
  const bool is_call =
      dynamic_cast<db::MultiFileBindData*>(get.bind_data.get()) != nullptr && get.parameters.size() == 1;
  if (scan == nullptr && !is_call) return nullptr;
  const auto* reader = std::ranges::find(
      kReaders, scan != nullptr ? scan->replaced_function : FunctionName(get.function), &Reader::name);
  return reader != kReaders.end() && reader->replace == nullptr ? reader : nullptr;
}

// Only once the whole statement is bound is it known what it does with each column.
class Settler {
 public:
  Settler(ClientContext& context, db::LogicalOperator& plan) : context_(context), plan_(plan) {}

  void Settle(db::LogicalOperator& op) {
    for (auto& child : op.children) Settle(*child);
    if (op.type != db::LogicalOperatorType::LOGICAL_GET) return;
    auto& get = op.Cast<db::LogicalGet>();
    if (const Reader* reader = FileReaderOf(get)) {
      SettleFileScan(context_, reader->format, get, [&]() -> const ColumnUses& {
        if (!uses_) uses_ = ColumnUsesIn(plan_);
        return (*uses_)[get.table_index];
      });
    }
    if (ScanAt(get) != nullptr) HandBackForColumns(context_, get);
  }

 private:
  ClientContext& context_;
  db::LogicalOperator& plan_;
  std::optional<std::map<TableIndex, ColumnUses>> uses_;
};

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
    if (statement.plan) Translating([&] { Settler(input.context, *statement.plan).Settle(*statement.plan); });
  };
  db::PlannerExtension::Register(db::DBConfig::GetConfig(instance), std::move(hook));
  WrapFrom<0>(instance);
}

std::shared_ptr<const HomeState> HomeForBinds(ClientContext& context, const Io& io) {
  const auto statement = StatementState::Of(context);
  if (!statement->home || !statement->is_running) statement->home = ReadHome(io, HomeOf(context));
  return statement->home;
}

bool OfficialCall::Concerns(const std::string& table_id) const {
  return TakesEveryScan(context) || HasIndexes(io, HomeOf(context), table_id);
}

bool OfficialCall::HasOnlyOptions(std::initializer_list<std::string_view> names) const {
  return std::ranges::all_of(input.named_parameters, [&](const auto& option) {
    const std::string name = AsciiLower(TextOf(option.first));
    const bool is_known = !option.second.IsNull() && std::ranges::find(names, name) != names.end();
    if (!is_known) NoteLeftToReader(context, "", UnknownOption(name));
    return is_known;
  });
}

db::unique_ptr<ScanBind> BindReplacement(ClientContext& context, const Io& io, Replacement replacement,
                                         OfficialScan call, db::vector<LogicalType>& types, Names& names) {
  auto& [snapshot, displayed_prefix, reader_options, expected_rows, columns] = replacement;
  if (HasUnknownType(snapshot->schema().columns)) {
    NoteLeftToReader(context, snapshot->info().table_id,
                     "The table has a column of the type unknown. Query lakedex_scan, which takes it for NULLs.");
    return nullptr;
  }
  snapshot->Groups(io);
  auto bind = BindSnapshot(io, std::move(snapshot), types, names);
  bind->displayed_prefix = std::move(displayed_prefix);
  bind->reader_options = std::move(reader_options);
  bind->expected_rows = expected_rows;
  bind->replaced_function = FunctionName(call.function);
  call.columns =
      columns ? columns : std::make_shared<OfficialColumns>(OfficialColumns{VirtualColumns(context, nullptr)});
  for (const auto& [place, column] : call.columns->added) {
    types.insert(types.begin() + static_cast<ptrdiff_t>(place), column.type);
    names.insert(names.begin() + static_cast<ptrdiff_t>(place), column.name);
  }
  bind->official = std::make_shared<OfficialScan>(std::move(call));
  return bind;
}

void InAnyDoubt(ClientContext& context, const std::function<void()>& step) {
  const auto note = [&](std::string_view cause) {
    NoteLeftToReader(context, "", Concat("lakedex cannot read a table of the query, so DuckDB's reader does. ", cause));
  };
  try {
    step();
  } catch (const Error& error) {
    note(error.what());
  } catch (const db::Exception& error) {
    note(db::ErrorData(error).RawMessage());
  }
}

std::string UnknownOption(std::string_view name) {
  return Concat("The reader has the option ", Quote(name), ", which lakedex cannot follow. Leave it out.");
}

}  // namespace lakedex::duck
