#include "duckdb/base/arguments.h"
#include "duckdb/base/errors.h"
#include "duckdb/base/settings.h"
#include "duckdb/catalog/private_catalogs.h"
#include "duckdb/engine/engine.h"
#include "duckdb/functions/explanation.h"
#include "duckdb/functions/records.h"
#include "duckdb/functions/script.h"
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
  bool each_query = false;
};

struct AdviceRows : db::GlobalTableFunctionState {
  std::vector<Row> rows;
  size_t next = 0;
};

void AddQuery(ClientContext& context, Script& script, const Script::Statement& statement, advisor::Workload& workload) {
  const advisor::Workload::Query query{statement.number, statement.text};
  const size_t queries = workload.queries.size();
  const size_t scans = workload.scans.size();
  Script::Query planned;
  try {
    planned = Translating([&] { return script.QueryOf(statement); });
    if (planned.kind == Script::Query::Kind::kDefinition) return;
    Translating([&] {
      if (planned.kind != Script::Query::Kind::kSelect)
        Fail(ErrorKind::kUsage, "It has no SELECT, and was not run. Run settings and attach catalogs beforehand.");
      WithPlan(context, planned.sql, false,
               [&](const auto& plan) { AddQueryShape(context, planned.sql, *plan, query, workload); });
      if (workload.scans.size() == scans) Fail(ErrorKind::kUsage, "It reads no table that lakedex can index.");
      const DuckEngine engine(context);
      for (const auto& scan : std::span(workload.scans).subspan(scans)) advisor::RequireIndexable(engine.io(), scan);
    });
  } catch (const db::Exception& exception) {
    if (IsInterrupted(context)) throw;
    workload.queries.resize(queries);
    workload.scans.resize(scans);
    const std::string message = db::ErrorData(exception).RawMessage();
    const std::string assumed = planned.assumed.empty() ? "" : " " + planned.AssumedText();
    workload.skipped.push_back({query, message.substr(0, message.find('\n')) + assumed});
  }
}

Attributes AdviceAttributes() {
  Attributes attributes = AdvisedColumns();
  attributes.push_back({"sql"});
  return attributes;
}

Columns AdviceColumns() {
  Columns columns = ColumnsOf(AdviceAttributes());
  columns.insert(columns.end(), {{"queries", LogicalType::LIST(kInteger)},
                                 {"query_texts", TextListType()},
                                 {"problem", kText},
                                 {"indexes", TextListType()},
                                 {"reason", kText}});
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
    call->each_query = arguments.Flag("each_query");
    if (arguments.Find("queries") == nullptr) return call;
    call->workload.emplace();
    Script script(context, arguments.Texts("queries"), ParametersOf(arguments.Find("parameters")));
    for (const Script::Statement& statement : script.statements())
      AddQuery(context, script, statement, *call->workload);
    return call;
  });
}

// `rest` has the columns from `problem` on, as far as they are set.
Row AdviceRow(const Record& record, const std::vector<advisor::Workload::Query>& queries, const Row& rest) {
  db::vector<Value> numbers;
  std::vector<std::string> texts;
  for (const auto& query : queries) {
    numbers.push_back(Number(query.number));
    texts.push_back(query.text);
  }
  Row row = RowOf(record, AdviceAttributes());
  row.insert(row.end(), {Value::LIST(kInteger, numbers), TextList(texts)});
  row.insert(row.end(), rest.begin(), rest.end());
  row.resize(AdviceColumns().size());
  return row;
}

std::vector<Row> RunAdvise(ClientContext& context, const AdviceCall& call) {
  PlanPrivately(context);
  const DuckEngine engine(context, DuckEngine::Task::kOperation);
  const Home home = HomeOf(context);
  const advisor::Workload workload =
      call.workload ? *call.workload : advisor::UsageLog(home).AsWorkload(engine.io(), call.days);
  std::vector<Row> rows;
  const advisor::Advice advice = advisor::Advise(engine.io(), home, workload, call.budget, call.target);
  for (const advisor::Recommendation& one : advice.recommendations) {
    const Definition& definition = one.definition;
    std::vector<advisor::Workload::Query> helped;
    helped.reserve(one.queries.size());
    for (const size_t query : one.queries) helped.push_back(workload.queries[query]);
    Record record = RecordOf(one);
    if (!definition.reader_options.empty()) record.Set("options", OptionsLiteral(definition.reader_options));
    rows.push_back(AdviceRow(record.Set("sql", CreateStatement(definition)), helped, {}));
  }
  for (size_t query = 0; call.each_query && query < advice.estimates.size(); ++query) {
    const auto& [speedup, indexes, obstacle] = advice.estimates[query];
    rows.push_back(AdviceRow(Record().Set("estimated_speedup", speedup), {workload.queries[query]},
                             {Value(), TextList(indexes), obstacle.empty() ? Value() : TextValue(obstacle)}));
  }
  for (const auto& [query, problem] : workload.skipped) rows.push_back(AdviceRow({}, {query}, {TextValue(problem)}));
  return rows;
}

db::TableFunction AdviseFunction(const db::vector<LogicalType>& positional) {
  db::TableFunction advise = MakeTableFunction("lakedex_advise", positional,
                                               {{"queries", LogicalType::ANY},
                                                {"budget", kInteger},
                                                {"engine", kText},
                                                {"days", kInteger},
                                                {"parameters", LogicalType::ANY},
                                                {"each_query", kFlag}},
                                               BindAdvise);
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
