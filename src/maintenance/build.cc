#include "maintenance/build.h"

#include <algorithm>
#include <unordered_set>

#include "index/calendar.h"
#include "maintenance/erasure.h"
#include "maintenance/kind_upkeep.h"
#include "maintenance/lookup.h"
#include "table/folder_pruning.h"

namespace lakedex {
namespace {

// A run's file list and its share of the cover are held in memory whole.
constexpr size_t kMostFilesPerBatch = 1'000'000;

// The text is evaluated anew each time, so that "the last 90 days" moves on.
Predicate PartitionsOf(const Workspace& work, const Definition& definition, const Schema& schema) {
  if (definition.partitions.empty()) return {};
  std::vector<Field> columns;
  for (const ColumnRef& ref : definition.partition_columns) {
    if (const Field* column = schema.Find(ref.term.id)) columns.emplace_back(*column).name = ref.name;
  }
  return work.engine.ParseCondition(definition.partitions, columns).all;
}

// Of the host, if another might read other values from the run's files. Iceberg has only one calendar.
std::string CalendarOf(Host& host, const Definition& definition, const EntrySource& source, const RunWriter& written) {
  if (!source.runs.empty()) {
    // Entries are copied as they are, so they keep the calendar of the engine that read them.
    const auto has_calendar = [](const EntrySource::OldRun& old) { return !old.run->header().calendar.empty(); };
    const auto found = std::ranges::find_if(source.runs, has_calendar);
    return found == source.runs.end() ? "" : found->run->header().calendar;
  }
  // Spark reads all of ORC's timestamps in the time zone of its JVM.
  const bool is_zoned = definition.format == "orc" && HasTimestamps(source.layout);
  return is_zoned || (written.has_ancient() && definition.format != "iceberg") ? host.calendar() : "";
}

}  // namespace

std::vector<RunFile> PendingFiles(const Workspace& work, const Snapshot& snapshot, const Definition& definition,
                                  const Coverage& coverage) {
  std::vector<RunFile> pending;
  if (coverage.uncovered_files.empty()) return pending;
  const Erasure erasure = Erasure::Load(work.io, work.home, definition.table_id);
  const Predicate partitions = PartitionsOf(work, definition, snapshot.schema());
  const FileFilter filter(partitions, snapshot.schema());
  std::unordered_set<std::string> seen;
  for (const UncoveredFiles& group : coverage.uncovered_files) {
    const auto list = snapshot.Files(work.io, group.group, UsualBounds(definition));
    for (const auto& [position, is_new] : group.files) {
      DataFile file = list->files.at(position);
      file.bounds.clear();
      if (!is_new || !filter.MayMatch(file) || !FolderMayMatch(filter, file)) continue;
      if (!seen.insert(file.Identity()).second) continue;
      auto omission = erasure.OmissionOf(file);
      // After a rollback the snapshot may have the erased rows again, and a run without them would serve nothing.
      if (omission && (OmitsAllRows(omission.get(), file) ||
                       !omission->HoldsUnder(snapshot.DeletesOf(work.io, file), file.sequence))) {
        continue;
      }
      pending.push_back({std::move(file), std::move(omission)});
    }
  }
  return pending;
}

std::string WithheldNotice(const Workspace& work, const Snapshot& snapshot, const Definition& definition,
                           const Coverage& coverage) {
  if (coverage.uncovered_files.empty()) return "";
  const Erasure erasure = Erasure::Load(work.io, work.home, definition.table_id);
  uint64_t withheld = 0;
  for (const UncoveredFiles& group : coverage.uncovered_files) {
    const auto list = snapshot.Files(work.io, group.group, UsualBounds(definition));
    for (const UncoveredFiles::File& uncovered : group.files) {
      const DataFile& file = list->files.at(uncovered.position);
      const auto omission = erasure.OmissionOf(file);
      if (omission && !omission->HoldsUnder(snapshot.DeletesOf(work.io, file), file.sequence)) ++withheld;
    }
  }
  if (withheld == 0) return "";
  return Concat("The table has purged rows again, as after a rollback, which keeps ", Count(withheld, "data file"),
                " out of the index. Delete the rows again; or, to index them, purge again and then refresh.");
}

FileTotals TotalsOf(const std::vector<RunFile>& files) {
  FileTotals totals;
  for (const RunFile& one : files) totals.Add(one.file);
  return totals;
}

std::vector<RunFile> TakeBatch(const Workspace& work, std::vector<RunFile>::iterator& next,
                               std::vector<RunFile>::iterator end) {
  std::vector<RunFile> batch;
  for (uint64_t rows = 0; next != end && rows < work.batch_rows && batch.size() < kMostFilesPerBatch; ++next) {
    rows += next->file.rows;
    batch.push_back(std::move(*next));
  }
  return batch;
}

RunRef WriteRun(const Workspace& work, Transaction& transaction, const EntrySource& source) {
  const std::string stem = transaction.NewStem();
  RunWriter writer(stem, source.layout, std::bind_front(&Transaction::Write, &transaction),
                   {transaction.index().PathOf(stem), std::bind_front(&Transaction::Adopt, &transaction)});
  bool by_mapped_names = source.layout.kind()->upkeep().Write(work, source, writer);
  for (const auto& old : source.runs) by_mapped_names = by_mapped_names || old.run->header().by_mapped_names;
  RunRef ref = writer.Finish(source.files, by_mapped_names,
                             CalendarOf(work.io.host, transaction.state().definition, source, writer));
  ref.is_checked = std::ranges::all_of(source.runs, [](const auto& old) { return old.run->ref().is_checked; });
  if (!source.runs.empty() && source.layout.kind()->points_to_rows()) CopyMaps(work.io, transaction, source, ref);
  return ref;
}

void AddOwnedFiles(const Io& io, const RunCoverage& coverage, EntrySource& source) {
  EntrySource::OldRun old{coverage.run, std::vector<int64_t>(coverage.files.size(), EntrySource::kDropped)};
  for (uint32_t number = 0; number < coverage.files.size(); ++number) {
    if (!coverage.Owns(number)) continue;
    RunFile owned{coverage.run->File(io, number), coverage.run->OmissionOf(number)};
    if (OmitsAllRows(owned.omission.get(), owned.file)) continue;
    old.numbers[number] = std::ssize(source.files);
    source.files.push_back(std::move(owned));
  }
  source.runs.push_back(std::move(old));
}

Coverage WriteCover(const Io& io, Transaction& transaction, const Snapshot& snapshot, IndexState& next) {
  Cover cover;
  Coverage coverage;
  if (!next.runs.empty())
    coverage = Coverage::Compute(io, snapshot, transaction.index(), next, Need::kAllColumns, &cover);
  for (const size_t run : coverage.RunsToMarkChecked(next)) next.runs[run].is_checked = true;
  next.cover.reset();
  if (cover.groups.empty()) return coverage;
  std::string bytes;
  const CoverRef ref{transaction.NewStem(), Section::Append(bytes, cover.Encode())};
  transaction.Write(Cover::FileName(ref.stem), bytes);
  next.cover = ref;
  return coverage;
}

Build::Build(const Workspace& work, Transaction& transaction, std::shared_ptr<const Snapshot> snapshot,
             std::string operation)
    : work_(work),
      transaction_(transaction),
      snapshot_(std::move(snapshot)),
      operation_(std::move(operation)),
      mapper_(work, transaction, UsualMapping(transaction.state().definition)) {}

Outcome Build::Run(std::vector<RunFile> files, const std::function<bool()>& after_commit) {
  const Definition& definition = transaction_.state().definition;
  EntrySource source{definition.LayoutIn(snapshot_->schema()), MissingColumnPolicyOf(snapshot_->schema())};
  work_.engine.ExpectRows(TotalsOf(files).rows);
  // Only entries count rows.
  const bool is_guess = !definition.kind->stores_entries() &&
                        std::ranges::any_of(files, [](const RunFile& one) { return !one.file.rows_are_exact; });
  FileTotals indexed;
  auto next = files.begin();
  for (bool is_last = false; !is_last;) {
    source.files = TakeBatch(work_, next, files.end());
    is_last = next == files.end();
    const auto run = source.files.empty() ? std::nullopt : std::optional(WriteRun(work_, transaction_, source));
    if (!Commit(run, source.files, is_last)) continue;
    committed_ = true;
    indexed.Add(FileTotals{source.files.size(), run ? run->rows : 0});
    if (after_commit && !after_commit()) break;
  }
  const std::string rows = is_guess ? "" : Count(indexed.rows, "row") + " of ";
  const std::string message = committed_ ? Concat("Indexed ", rows, Count(indexed.files, "data file"), ".")
                                         : "Another process has done the same meanwhile.";
  return {transaction_.index().name(),
          transaction_.state().version,
          committed_,
          indexed.files,
          transaction_.committed_bytes(),
          operation_,
          message};
}

bool Build::Commit(const std::optional<RunRef>& run, const std::vector<RunFile>& files, bool is_last) {
  const int64_t expected = transaction_.state().number + 1;
  return transaction_.Commit(operation_, [&](IndexState& next) {
    RequirePresent(next);
    if (amend_) amend_(next);
    auto snapshot = snapshot_;
    if (next.number != expected) {
      if (replaced_.empty() && IsDone(next, files)) return false;
      // The other writer may have seen a newer snapshot, whose groups the cover should keep.
      if (next.snapshot_id != snapshot->info().id) snapshot = OpenTableOf(work_.io, next.definition);
    }
    if (is_last) std::erase_if(next.runs, [&](const RunRef& old) { return replaced_.contains(old.stem); });
    if (run) next.runs.push_back(*run);
    if (next.cover && replaced_.contains(next.cover->stem)) next.cover.reset();
    if (!committed_ && next.number > 0) ++next.version;
    next.definition.NoteFolderOf(*snapshot);
    next.snapshot_id = snapshot->info().id;
    next.snapshot_time_ms = snapshot->info().timestamp_ms;
    const Coverage coverage = WriteCover(work_.io, transaction_, *snapshot, next);
    if (!spares_data_files_) mapper_.Complete(*snapshot, coverage, next);
    return true;
  });
}

bool Build::IsDone(const IndexState& state, const std::vector<RunFile>& files) const {
  if (amend_ || state.snapshot_id != snapshot_->info().id) return false;
  const Coverage coverage = Coverage::Compute(work_.io, *snapshot_, transaction_.index(), state, Need::kAllColumns);
  return std::ranges::all_of(files, [&](const RunFile& one) {
    return std::ranges::any_of(
        coverage.runs, [&](const RunCoverage& run) { return run.usable && run.run->FindFile(work_.io, one.file); });
  });
}

}  // namespace lakedex
