#include "duckdb/functions/operation.h"

#include <chrono>
#include <future>

#include "duckdb/base/errors.h"
#include "duckdb/base/settings.h"
#include "duckdb/base/time_zone.h"
#include "duckdb/catalog/private_catalogs.h"
#include "duckdb/engine/engine.h"
#include "duckdb/functions/records.h"
#include "operations/registry.h"

namespace lakedex::duck {
namespace {

struct OperationInfo : db::TableFunctionInfo {
  explicit OperationInfo(const Operation& described) : operation(described) {}

  const Operation& operation;
};

struct Call : db::TableFunctionData {
  Call(const Operation& called, Record given) : operation(called), arguments(std::move(given)) {}

  const Operation& operation;
  Record arguments;
};

class Running : public db::GlobalTableFunctionState {
 public:
  Running(ClientContext& context, const Call& call)
      : connection_(*context.db), engine_(*connection_.context, DuckEngine::Task::kOperation) {
    CopySettings(context, *connection_.context);
    CopyTimeZone(context, *connection_.context);
    // Binding a function reads the catalog, which needs a transaction.
    connection_.BeginTransaction();
    result_ = std::async(std::launch::async,
                         [this, &operation = call.operation, arguments = call.arguments,
                          work = Workspace{engine_.io(), engine_, HomeOf(context), BatchRowsOf(context)}] {
                           UsePrivateCatalogs(*connection_.context);
                           std::vector<Row> rows;
                           for (const Record& record : Translating([&] { return operation.Run(work, arguments); })) {
                             rows.push_back(RowOf(record, operation.columns));
                           }
                           return rows;
                         });
  }
  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;

  // DuckDB drops the state of a statement that was interrupted or abandoned.
  ~Running() override {
    if (!result_.valid()) return;
    connection_.context->Interrupt();
    result_.wait();
  }

  double Progress() const { return engine_.Progress(); }

  // Returns false, with no rows, if the operation needs more time.
  bool Poll(DataChunk& output) {
    constexpr std::chrono::milliseconds kPatience(2);
    if (result_.valid() && result_.wait_for(kPatience) != std::future_status::ready) return false;
    if (result_.valid()) rows_ = result_.get();
    Emit(rows_, next_row_, output);
    return true;
  }

 private:
  db::Connection connection_;
  DuckEngine engine_;
  std::future<std::vector<Row>> result_;
  std::vector<Row> rows_;
  size_t next_row_ = 0;
};

void Register(db::ExtensionLoader& loader, const Operation& operation) {
  db::TableFunction function = MakeTableFunction(Concat("lakedex_", operation.name).c_str(),
                                                 db::vector<LogicalType>(operation.parameters.size(), kText),
                                                 NamedParametersOf(operation.options), nullptr);
  function.function_info = db::make_shared_ptr<OperationInfo>(operation);
  function.bind = [](ClientContext&, db::TableFunctionBindInput& input, db::vector<LogicalType>& types,
                     Names& names) -> db::unique_ptr<db::FunctionData> {
    const Operation& called = input.info->Cast<OperationInfo>().operation;
    Declare(ColumnsOf(called.columns), types, names);
    return db::make_uniq<Call>(called,
                               Translating([&] { return ArgumentsOf(input, called.parameters, called.options); }));
  };
  function.init_global = [](ClientContext& context,
                            db::TableFunctionInitInput& input) -> db::unique_ptr<db::GlobalTableFunctionState> {
    return db::make_uniq<Running>(context, input.bind_data->Cast<Call>());
  };
  function.function = [](ClientContext&, db::TableFunctionInput& input, DataChunk& output) {
    if (!input.global_state->Cast<Running>().Poll(output)) input.async_result = db::SourceResultType::HAVE_MORE_OUTPUT;
  };
  function.table_scan_progress = [](ClientContext&, const db::FunctionData*,
                                    const db::GlobalTableFunctionState* state) {
    return state->Cast<Running>().Progress();
  };
  loader.RegisterFunction(std::move(function));
}

}  // namespace

void RegisterOperations(db::ExtensionLoader& loader) {
  for (const Operation& operation : Operations()) Register(loader, operation);
}

}  // namespace lakedex::duck
