#include "common/calendar.h"
#include "maintenance/inspect.h"
#include "operations/operation.h"

namespace lakedex {
namespace {

// With its log, and the files of earlier versions that vacuum has yet to remove. Nothing if it cannot be listed.
std::optional<uint64_t> DiskBytes(Store& store, const std::string& folder) {
  try {
    uint64_t bytes = 0;
    for (const StoredFile& file : store.ListAll(folder, [](std::string_view) { return true; })) bytes += file.info.size;
    return bytes;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kInterrupted) throw;
    return std::nullopt;
  }
}

// It has the columns of a listing, a description and a status.
Record RecordOf(const Workspace& work, const Description& index) {
  Record row;
  row.Set("disk_bytes", DiskBytes(work.io.store, index.location));
  row.Set("name", index.name).Set("keys", index.keys).Set("include", index.include);
  row.Set("location", index.location).SetUnlessEmpty("schema", index.schema);
  if (const auto& now = index.freshness) {
    row.Set("table_snapshot", now->table_snapshot)
        .Set("coverage", now->coverage())
        .Set("lag_seconds", now->lag_seconds);
    row.Set("covered_files", now->covered.files);
    row.Set("appended_files", now->pending.files).Set("appended_bytes", now->pending.bytes);
    row.Set("removed_files", now->removed.files).Set("removed_bytes", now->removed.bytes);
  }
  if (!index.state) return row.Set("state", "DAMAGED");
  const IndexState& state = *index.state;
  const Definition& definition = state.definition;
  uint64_t rows = 0;
  uint64_t leaves = 0;
  for (const RunRef& run : state.runs) {
    rows += run.rows;
    leaves += run.leaves;
  }
  definition.kind->Describe(index.keys, row);
  row.Set("source", definition.source).Set("kind", std::string(definition.kind->type().name()));
  row.Set("state", state.status == Status::kActive ? "ACTIVE" : "DELETED")
      .SetUnlessEmpty("partitions", definition.partitions);
  row.Set("version", state.version).Set("snapshot", state.snapshot_id).Set("bytes", state.Bytes());
  return row.Set("rows", rows).Set("runs", state.runs.size()).Set("files", leaves);
}

Records RunList(const Workspace& work, const Record& arguments) {
  Records records;
  for (const Description& index : ListIndexes(work, arguments.Text("source"))) records.push_back(RecordOf(work, index));
  return records;
}

Records RunDescribe(const Workspace& work, const Record& arguments) {
  return {RecordOf(work, Describe(work, arguments.Text("name")))};
}

Records RunHistory(const Workspace& work, const Record& arguments) {
  Records records;
  for (const VersionRecord& version : History(work, arguments.Text("name"))) {
    Record& row = records.emplace_back().Set("version", version.version).Set("operation", version.operation);
    row.Set("snapshot", version.snapshot).Set("time", FormatIsoMillis(version.time_ms));
    row.Set("runs", version.runs).Set("bytes", version.bytes).Set("retained", version.retained);
  }
  return records;
}

Records RunStatus(const Workspace& work, const Record& arguments) {
  const Limits limits{arguments.Real("max_uncovered"), arguments.Real("max_age")};
  CheckShare(limits.max_uncovered.value_or(0));
  const std::string name = arguments.Text("name");
  Records records;
  for (const Description& index :
       name.empty() ? ListIndexes(work, arguments.Text("source")) : std::vector{Describe(work, name)}) {
    const bool is_deleted = index.state && index.state->status != Status::kActive;
    if (is_deleted && name.empty()) continue;
    const Texts problems = is_deleted ? Texts{"It is deleted."} : ProblemsOf(work, index, limits);
    records.push_back(RecordOf(work, index)
                          .Set("ok", problems.empty())
                          .Set("problems", problems)
                          .Set("due", DueOperations(work, index)));
  }
  return records;
}

}  // namespace

void AddInspectionOperations(std::vector<Operation>& all) {
  using enum DataType;
  Attributes listing = {{"name"},
                        {"source"},
                        {"kind"},
                        {"keys", kTexts},
                        {"include", kTexts},
                        {"layout"},
                        {"buckets", kInteger},
                        {"schema"},
                        {"location"},
                        {"state"},
                        {"version", kInteger},
                        {"snapshot", kInteger},
                        {"bytes", kInteger},
                        {"coverage", kReal}};
  std::ranges::copy(OfAllKinds(&KindType::listed_columns), std::back_inserter(listing));
  const Attribute disk_bytes{"disk_bytes", kInteger};
  all.push_back({"indexes", {}, {{"source"}}, listing, RunList});
  all.back().columns.push_back(disk_bytes);

  Attributes description = listing;
  description.push_back({"partitions"});
  for (const char* name : {"rows", "runs", "files", "table_snapshot", "covered_files", "appended_files",
                           "appended_bytes", "removed_files", "removed_bytes"}) {
    description.push_back({name, kInteger});
  }
  description.insert(description.end(), {{"lag_seconds", kReal}, disk_bytes});
  all.push_back({"describe_index", {kIndexName}, {}, description, RunDescribe});

  const Attributes history = {{"version", kInteger}, {"operation"},       {"snapshot", kInteger}, {"time"},
                              {"runs", kInteger},    {"bytes", kInteger}, {"retained", kFlag}};
  all.push_back({"history", {kIndexName}, {}, history, RunHistory});

  const Attributes status = {{"name"},           {"ok", kFlag},        {"coverage", kReal}, {"lag_seconds", kReal},
                             {"runs", kInteger}, {"problems", kTexts}, {"due", kTexts},     disk_bytes};
  all.push_back(
      {"status", {}, {{"name"}, {"source"}, {"max_uncovered", kReal}, {"max_age", kReal}}, status, RunStatus});
}

}  // namespace lakedex
