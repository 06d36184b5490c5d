#include "duckdb/base/arguments.h"
#include "duckdb/base/errors.h"
#include "duckdb/base/settings.h"
#include "duckdb/catalog/private_catalogs.h"
#include "duckdb/engine/engine.h"
#include "duckdb/functions/explanation.h"
#include "duckdb/functions/records.h"
#include "duckdb/optimizer/shapes.h"
#include "operations/definitions.h"
#include "planner/advisor/usage.h"

namespace lakedex::duck {
namespace {

// The queries are planned when the call is bound, on the caller's connection, where its views are.
struct AdviceCall : db::TableFunctionData {
  bool SupportStatementCache() const override { return false; }

  // Nothing for the recorded workload.
  std::optional<advisor::Workload> workload;
  int64_t days = advisor::UsageLog::kDefaultDays;
  std::optional<uint64_t> budget;
  advisor::Target target = advisor::Target::kDuckDb;
};

struct AdviceRows : db::GlobalTableFunctionState {
  std::vector<Row> rows;
  size_t next = 0;
};

// By tokens, so that one statement that does not parse leaves the others whole.
std::vector<std::string> StatementsOf(const std::string& script) {
  std::vector<std::string> statements;
  std::optional<size_t> start;
  const auto end_at = [&](size_t end) {
    if (!start) return;
    db::StringUtil::RTrim(statements.emplace_back(script.substr(*start, end - *start)));
    start.reset();
  };
  for (const db::SimplifiedToken& token : db::Parser::Tokenize(script)) {
    if (token.type == db::SimplifiedTokenType::SIMPLIFIED_TOKEN_COMMENT) continue;
    if (script[token.start] == ';') {
      end_at(token.start);
    } else if (!start) {
      start = token.start;
    }
  }
  end_at(script.size());
  return statements;
}

void AddQuery(ClientContext& context, const std::string& text, advisor::Workload& workload) {
  const advisor::Workload::Query query{workload.next_number(), text};
  const size_t scans = workload.scans.size();
  try {
    Translating([&] {
      for (const auto& statement : ParseStatements(context, text)) {
        if (statement->type == db::StatementType::SELECT_STATEMENT) continue;
        Fail(ErrorKind::kUsage, "It is no SELECT. Run what sets up views and catalogs beforehand.");
      }
      WithPlan(context, text, false, [&](const auto& plan) { AddScanShapes(context, *plan, workload); });
      if (workload.scans.size() == scans) Fail(ErrorKind::kUsage, "It reads no table that lakedex can index.");
      const DuckEngine engine(context);
      for (const auto& scan : std::span(workload.scans).subspan(scans)) advisor::RequireIndexable(engine.io(), scan);
    });
    workload.queries.push_back(query);
  } catch (const db::Exception& exception) {
    if (IsInterrupted(context)) throw;
    workload.scans.resize(scans);
    const std::string message = db::ErrorData(exception).RawMessage();
    workload.skipped.push_back({query, message.substr(0, message.find('\n'))});
  }
}

Columns AdviceColumns() {
  Columns columns = ColumnsOf(AdvisedColumns());
  columns.insert(
      columns.end(),
      {{"sql", kText}, {"queries", LogicalType::LIST(kInteger)}, {"query_texts", TextListType()}, {"problem", kText}});
  return columns;
}

db::unique_ptr<db::FunctionData> BindAdvise(ClientContext& context, db::TableFunctionBindInput& input,
                                            db::vector<LogicalType>& types, Names& names) {
  Declare(AdviceColumns(), types, names);
  return Translating([&] {
    if (!input.inputs.empty()) input.named_parameters["queries"] = input.inputs.front();
    const Arguments arguments(input);
    auto call = db::make_uniq<AdviceCall>();
    if (const auto budget = arguments.Integer("budget")) {
      if (*budget < 0) Fail(ErrorKind::kUsage, "The budget is a number of bytes, and cannot be negative.");
      call->budget = *budget;
    }
    const std::string engine = AsciiLower(arguments.Text("engine"));
    if (engine == "spark") {
      call->target = advisor::Target::kSpark;
    } else if (!engine.empty() && engine != "duckdb") {
      Fail(ErrorKind::kUsage, "The engine ", Quote(engine), " is unknown. Use one of: duckdb, spark.");
    }
    call->days = arguments.Integer("days").value_or(advisor::UsageLog::kDefaultDays);
    if (arguments.Find("queries") == nullptr) return call;
    call->workload.emplace();
    for (const std::string& script : arguments.Texts("queries")) {
      for (const std::string& text : StatementsOf(script)) AddQuery(context, text, *call->workload);
    }
    return call;
  });
}

Row AdviceRow(Row row, const std::vector<advisor::Workload::Query>& queries, const Value& problem) {
  db::vector<Value> numbers;
  std::vector<std::string> texts;
  for (const auto& query : queries) {
    numbers.push_back(Number(query.number));
    texts.push_back(query.text);
  }
  row.resize(AdviceColumns().size() - 3);
  row.insert(row.end(), {Value::LIST(kInteger, numbers), TextList(texts), problem});
  return row;
}

std::vector<Row> RunAdvise(ClientContext& context, const AdviceCall& call) {
  PlanPrivately(context);
  const DuckEngine engine(context, DuckEngine::Task::kOperation);
  const Home home = HomeOf(context);
  const advisor::Workload workload =
      call.workload ? *call.workload : advisor::UsageLog(home).AsWorkload(engine.io(), call.days);
  std::vector<Row> rows;
  for (const advisor::Recommendation& one : advisor::Advise(engine.io(), home, workload, call.budget, call.target)) {
    const Definition& definition = one.definition;
    std::vector<advisor::Workload::Query> helped;
    helped.reserve(one.queries.size());
    for (const size_t query : one.queries) helped.push_back(workload.queries[query]);
    Record record = RecordOf(one);
    if (!definition.reader_options.empty()) record.Set("options", OptionsLiteral(definition.reader_options));
    Row row = RowOf(record, AdvisedColumns());
    row.push_back(TextValue(CreateStatement(definition)));
    rows.push_back(AdviceRow(std::move(row), helped, Value()));
  }
  for (const auto& [query, problem] : workload.skipped) rows.push_back(AdviceRow({}, {query}, TextValue(problem)));
  return rows;
}

db::TableFunction AdviseFunction(const db::vector<LogicalType>& positional) {
  db::TableFunction advise = MakeTableFunction(
      "lakedex_advise", positional,
      {{"queries", LogicalType::ANY}, {"budget", kInteger}, {"engine", kText}, {"days", kInteger}}, BindAdvise);
  advise.init_global = [](ClientContext& context,
                          db::TableFunctionInitInput& input) -> db::unique_ptr<db::GlobalTableFunctionState> {
    auto result = db::make_uniq<AdviceRows>();
    result->rows = Translating([&] { return RunAdvise(context, input.bind_data->Cast<AdviceCall>()); });
    return result;
  };
  advise.function = [](ClientContext&, db::TableFunctionInput& input, DataChunk& output) {
    auto& result = input.global_state->Cast<AdviceRows>();
    Emit(result.rows, result.next, output);
  };
  return advise;
}

}  // namespace

void RegisterAdviceFunctions(db::ExtensionLoader& loader) {
  db::TableFunctionSet overloads(AdviseFunction({}));
  overloads.AddFunction(AdviseFunction({LogicalType::ANY}));
  loader.RegisterFunction(std::move(overloads));
}

}  // namespace lakedex::duck
