#include "maintenance/inspect.h"

#include <algorithm>
#include <cmath>

#include "common/calendar.h"
#include "maintenance/build.h"
#include "maintenance/erasure.h"
#include "maintenance/holdings.h"
#include "maintenance/integrity.h"
#include "maintenance/lookup.h"
#include "maintenance/vanished.h"
#include "storage/path.h"
#include "table/open.h"

namespace lakedex {
namespace {

double Share(const FileTotals& part, const FileTotals& rest) {
  // A writer may record no sizes.
  const bool by_bytes = part.bytes > 0 || part.files == 0;
  const auto size = static_cast<double>(by_bytes ? part.bytes : part.files);
  return size == 0 ? 0 : size / (size + static_cast<double>(by_bytes ? rest.bytes : rest.files));
}

double LagSeconds(const SnapshotInfo& table, const IndexState& state) {
  const auto& log = table.times_and_ids;
  const auto own =
      std::find_if(log.rbegin(), log.rend(), [&](const auto& entry) { return entry.second == state.snapshot_id; });
  int64_t since_ms = table.timestamp_ms;
  if (own != log.rbegin()) since_ms = own.base()->first;
  return static_cast<double>(std::max<int64_t>(0, NowMillis() - std::max<int64_t>(0, since_ms))) / 1000;
}

Freshness FreshnessOf(const Workspace& work, const Index& index, const IndexState& state, const Snapshot& snapshot) {
  const auto coverage = Coverage::Of(work.io, snapshot, index, state, Need::kAllColumns);
  Freshness freshness{snapshot.info().id, coverage->covered, coverage->uncovered,
                      TotalsOf(PendingFiles(work, snapshot, state.definition, *coverage))};
  for (const RunCoverage& run : coverage->runs) {
    if (run.owned == 0 && IsForeign(work.io.host, *run.run, snapshot)) continue;
    freshness.removed.Add(FileTotals{run.files.size() - run.owned, 0, run.run->header().data_bytes});
  }
  freshness.withheld = WithheldNotice(work, snapshot, state.definition, *coverage);
  freshness.lacks_maps = LacksMaps(state, *coverage, UsualMapping(state.definition));
  freshness.removed.bytes -= freshness.covered.bytes;
  if (state.snapshot_id != snapshot.info().id || freshness.pending.files > 0) {
    freshness.lag_seconds = LagSeconds(snapshot.info(), state);
  }
  return freshness;
}

void NameColumns(const Definition& definition, const Schema* schema, Description& description) {
  description.keys = NamesOf(definition.keys, schema);
  description.include = NamesOf(definition.include, schema);
  if (schema == nullptr) return;
  std::vector<std::string> columns;
  for (const Field& column : definition.ColumnsIn(*schema)) {
    columns.push_back(Concat(column.name, " ", column.TypeName()));
  }
  description.schema = Join(columns, ", ");
}

// `snapshot` is the table's, if the caller has it.
Description DescribeIndex(const Workspace& work, const Index& index, std::shared_ptr<const Snapshot> snapshot) {
  Description description{index.name(), index.folder()};
  try {
    description.state = index.Head(work.io);
    const Definition& definition = description.state->definition;
    NameColumns(definition, nullptr, description);
    if (!snapshot) snapshot = OpenTableOf(work.io, definition);
    description.freshness = FreshnessOf(work, index, *description.state, *snapshot);
    NameColumns(definition, &snapshot->schema(), description);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kInterrupted) throw;
    description.trouble = error.what();
  }
  return description;
}

bool HoldsDeletedRows(const Io& io, const Snapshot& snapshot, const std::vector<HeldRun>& held) {
  const LiveFiles live(io, snapshot);
  // The fewest rows that a run omits, by file.
  std::map<const DataFile*, uint64_t> omitted;
  for (const HeldRun& one : held) {
    if (!one.run) continue;
    ForEachFile(io, *one.run, [&](uint32_t number, const DataFile& listed) {
      const uint64_t rows = OmittedRows(one.run->OmissionOf(number).get());
      uint64_t& fewest = omitted.try_emplace(live.Find(listed), rows).first->second;
      fewest = std::min(fewest, rows);
    });
  }
  return omitted.contains(nullptr) || (snapshot.Deletes(io).any && std::ranges::any_of(omitted, [&](const auto& file) {
                                         io.host.CheckInterrupt();
                                         return OmittedRows(DeletedRows(io, snapshot, *file.first).get()) > file.second;
                                       }));
}

}  // namespace

double Freshness::coverage() const {
  return 1 - Share(uncovered, covered);
}

double Freshness::pending_share() const {
  return Share(pending, covered);
}

std::vector<Description> ListIndexes(const Workspace& work, const std::string& source) {
  std::shared_ptr<const Snapshot> snapshot;
  std::optional<Error> unreachable;
  try {
    if (!source.empty()) snapshot = OpenTable(work.io, {source});
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNotFound) throw;
    unreachable = error;
  }
  // Each index of plain files has its own glob and options.
  const bool is_plain = snapshot && FileFormatNamed(snapshot->info().format);
  std::vector<Description> descriptions;
  const auto home = OpenHome(work);
  for (const auto& [key, registration] : home->indexes()) {
    work.io.host.CheckInterrupt();
    if (snapshot && registration.table_id != snapshot->info().table_id) continue;
    Description description = DescribeIndex(work, work.home.IndexOf(registration), is_plain ? nullptr : snapshot);
    const auto& state = description.state;
    // The indexes of a table that is gone are still found by the path that it had.
    const bool was_there =
        state && (state->definition.source == source || state->definition.source == AbsolutePath(source));
    if (unreachable && !was_there) continue;
    if (!state || state->status != Status::kGone) descriptions.push_back(std::move(description));
  }
  if (unreachable && descriptions.empty()) Fail(unreachable->kind(), unreachable->what());
  return descriptions;
}

Description Describe(const Workspace& work, const std::string& name) {
  Description description = DescribeIndex(work, FindIndex(work, name), nullptr);
  if (description.state) RequirePresent(*description.state);
  return description;
}

std::vector<VersionRecord> History(const Workspace& work, const std::string& name) {
  const auto [index, head] = OpenIndex(work, name);
  std::vector<VersionRecord> history;
  for (const auto& entry : index.EntriesIfIntact(work.io, 0, head.number + 1)) {
    if (!entry) continue;
    if (history.empty() || history.back().version != entry->version) {
      history.push_back({.version = entry->version, .operation = entry->operation, .time_ms = entry->time_ms});
    }
    VersionRecord& record = history.back();
    record.snapshot = entry->snapshot_id;
    record.runs = entry->runs.size();
    record.bytes = entry->Bytes();
    record.retained = entry->number >= head.retained_from;
  }
  return history;
}

std::vector<std::string> ProblemsOf(const Workspace& work, const Description& index, const Limits& limits) {
  std::vector<std::string> problems;
  const Index opened(index.name, index.location);
  if (index.state) problems = CheckFiles(work.io, opened, *index.state, &work.engine).problems;
  if (index.state && !opened.EntryIfIntact(work.io, index.state->number)) {
    problems.push_back(Concat(Quote(opened.log().PathOf(index.state->number)), " is damaged."));
  }
  if (!index.trouble.empty() && std::ranges::find(problems, index.trouble) == problems.end()) {
    problems.push_back(index.trouble);
  }
  if (!index.freshness) return problems;
  const Freshness& freshness = *index.freshness;
  if (!freshness.withheld.empty()) problems.push_back(freshness.withheld);
  if (limits.max_uncovered && freshness.pending_share() > *limits.max_uncovered) {
    problems.push_back(Concat(Percent(freshness.pending_share()), " of the table waits for a refresh; the limit is ",
                              Percent(*limits.max_uncovered), "."));
  }
  if (limits.max_lag_seconds && freshness.lag_seconds > *limits.max_lag_seconds) {
    problems.push_back(Concat("It is ", std::llround(freshness.lag_seconds), " s behind the table; the limit is ",
                              std::llround(*limits.max_lag_seconds), " s."));
  }
  return problems;
}

std::vector<std::string> DueOperations(const Workspace& work, const Description& index) {
  std::vector<std::string> due;
  if (!index.state) return due;
  const IndexState& state = *index.state;
  if (state.status == Status::kActive && index.freshness &&
      (index.freshness->pending.files > 0 || index.freshness->lacks_maps)) {
    due.emplace_back("refresh");
  }
  try {
    const Index opened(index.name, index.location);
    const std::vector<HeldRun> held = HeldRuns(work.io, opened, state);
    const TableFate table = TableFate::Of(work.io, state.definition);
    const bool has_vanished = !FindVanished(work.io, opened, state, held, table).files.empty();
    if (has_vanished) due.emplace_back("vacuum");
    const bool is_gone = !table.snapshot && table.kind != TableFate::Kind::kUnreadable && !held.empty();
    if (has_vanished || is_gone || (table.snapshot && HoldsDeletedRows(work.io, *table.snapshot, held))) {
      due.emplace_back("purge");
    }
  } catch (const Error& error) {
    // What keeps the index or its table from being read is among its problems.
    if (error.kind() == ErrorKind::kInterrupted) throw;
  }
  return due;
}

void CheckShare(double max_uncovered) {
  if (std::isnan(max_uncovered) || max_uncovered < 0 || max_uncovered > 1) {
    Fail(ErrorKind::kUsage, "max_uncovered is a share of the table, from 0 to 1. For 5%, give 0.05.");
  }
}

}  // namespace lakedex
