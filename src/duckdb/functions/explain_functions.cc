#include "duckdb/base/arguments.h"
#include "duckdb/base/errors.h"
#include "duckdb/base/rows.h"
#include "duckdb/base/settings.h"
#include "duckdb/catalog/private_catalogs.h"
#include "duckdb/engine/engine.h"
#include "duckdb/functions/explanation.h"
#include "duckdb/functions/records.h"
#include "duckdb/functions/script.h"
#include "duckdb/optimizer/shapes.h"
#include "maintenance/define.h"
#include "operations/definitions.h"

// These plan the query when they are bound, on the caller's connection, where its temporary views and settings are.

namespace lakedex::duck {
namespace {

struct Result : db::TableFunctionData {
  bool SupportStatementCache() const override { return false; }

  std::vector<Row> rows;
};

struct NextRow : db::GlobalTableFunctionState {
  size_t next = 0;
};

db::TableFunction ResultFunction(const char* name, const db::vector<LogicalType>& positional,
                                 const NamedParameters& named, db::table_function_bind_t bind) {
  db::TableFunction function = MakeTableFunction(name, positional, named, bind);
  function.init_global = [](ClientContext&,
                            db::TableFunctionInitInput&) -> db::unique_ptr<db::GlobalTableFunctionState> {
    return db::make_uniq<NextRow>();
  };
  function.function = [](ClientContext&, db::TableFunctionInput& input, DataChunk& output) {
    Emit(input.bind_data->Cast<Result>().rows, input.global_state->Cast<NextRow>().next, output);
  };
  return function;
}

Columns ExplanationColumns() {
  return {{"indexes_used", TextListType()},
          {"index_files", TextListType()},
          {"data_files", TextListType()},
          {"bytes", kInteger},
          {"files_without", kInteger},
          {"bytes_without", kInteger},
          {"plan", kText},
          {"plan_without", kText},
          {"text", kText},
          {"bytes_read", kInteger},
          {"requests", kInteger}};
}

Row ExplanationRow(const Explanation& with, const Explanation& without, const std::string& text) {
  return {TextList(with.indexes),
          TextList(with.index_files),
          TextList(with.data_files),
          Number(with.bytes),
          Number(without.data_files.size()),
          Number(without.bytes),
          TextValue(with.plan),
          TextValue(without.plan),
          TextValue(text),
          Value(),
          Value()};
}

struct NumberedQuery : Script::Query {
  // Such as "Statement 2: ". Empty if the script has no other.
  std::string label;
};

// Of several statements, those that read no table are passed over.
std::vector<NumberedQuery> QueriesOf(ClientContext& context, const db::TableFunctionBindInput& input) {
  using enum Script::Query::Kind;
  const Arguments arguments(input);
  Script script(context, {arguments.Text(0, "query")}, ParametersOf(arguments.Find("parameters")));
  const bool is_single = script.statements().size() == 1;
  std::vector<NumberedQuery> queries;
  for (const Script::Statement& statement : script.statements()) {
    Script::Query query = script.QueryOf(statement);
    if (!is_single && query.kind != kSelect && query.kind != kChange) continue;
    queries.push_back({std::move(query), is_single ? "" : Concat("Statement ", statement.number, ": ")});
  }
  if (queries.empty())
    Fail(ErrorKind::kUsage, "There is no query to explain. Give a SELECT, or a statement that has one.");
  return queries;
}

// An error says which statement it is about, and which values were assumed.
Explanation ExplainOne(ClientContext& context, const NumberedQuery& query, std::optional<bool> enabled) {
  try {
    return Explain(context, query.sql, enabled);
  } catch (const db::Exception& exception) {
    if (IsInterrupted(context) || (query.label.empty() && query.assumed.empty())) throw;
    const db::ErrorData error(exception);
    throw db::Exception(
        error.Type(), Concat(query.label, error.RawMessage(), query.assumed.empty() ? "" : "\n", query.AssumedText()));
  }
}

std::string Heading(const NumberedQuery& query) {
  const std::string label = query.label.empty() ? "" : Concat(query.label, query.sql, "\n");
  return query.assumed.empty() ? label : Concat(label, query.AssumedText(), "\n");
}

void AddTo(Explanation& all, const Explanation& one) {
  all.Add(one);
  all.plan += one.plan;
}

db::unique_ptr<db::FunctionData> BindExplain(ClientContext& context, db::TableFunctionBindInput& input,
                                             db::vector<LogicalType>& types, Names& names) {
  Declare(ExplanationColumns(), types, names);
  return Translating([&] {
    const auto statement = StatementState::Of(context);
    Explanation all_with;
    Explanation all_without;
    std::vector<std::string> reports;
    for (const NumberedQuery& query : QueriesOf(context, input)) {
      const uint64_t at_start = statement->requests;
      const Explanation with = ExplainOne(context, query, true);
      // In a profile the query runs later. What a second plan does not ask for again, the first took off its hands.
      const uint64_t first_plan = statement->requests - at_start;
      if (statement->explaining && first_plan > 0) ExplainOne(context, query, true);
      const uint64_t second_plan = statement->requests - at_start - first_plan;
      const Explanation without = ExplainOne(context, query, false);
      statement->requests = at_start + first_plan - std::min(first_plan, second_plan);
      reports.push_back(Heading(query) + Report(DuckEngine(context).io().host, with, without, IsEnabled(context)));
      AddTo(all_with, with);
      AddTo(all_without, without);
    }
    auto result = db::make_uniq<Result>();
    result->rows.push_back(ExplanationRow(all_with, all_without, Join(reports, "\n")));
    return result;
  });
}

// Runs the queries within the same statement. Hashing their columns keeps the optimizer from leaving any unread.
db::unique_ptr<db::TableRef> ProfileIfAsked(ClientContext& context, db::TableFunctionBindInput& input) {
  const Arguments arguments(input);
  if (!arguments.Flag("profile")) return nullptr;
  std::vector<std::string> runs;
  const std::string call = Translating([&] {
    for (const NumberedQuery& query : QueriesOf(context, input)) {
      if (query.kind != Script::Query::Kind::kSelect)
        Fail(ErrorKind::kUsage, query.label,
             "A profile runs only a SELECT, since it changes nothing. Leave out profile.");
      runs.push_back(Concat("SELECT max(hash(*COLUMNS(*))) AS h FROM query(", SqlQuoted(query.sql, '\''), ")"));
    }
    return Concat(SqlQuoted(arguments.Text(0, "query"), '\''),
                  ", parameters := ", ParametersLiteral(ParametersOf(arguments.Find("parameters"))));
  });
  const auto statement = StatementState::Of(context);
  statement->enabled = true;
  statement->explaining = true;
  auto statements = ParseStatements(
      context,
      Concat("SELECT e.* REPLACE (e.text || r.n.text AS text, r.n.bytes AS bytes_read, r.n.requests AS requests, "
             "r.n.indexes AS indexes_used, r.n.index_files AS index_files, r.n.data_files AS data_files) "
             "FROM (SELECT lakedex_reads(max(h)) AS n FROM (",
             Join(runs, " UNION ALL "), ")) r, lakedex_explain(", call, ") e"));
  return db::make_uniq<db::SubqueryRef>(
      db::unique_ptr_cast<db::SQLStatement, db::SelectStatement>(std::move(statements[0])));
}

Attributes WhatIfOptions() {
  Attributes options = DefiningOptions();
  options.push_back({"name"});
  return options;
}

Imagined Imagine(ClientContext& context, const std::string& query, const Record& arguments) {
  CreateOptions options = CreateOptionsOf(arguments);
  if (options.name.empty()) options.name = "what_if";
  PlanPrivately(context);
  DuckEngine engine(context, DuckEngine::Task::kOperation);
  const Workspace work{engine.io(), engine, HomeOf(context)};
  const Definition definition = DefineImagined(work, options);
  advisor::Workload workload;
  WithPlan(context, query, false,
           [&](const auto& plan) { AddQueryShape(context, query, *plan, {1, query}, workload); });
  return {options.name, advisor::WhatIf(work.io, work.home, workload, definition, advisor::Target::kDuckDb)};
}

db::unique_ptr<db::FunctionData> BindWhatIf(ClientContext& context, db::TableFunctionBindInput& input,
                                            db::vector<LogicalType>& types, Names& names) {
  Declare(ExplanationColumns(), types, names);
  Declare({{"estimated_bytes", kInteger}, {"estimated_speedup", kReal}}, types, names);
  return Translating([&] {
    const Record arguments = ArgumentsOf(input, {{"query", DataType::kText, "query"}, kSource}, WhatIfOptions());
    const std::vector<NumberedQuery> queries = QueriesOf(context, input);
    if (queries.size() > 1)
      Fail(ErrorKind::kUsage, "what_if takes one query, not ", queries.size(), ". For several, use advise.");
    const std::string& query = queries.front().sql;
    const Imagined imagined = Imagine(context, query, arguments);
    const Explanation with = Explain(context, query, true, &imagined);
    const Explanation without = Explain(context, query, false);
    auto result = db::make_uniq<Result>();
    Row& row = result->rows.emplace_back(ExplanationRow(with, without,
                                                        Heading(queries.front()) +
                                                            Report(DuckEngine(context).io().host, with, without, true) +
                                                            ReportOfImagined(imagined)));
    row.insert(row.end(), {Number(imagined.forecast.bytes), Value::DOUBLE(imagined.forecast.speedup)});
    return result;
  });
}

void AddReasons(ClientContext& context, const NumberedQuery& query, std::vector<Row>& rows) {
  Explanation explanation = ExplainOne(context, query, std::nullopt);
  if (explanation.scans == 0 && explanation.rejections.empty()) {
    explanation.rejections.push_back({"", "NO_INDEX",
                                      Concat("The query has no scan that an index in ", Quote(HomeOf(context).path()),
                                             " could serve: lakedex_scan, one of DuckDB's readers with options that "
                                             "lakedex knows, or a table of an ",
                                             "attached Iceberg catalog that the transaction has not written to.")});
  }
  std::set<std::string> seen;
  for (const auto& [index, code, message] : explanation.rejections) {
    if (seen.insert(index + message).second) {
      rows.push_back({index.empty() ? Value() : TextValue(index), Value(code), TextValue(query.label + message)});
    }
  }
}

db::unique_ptr<db::FunctionData> BindWhyNot(ClientContext& context, db::TableFunctionBindInput& input,
                                            db::vector<LogicalType>& types, Names& names) {
  Declare({{"index", kText}, {"code", kText}, {"message", kText}}, types, names);
  return Translating([&] {
    auto result = db::make_uniq<Result>();
    for (const NumberedQuery& query : QueriesOf(context, input)) AddReasons(context, query, result->rows);
    return result;
  });
}

}  // namespace

void RegisterExplainFunctions(db::ExtensionLoader& loader) {
  db::TableFunction explain =
      ResultFunction("lakedex_explain", {kText}, {{"profile", kFlag}, {"parameters", LogicalType::ANY}}, BindExplain);
  explain.bind_replace = ProfileIfAsked;
  loader.RegisterFunction(std::move(explain));
  NamedParameters of_what_if = NamedParametersOf(WhatIfOptions());
  of_what_if.emplace_back("parameters", LogicalType::ANY);
  loader.RegisterFunction(ResultFunction("lakedex_what_if", {kText, kText}, of_what_if, BindWhatIf));
  loader.RegisterFunction(ResultFunction("lakedex_why_not", {kText}, {{"parameters", LogicalType::ANY}}, BindWhyNot));

  // What the statement's scans have read so far. The argument only makes it wait for them.
  const LogicalType read = LogicalType::STRUCT({{"bytes", kInteger},
                                                {"requests", kInteger},
                                                {"indexes", TextListType()},
                                                {"index_files", TextListType()},
                                                {"data_files", TextListType()},
                                                {"text", kText}});
  db::ScalarFunction reads(
      "lakedex_reads", {LogicalType::ANY}, read, [](DataChunk& arguments, db::ExpressionState& state, Vector& result) {
        const auto statement = StatementState::Of(state.GetContext());
        const PlanFiles run = statement->FilesRun();
        Repeat(
            Value::STRUCT(result.GetType(), {Number(statement->bytes_read), Number(statement->requests),
                                             TextList(run.indexes), TextList(run.index_files), TextList(run.data_files),
                                             Value(ReportOfRun(run, statement->bytes_read, statement->requests))}),
            arguments.size(), result);
      });
  reads.SetStability(db::FunctionStability::VOLATILE);
  reads.SetNullHandling(db::FunctionNullHandling::SPECIAL_HANDLING);
  loader.RegisterFunction(std::move(reads));
}

}  // namespace lakedex::duck
