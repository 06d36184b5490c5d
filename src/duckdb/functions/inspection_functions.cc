#include "common/calendar.h"
#include "duckdb/files/text_reader.h"
#include "duckdb/functions/operation.h"
#include "duckdb/values.h"
#include "maintenance/audit.h"
#include "maintenance/inspect.h"
#include "planner/analyze.h"
#include "table/parse_term.h"

namespace lakedex::duck {
namespace {

Columns ListingColumns() {
  return {{"name", kText},          {"source", kText},           {"kind", kText},
          {"keys", TextListType()}, {"include", TextListType()}, {"layout", kText},
          {"buckets", kInteger},    {"schema", kText},           {"location", kText},
          {"state", kText},         {"version", kInteger},       {"snapshot", kInteger},
          {"bytes", kInteger},      {"coverage", kReal},         {"sketches", LogicalType::MAP(kText, kText)}};
}

Columns DescriptionColumns() {
  Columns columns = ListingColumns();
  columns.insert(columns.end(), {{"partitions", kText},
                                 {"rows", kInteger},
                                 {"runs", kInteger},
                                 {"files", kInteger},
                                 {"table_snapshot", kInteger},
                                 {"covered_files", kInteger},
                                 {"appended_files", kInteger},
                                 {"appended_bytes", kInteger},
                                 {"removed_files", kInteger},
                                 {"removed_bytes", kInteger},
                                 {"lag_seconds", kReal}});
  return columns;
}

Value TextOrNull(const std::string& text) {
  return text.empty() ? Value() : TextValue(text);
}

Value CoverageOf(const Description& index) {
  return index.freshness ? Value::DOUBLE(index.freshness->coverage()) : Value();
}

Value SketchMap(const std::vector<std::string>& keys, const Arrangement& arrangement) {
  if (!arrangement.is_skipping()) return Value(LogicalType::SQLNULL);
  db::vector<Value> columns;
  db::vector<Value> names;
  for (size_t key = 0; key < keys.size(); ++key) {
    columns.push_back(TextValue(keys[key]));
    names.emplace_back(Join(SketchNames(arrangement.sketches[key]), "+"));
  }
  return Value::MAP(kText, kText, std::move(columns), std::move(names));
}

Row ListingRow(const Description& index) {
  const IndexState* state = index.state.get();
  const bool is_known = state != nullptr;
  const Arrangement arrangement = is_known ? state->definition.arrangement : Arrangement();
  const char* status = is_known && state->status == Status::kActive ? "ACTIVE" : "DELETED";
  return {TextValue(index.name),
          is_known ? TextValue(state->definition.source) : Value(),
          is_known ? Value(std::string(arrangement.kind())) : Value(),
          TextList(index.keys),
          TextList(index.include),
          is_known ? TextOrNull(std::string(arrangement.layout())) : Value(),
          arrangement.buckets > 0 ? Value::BIGINT(arrangement.buckets) : Value(),
          TextOrNull(index.schema),
          TextValue(index.location),
          Value(is_known ? status : "DAMAGED"),
          is_known ? Value::BIGINT(state->version) : Value(),
          is_known ? NumberOrNull(state->snapshot_id) : Value(),
          is_known ? Number(state->Bytes()) : Value(),
          CoverageOf(index),
          SketchMap(index.keys, arrangement)};
}

std::vector<Row> RunList(const Workspace& work, const Arguments& arguments) {
  std::vector<Row> rows;
  for (const Description& index : ListIndexes(work, arguments.Text("source"))) rows.push_back(ListingRow(index));
  return rows;
}

std::vector<Row> RunDescribe(const Workspace& work, const Arguments& arguments) {
  const Description index = Describe(work, arguments.Text(0, "index name"));
  Row row = ListingRow(index);
  if (index.state) {
    uint64_t rows = 0;
    uint64_t leaves = 0;
    for (const RunRef& run : index.state->runs) {
      rows += run.rows;
      leaves += run.leaves;
    }
    row.insert(row.end(), {TextOrNull(index.state->definition.partitions), Number(rows),
                           Number(index.state->runs.size()), Number(leaves)});
  }
  if (const auto& now = index.freshness) {
    row.insert(row.end(), {NumberOrNull(now->table_snapshot), Number(now->covered.files), Number(now->pending.files),
                           Number(now->pending.bytes), Number(now->removed.files), Number(now->removed.bytes),
                           Value::DOUBLE(now->lag_seconds)});
  }
  row.resize(DescriptionColumns().size());
  return {row};
}

std::vector<Row> RunHistory(const Workspace& work, const Arguments& arguments) {
  std::vector<Row> rows;
  for (const VersionRecord& record : History(work, arguments.Text(0, "index name"))) {
    rows.push_back({Value::BIGINT(record.version), Value(record.operation), NumberOrNull(record.snapshot),
                    Value(FormatIsoMillis(record.time_ms)), Number(record.runs), Number(record.bytes),
                    Value::BOOLEAN(record.retained)});
  }
  return rows;
}

std::vector<Row> RunStatus(const Workspace& work, const Arguments& arguments) {
  const Limits limits{arguments.Real("max_uncovered"), arguments.Real("max_age")};
  CheckShare(limits.max_uncovered.value_or(0));
  const std::string name = arguments.Text("name");
  std::vector<Row> rows;
  for (const Description& index :
       name.empty() ? ListIndexes(work, arguments.Text("source")) : std::vector{Describe(work, name)}) {
    const bool is_deleted = index.state && index.state->status != Status::kActive;
    if (is_deleted && name.empty()) continue;
    const auto problems = is_deleted ? std::vector<std::string>{"It is deleted."} : ProblemsOf(work, index, limits);
    rows.push_back({TextValue(index.name), Value::BOOLEAN(problems.empty()), CoverageOf(index),
                    index.freshness ? Value::DOUBLE(index.freshness->lag_seconds) : Value(),
                    index.state ? Number(index.state->runs.size()) : Value(), TextList(problems),
                    TextList(DueOperations(work, index))});
  }
  return rows;
}

std::vector<Row> RunAudit(const Workspace& work, const Arguments& arguments) {
  std::vector<Row> rows;
  for (const Finding& found : Audit(work, arguments.Text(0, "source"), arguments.Text(1, "condition"))) {
    rows.push_back({TextValue(found.name), Value(found.state), TextValue(found.location), Number(found.matches),
                    TextValue(found.message)});
  }
  return rows;
}

std::vector<Row> RunAnalyze(const Workspace& work, const Arguments& arguments) {
  constexpr size_t kLongestLabel = 40;
  const std::vector<std::string> names = arguments.Texts("columns");
  if (names.empty()) Fail(ErrorKind::kUsage, "Name the columns to analyze, as in columns := ['id'].");
  const auto snapshot = OpenTable(
      work.io, {arguments.Text(0, "source"), arguments.Text("format"), ReaderOptionsOf(arguments.Find("options"))});
  std::vector<Row> rows;
  for (const std::string& name : names) {
    const Field column = ParseTerm(snapshot->schema(), name);
    const Analysis analysis = Analyze(work.io, *snapshot, column);
    // A bound that was cut short may be no text, and no UUID.
    const auto show = [&](const Scalar& value) {
      if (column.kind == TypeKind::kString) return Quote(TextValue(value.bytes().substr(0, kLongestLabel)).ToString());
      return column.Holds(value) ? ValueOf(value, column).ToString() : "?";
    };
    rows.push_back({TextValue(column.name), Number(analysis.files), Number(analysis.bounded_files),
                    Value::DOUBLE(analysis.average_files), Number(analysis.most_files),
                    Value::BIGINT(std::llround(analysis.average_bytes)),
                    TextValue(AnalysisText(analysis, column, show))});
  }
  return rows;
}

}  // namespace

void RegisterInspectionFunctions(db::ExtensionLoader& loader) {
  const Columns history = {{"version", kInteger}, {"operation", kText}, {"snapshot", kInteger}, {"time", kText},
                           {"runs", kInteger},    {"bytes", kInteger},  {"retained", kFlag}};
  const Columns status = {{"name", kText},        {"ok", kFlag},      {"coverage", kReal},
                          {"lag_seconds", kReal}, {"runs", kInteger}, {"problems", TextListType()},
                          {"due", TextListType()}};
  const Columns analysis = {{"column", kText},        {"files", kInteger},      {"bounded_files", kInteger},
                            {"average_files", kReal}, {"most_files", kInteger}, {"average_bytes", kInteger},
                            {"text", kText}};
  RegisterOperation(loader, {"lakedex_analyze",
                             1,
                             {{"columns", LogicalType::ANY}, {"format", kText}, {"options", LogicalType::ANY}},
                             analysis,
                             RunAnalyze});
  const Columns findings = {
      {"name", kText}, {"state", kText}, {"location", kText}, {"matches", kInteger}, {"message", kText}};
  RegisterOperation(loader, {"lakedex_audit", 2, {}, findings, RunAudit});
  RegisterOperation(loader, {"lakedex_indexes", 0, {{"source", kText}}, ListingColumns(), RunList});
  RegisterOperation(loader, {"lakedex_describe_index", 1, {}, DescriptionColumns(), RunDescribe});
  RegisterOperation(loader, {"lakedex_history", 1, {}, history, RunHistory});
  RegisterOperation(loader, {"lakedex_status",
                             0,
                             {{"name", kText}, {"source", kText}, {"max_uncovered", kReal}, {"max_age", kReal}},
                             status,
                             RunStatus});
}

}  // namespace lakedex::duck
