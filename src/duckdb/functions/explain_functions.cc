#include "duckdb/base/arguments.h"
#include "duckdb/base/errors.h"
#include "duckdb/base/rows.h"
#include "duckdb/base/settings.h"
#include "duckdb/catalog/private_catalogs.h"
#include "duckdb/engine/engine.h"
#include "duckdb/functions/explanation.h"
#include "duckdb/functions/records.h"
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

db::unique_ptr<db::FunctionData> BindExplain(ClientContext& context, db::TableFunctionBindInput& input,
                                             db::vector<LogicalType>& types, Names& names) {
  Declare(ExplanationColumns(), types, names);
  return Translating([&] {
    const std::string query = Arguments(input).Text(0, "query");
    const auto statement = StatementState::Of(context);
    const uint64_t at_start = statement->requests;
    const Explanation with = Explain(context, query, true);
    // In a profile the query runs later. What a second plan does not ask for again, the first took off its hands.
    const uint64_t first_plan = statement->requests - at_start;
    if (statement->explaining && first_plan > 0) Explain(context, query, true);
    const uint64_t second_plan = statement->requests - at_start - first_plan;
    const Explanation without = Explain(context, query, false);
    statement->requests = at_start + first_plan - std::min(first_plan, second_plan);
    auto result = db::make_uniq<Result>();
    result->rows.push_back(
        ExplanationRow(with, without, Report(DuckEngine(context).io().host, with, without, IsEnabled(context))));
    return result;
  });
}

// Runs the query within the same statement. Hashing its columns keeps the optimizer from leaving any unread.
db::unique_ptr<db::TableRef> ProfileIfAsked(ClientContext& context, db::TableFunctionBindInput& input) {
  const Arguments arguments(input);
  if (!arguments.Flag("profile")) return nullptr;
  const std::string query =
      db::KeywordHelper::WriteQuoted(Translating([&] { return arguments.Text(0, "query"); }), '\'');
  const auto statement = StatementState::Of(context);
  statement->enabled = true;
  statement->explaining = true;
  auto statements = ParseStatements(
      context,
      Concat("SELECT e.* REPLACE (e.text || r.n.text AS text, r.n.bytes AS bytes_read, r.n.requests AS requests, "
             "r.n.indexes AS indexes_used, r.n.index_files AS index_files, r.n.data_files AS data_files) "
             "FROM (SELECT lakedex_reads(max(hash(*COLUMNS(*)))) AS n FROM query(",
             query, ")) r, lakedex_explain(", query, ") e"));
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
  WithPlan(context, query, false, [&](const auto& plan) { AddScanShapes(context, *plan, workload); });
  workload.queries.push_back({1, query});
  return {options.name, advisor::WhatIf(work.io, work.home, workload, definition, advisor::Target::kDuckDb)};
}

db::unique_ptr<db::FunctionData> BindWhatIf(ClientContext& context, db::TableFunctionBindInput& input,
                                            db::vector<LogicalType>& types, Names& names) {
  Declare(ExplanationColumns(), types, names);
  Declare({{"estimated_bytes", kInteger}, {"estimated_speedup", kReal}}, types, names);
  return Translating([&] {
    const Record arguments = ArgumentsOf(input, {{"query", DataType::kText, "query"}, kSource}, WhatIfOptions());
    const std::string query = arguments.Text("query");
    const Imagined imagined = Imagine(context, query, arguments);
    const Explanation with = Explain(context, query, true, &imagined);
    const Explanation without = Explain(context, query, false);
    auto result = db::make_uniq<Result>();
    Row& row = result->rows.emplace_back(ExplanationRow(
        with, without, Report(DuckEngine(context).io().host, with, without, true) + ReportOfImagined(imagined)));
    row.insert(row.end(), {Number(imagined.forecast.bytes), Value::DOUBLE(imagined.forecast.speedup)});
    return result;
  });
}

db::unique_ptr<db::FunctionData> BindWhyNot(ClientContext& context, db::TableFunctionBindInput& input,
                                            db::vector<LogicalType>& types, Names& names) {
  Declare({{"index", kText}, {"code", kText}, {"message", kText}}, types, names);
  return Translating([&] {
    Explanation explanation = Explain(context, Arguments(input).Text(0, "query"), std::nullopt);
    if (explanation.scans == 0 && explanation.rejections.empty()) {
      explanation.rejections.push_back({"", "NO_INDEX",
                                        Concat("The query has no scan that an index in ", Quote(HomeOf(context).path()),
                                               " could serve: lakedex_scan, one of DuckDB's readers with options that "
                                               "lakedex knows, or a table of an ",
                                               "attached Iceberg catalog that the transaction has not written to.")});
    }
    auto result = db::make_uniq<Result>();
    std::set<std::string> seen;
    for (const auto& [index, code, message] : explanation.rejections) {
      if (seen.insert(index + message).second) {
        result->rows.push_back({index.empty() ? Value() : TextValue(index), Value(code), TextValue(message)});
      }
    }
    return result;
  });
}

}  // namespace

void RegisterExplainFunctions(db::ExtensionLoader& loader) {
  db::TableFunction explain = ResultFunction("lakedex_explain", {kText}, {{"profile", kFlag}}, BindExplain);
  explain.bind_replace = ProfileIfAsked;
  loader.RegisterFunction(std::move(explain));
  loader.RegisterFunction(
      ResultFunction("lakedex_what_if", {kText, kText}, NamedParametersOf(WhatIfOptions()), BindWhatIf));
  loader.RegisterFunction(ResultFunction("lakedex_why_not", {kText}, {}, BindWhyNot));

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
