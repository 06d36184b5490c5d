#include <algorithm>

#include "common/calendar.h"
#include "jni/commands.h"
#include "maintenance/audit.h"
#include "maintenance/inspect.h"
#include "maintenance/lookup.h"
#include "planner/analyze.h"
#include "table/parse_term.h"

namespace lakedex::jni {
namespace {

using Records = std::vector<JsonObject>;

std::optional<double> RealOf(const Json& json) {
  return json.is_null() ? std::nullopt : std::optional(json.Real());
}

bool FlagOf(const Json& json) {
  return !json.is_null() && json.Boolean();
}

// Python passes on whatever its caller gave.
void CheckTypes(const Json& given) {
  const auto check = [&](std::initializer_list<std::string_view> names, const auto& read) {
    for (const std::string_view name : names) {
      if (!given[name].is_null()) std::invoke(read, given[name]);
    }
  };
  try {
    check({"name", "kind", "layout", "partitions", "mode", "where"}, &Json::Text);
    check({"buckets", "max_runs"}, &Json::Integer);
    check({"false_positive_rate", "grace", "max_uncovered", "max_age"}, &Json::Real);
    check({"if_not_exists", "replace", "dry_run", "spare_deleted", "repair"}, &Json::Boolean);
  } catch (const Error& error) {
    Fail(ErrorKind::kUsage, "The argument ", error.what(), ".");
  }
}

// The place of the mode among `modes`. The first is the default.
size_t ModeOf(const Json& given, const std::vector<std::string>& modes) {
  const auto found = std::ranges::find(modes, AsciiLower(given.StringOr(modes.front())));
  if (found == modes.end()) {
    Fail(ErrorKind::kUsage, "The mode ", Quote(given.Text()), " is unknown. Use one of: ", Join(modes, ", "), ".");
  }
  return found - modes.begin();
}

ReaderOptions ReadingOf(const Json& given) {
  if (given["reading"].is_null()) return {};
  return {{JvmEngine::kSparkOption, given["reading"].String()}};
}

std::vector<Outcome> Change(const Workspace& work, std::string_view function, const Json& given) {
  const bool dry_run = FlagOf(given["dry_run"]);
  if (function == "purge_table") return PurgeTable(work, given["source"].String(), dry_run);
  if (function == "create_index") return {Create(work, CreateOptionsOf(given))};
  const std::string name = given["name"].String();
  const double grace = RealOf(given["grace"]).value_or(kDefaultGraceSeconds);
  if (function == "refresh_index") {
    const auto mode = static_cast<RefreshMode>(ModeOf(given["mode"], {"incremental", "full", "quick"}));
    return {Refresh(work, name, mode, given["source"].StringOr(""))};
  }
  if (function == "optimize_index")
    return {Optimize(work, name, ModeOf(given["mode"], {"quick", "full"}) == 0 ? SIZE_MAX : 1)};
  if (function == "delete_index") return {Delete(work, name)};
  if (function == "restore_index") return {Restore(work, name)};
  if (function == "vacuum_index") {
    using Removal = VacuumOptions::Removal;
    const Removal removal = FlagOf(given["spare_deleted"]) ? Removal::kAfterGrace : Removal::kAtOnce;
    return {Vacuum(work, name, {grace, dry_run, removal})};
  }
  if (function == "purge_index") return {Purge(work, name, dry_run)};
  const int64_t max_runs = given["max_runs"].IntegerOr(Policy::kDefaultMaxRuns);
  if (max_runs < 1) Fail(ErrorKind::kUsage, "max_runs must be at least 1.");
  return Maintain(work, name, {RealOf(given["max_uncovered"]).value_or(0), static_cast<size_t>(max_runs), grace});
}

// What is not known is left out.
JsonObject RecordOf(const Description& index) {
  JsonObject record;
  record.Add("name", index.name).Add("keys", index.keys).Add("include", index.include).Add("location", index.location);
  if (!index.schema.empty()) record.Add("schema", index.schema);
  if (const auto& now = index.freshness) {
    if (now->table_snapshot) record.Add("table_snapshot", *now->table_snapshot);
    record.AddReal("coverage", now->coverage()).AddReal("lag_seconds", now->lag_seconds);
    record.Add("covered_files", now->covered.files).Add("appended_files", now->pending.files);
    record.Add("appended_bytes", now->pending.bytes).Add("removed_files", now->removed.files);
    record.Add("removed_bytes", now->removed.bytes);
  }
  if (!index.state) return record.Add("state", "DAMAGED");
  const IndexState& state = *index.state;
  const Arrangement& arrangement = state.definition.arrangement;
  uint64_t rows = 0;
  uint64_t leaves = 0;
  for (const RunRef& run : state.runs) {
    rows += run.rows;
    leaves += run.leaves;
  }
  if (!arrangement.is_skipping()) record.Add("layout", arrangement.layout());
  if (arrangement.is_skipping()) {
    JsonObject sketches;
    for (size_t key = 0; key < index.keys.size(); ++key) {
      sketches.Add(index.keys[key], Join(SketchNames(arrangement.sketches[key]), "+"));
    }
    record.Add("sketches", sketches);
  }
  if (arrangement.buckets > 0) record.Add("buckets", arrangement.buckets);
  if (state.snapshot_id) record.Add("snapshot", *state.snapshot_id);
  if (!state.definition.partitions.empty()) record.Add("partitions", state.definition.partitions);
  record.Add("source", state.definition.source).Add("kind", arrangement.kind()).Add("version", state.version);
  record.Add("state", state.status == Status::kActive ? "ACTIVE" : "DELETED").Add("bytes", state.Bytes());
  return record.Add("rows", rows).Add("runs", state.runs.size()).Add("files", leaves);
}

Records StatusOf(const Workspace& work, const Json& given) {
  const Limits limits{RealOf(given["max_uncovered"]), RealOf(given["max_age"])};
  CheckShare(limits.max_uncovered.value_or(0));
  const std::string name = given["name"].StringOr("");
  Records records;
  for (const Description& index :
       name.empty() ? ListIndexes(work, given["source"].StringOr("")) : std::vector{Describe(work, name)}) {
    const bool is_deleted = index.state && index.state->status != Status::kActive;
    if (is_deleted && name.empty()) continue;
    const auto problems = is_deleted ? std::vector<std::string>{"It is deleted."} : ProblemsOf(work, index, limits);
    records.push_back(RecordOf(index).AddFlag("ok", problems.empty()).Add("problems", problems));
    records.back().Add("due", DueOperations(work, index));
  }
  return records;
}

Records AnalysesOf(const Workspace& work, const JvmEngine& engine, const Json& given) {
  const std::vector<std::string> names = given["columns"].Strings();
  if (names.empty()) Fail(ErrorKind::kUsage, "Name the columns to analyze.");
  const auto snapshot = OpenTable(work.io, {given["source"].String(), given["format"].StringOr(""), ReadingOf(given)});
  Records records;
  for (const std::string& name : names) {
    const Field column = ParseTerm(snapshot->schema(), name);
    const Analysis found = Analyze(work.io, *snapshot, column);
    JsonObject& record = records.emplace_back().Add("column", column.name).Add("files", found.files);
    record.Add("bounded_files", found.bounded_files).AddReal("average_files", found.average_files);
    record.Add("most_files", found.most_files).Add("average_bytes", static_cast<uint64_t>(found.average_bytes));
    record.Add("text", AnalysisText(found, column, [&](const Scalar& value) { return engine.Show(value, column); }));
  }
  return records;
}

Records RecordsOf(const Workspace& work, std::string_view function, const Json& given) {
  Records records;
  if (function == "status") return StatusOf(work, given);
  if (function == "describe_index") return {RecordOf(Describe(work, given["name"].String()))};
  if (function == "indexes") {
    for (const Description& index : ListIndexes(work, given["source"].StringOr(""))) records.push_back(RecordOf(index));
  } else if (function == "history") {
    for (const VersionRecord& version : History(work, given["name"].String())) {
      JsonObject& record = records.emplace_back().Add("version", version.version).Add("operation", version.operation);
      if (version.snapshot) record.Add("snapshot", *version.snapshot);
      record.Add("time", FormatIsoMillis(version.time_ms)).Add("runs", version.runs).Add("bytes", version.bytes);
      record.AddFlag("retained", version.retained);
    }
  } else if (function == "audit") {
    for (const Finding& found : Audit(work, given["source"].String(), given["where"].StringOr(""))) {
      JsonObject& record = records.emplace_back().Add("name", found.name).Add("state", found.state);
      record.Add("location", found.location).Add("matches", found.matches).Add("message", found.message);
    }
  } else if (function == "verify_index") {
    const Verification found = Verify(work, given["name"].String(), FlagOf(given["repair"]));
    JsonObject& record = records.emplace_back().Add("name", found.name).AddFlag("ok", found.problems.empty());
    record.Add("problems", found.problems).Add("repaired", found.repaired);
  } else {
    for (const Outcome& done : Change(work, function, given)) {
      JsonObject& record = records.emplace_back().Add("name", done.name).Add("version", done.version);
      record.AddFlag("changed", done.changed).Add("files", done.files).Add("bytes", done.bytes);
      record.Add("operation", done.operation).Add("message", done.message).Add("rows", done.rows);
    }
  }
  return records;
}

}  // namespace

CreateOptions CreateOptionsOf(const Json& given) {
  CheckTypes(given);
  CreateOptions options{.name = given["name"].String(),
                        .source = given["source"].String(),
                        .keys = given["keys"].Strings(),
                        .include = given["include"].Strings(),
                        .kind = given["kind"].StringOr(""),
                        .layout = given["layout"].StringOr(""),
                        .format = given["format"].StringOr(""),
                        .partitions = given["partitions"].StringOr(""),
                        .if_not_exists = FlagOf(given["if_not_exists"]),
                        .replace = FlagOf(given["replace"]),
                        .reader_options = ReadingOf(given),
                        .false_positive_rate = RealOf(given["false_positive_rate"])};
  if (!given["buckets"].is_null()) options.buckets = given["buckets"].Integer();
  for (const Json& sketched : given["sketches"].Items()) {
    for (const std::string& kind : sketched["kinds"].Strings())
      options.sketches.emplace_back(sketched["column"].String(), kind);
  }
  return options;
}

std::string RunOperation(const Workspace& work, JvmEngine& engine, std::string_view function, const Json& arguments) {
  CheckTypes(arguments);
  engine.ReadTablesAs([&](const DataFile& /*file*/) {
    if (function != "create_index" && function != "purge_table" && function != "audit") {
      return Salvage(work.io, FindIndex(work, arguments["name"].String())).definition.format;
    }
    const std::string format = AsciiLower(arguments["format"].StringOr(""));
    return format.empty() ? OpenTable(work.io, {arguments["source"].String()})->info().format : format;
  });
  const Records records =
      function == "analyze" ? AnalysesOf(work, engine, arguments) : RecordsOf(work, function, arguments);
  return JsonObject().Add("records", records).Text();
}

}  // namespace lakedex::jni
