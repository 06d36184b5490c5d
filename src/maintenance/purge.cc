#include <algorithm>

#include "maintenance/deleted_count.h"
#include "maintenance/integrity.h"
#include "maintenance/lookup.h"
#include "maintenance/removal.h"
#include "maintenance/rewrite.h"
#include "maintenance/verdict.h"
#include "storage/path.h"

namespace lakedex {
namespace {

// Another writer that commits first makes a purge start over, since its run may hold erased rows.
constexpr int kAttempts = 20;

struct Report {
  bool dry_run = false;
  DeletedCount deleted;
  Freed freed;
  bool rewrites = false;
  std::vector<std::string> notes;

  bool removes_any() const { return rewrites || freed.files > 0; }

  std::string Text() const {
    std::string text = "Nothing to erase: it holds no row that the table has deleted.";
    if (removes_any()) {
      text = Concat(dry_run ? "Would erase " : "Erased ", deleted.is_exact ? "" : "about ", Count(deleted.rows, "row"),
                    " that the table has deleted, and ", dry_run ? "remove " : "removed ",
                    Count(freed.files, "older file"), " (", HumanBytes(freed.bytes), ").");
    }
    for (const std::string& note : notes) text += " " + note;
    return text;
  }
};

void WarnOfObjectVersions(const Workspace& work, const std::string& written, Report& report) {
  const auto entry = work.io.store.Stat(written);
  if (!entry || !entry->keeps_versions) return;
  const std::string warning =
      Concat("The bucket keeps old object versions, which still hold the erased values. Delete or expire the ",
             "noncurrent versions under ", Quote(work.home.indexes_folder()), ".");
  work.io.host.Warn(warning, warning);
  report.notes.push_back(warning);
}

// Returns nothing if another writer has changed the runs since `base`.
std::optional<Outcome> TryPurge(const Workspace& work, const Index& index, const IndexState& base,
                                const Verdict& verdict, Report report) {
  IndexState intact = base;
  // What cannot be read cannot be shown to be clean.
  const Damage damage = CheckFiles(work.io, index, base, &work.engine);
  damage.RemoveFrom(intact);
  const Snapshot* snapshot = verdict.snapshot();
  const Rewrite rewrite(work, index, intact, snapshot, [&](RunFile& listed) { return verdict.Keeps(listed); });
  report.deleted = verdict.Count(HeldRuns(work.io, index, base));
  report.rewrites = rewrite.differs() || !damage.problems.empty();
  if (rewrite.differs() && report.deleted.rows == 0) {
    report.notes.emplace_back(
        "The entries of data files that have left the table go too, with any column that it has dropped since.");
  }
  if (!damage.problems.empty()) report.notes.emplace_back("Damaged runs go whole: refresh the index afterwards.");
  if (!verdict.note().empty() && report.rewrites) report.notes.push_back(verdict.note());

  // The dropped table's files may still be there, and a refresh would index them again.
  const bool deletes = verdict.is_replaced() && base.status == Status::kActive;
  if (deletes)
    report.notes.emplace_back("The index is taken out of use, as by a delete, so that nothing refreshes it.");
  Transaction transaction(work.io, index, base);
  const std::vector<RunRef> runs = report.dry_run ? rewrite.Untouched() : rewrite.Write(transaction);
  std::set<std::string, std::less<>> writers;
  std::vector<StoredFile> files;
  // The writers that had files before the commit are revoked by it, so none of their other files will be committed.
  const auto list_others = [&](const IndexState& state) {
    const auto kept = state.Stems();
    files = work.io.store.ListFiles(index.folder(), {[&](std::string_view name) {
                                      return IsEntryFile(name) && !kept.contains(StemOf(name)) &&
                                             writers.contains(TokenOf(name));
                                    }});
  };
  bool is_overtaken = false;
  transaction.Commit("purge", [&](IndexState& next) {
    is_overtaken = next.Stems() != base.Stems();
    if (is_overtaken) return false;
    next.revoked = {std::string(IndexState::kAllWriters)};
    next.retained_from = next.number;
    if (deletes && next.status == Status::kActive) next.status = Status::kDeleted;
    if (report.rewrites) {
      next.runs = runs;
      next.cover = snapshot == nullptr ? std::nullopt : intact.cover;
    }
    if (report.rewrites && snapshot != nullptr) {
      next.snapshot_id = snapshot->info().id;
      next.snapshot_time_ms = snapshot->info().timestamp_ms;
      if (report.dry_run) next.cover.reset();
      if (!report.dry_run) WriteCover(work.io, transaction, *snapshot, next);
    }
    for (const std::string& name : work.io.store.List(index.folder())) writers.emplace(TokenOf(name));
    list_others(next);
    // A version of its own puts it in the history.
    if (report.removes_any() || !files.empty()) ++next.version;
    return !report.dry_run;
  });
  if (is_overtaken) return std::nullopt;
  if (!report.dry_run) {
    list_others(transaction.state());
    RemoveFilesOf(work.io, index, files);
  }
  report.freed.Add(files);
  WarnOfObjectVersions(work, index.log().PathOf(transaction.state().number), report);
  return Outcome{index.name(),
                 transaction.state().version,
                 report.removes_any() && !report.dry_run,
                 rewrite.replaced_leaves(),
                 transaction.committed_bytes(),
                 "purge",
                 report.Text(),
                 report.deleted.rows};
}

Outcome PurgeIndex(const Workspace& work, const Index& index, Verdict& verdict, const Report& report) {
  return AdvisingRepair(work, index, [&] {
    for (int attempt = 1; attempt <= kAttempts; ++attempt) {
      try {
        const IndexState base = Salvage(work.io, index);
        // After the index was read, so that the table's state is as new as every run.
        verdict.Renew();
        if (auto outcome = TryPurge(work, index, base, verdict, report)) return *outcome;
      } catch (const Error& error) {
        // Files vanish, or the commit is revoked, when another purge or a vacuum runs.
        const bool is_race = error.kind() == ErrorKind::kConflict || error.kind() == ErrorKind::kIndexDamaged;
        if (!is_race || attempt == kAttempts) throw;
      }
    }
    Fail(ErrorKind::kConflict, "Other processes kept changing ", Quote(index.name()), ". Pause them, and purge again.");
  });
}

// Purges the indexes of a place one by one, whatever happens to the others.
class PlacePurge {
 public:
  PlacePurge(const Workspace& work, const std::string& source, bool dry_run)
      : work_(work), source_(source), place_(work, source), dry_run_(dry_run) {}

  std::vector<Outcome> Run() {
    std::set<std::string> prefixes;
    if (const auto& table = place_.table()) {
      prefixes.insert(Home::IdPrefix(table->info().table_id));
      if (!FileFormatNamed(table->info().format)) present_.emplace(work_, *table, source_, dry_run_).Renew();
    }
    // With the deleted rows recorded and the earlier builds revoked, no new index can take them in.
    const auto is_here = [&](const Index& orphan, int64_t /*changed_ms*/) { return place_.MayOwn(orphan); };
    Report report{.dry_run = dry_run_, .freed = RemoveOrphans(work_, is_here, dry_run_, prefixes)};
    std::vector<Outcome> outcomes;
    std::vector<std::string> failures;
    ErrorKind kind = ErrorKind::kStorage;
    for (const Registration& registration : place_.Indexes()) {
      try {
        outcomes.push_back(PurgeOne(registration, report));
        report.freed = {};
      } catch (const Error& error) {
        if (error.kind() == ErrorKind::kInterrupted) throw;
        failures.push_back(Concat(Quote(registration.name), " is not purged: ", error.what()));
        kind = error.kind();
      }
    }
    if (!failures.empty()) Fail(kind, Join(failures, " "), outcomes.empty() || dry_run_ ? "" : " The others are.");
    if (outcomes.empty() && report.freed.files > 0) return {OfLeftovers(report.freed)};
    if (!outcomes.empty()) return outcomes;
    place_.RequireTable();
    Fail(ErrorKind::kNotFound, "No index in ", Quote(work_.home.path()), " is on ", Quote(source_), ". ",
         work_.io.host.Spell({Remedy::Step::kList}), " shows their tables.");
  }

 private:
  Outcome PurgeOne(const Registration& registration, Report report) {
    const Index index = work_.home.IndexOf(registration);
    if (present_ && registration.table_id == place_.table()->info().table_id) {
      return PurgeIndex(work_, index, *present_, report);
    }
    const Definition definition = Salvage(work_.io, index).definition;
    if (present_ && IsOfPlainFiles(definition)) {
      report.notes.emplace_back("It is an index of bare files, so it holds their rows for as long as they exist.");
    }
    // A dropped table's files may stay beside those of the new one. Only a catalog can say that it lives on.
    const bool is_replaced = present_ && !IsOfPlainFiles(definition) && !MayNameCatalogTable(definition.source);
    Verdict verdict =
        is_replaced ? Verdict::OfReplaced(work_, definition, dry_run_) : Verdict(work_, definition, dry_run_);
    return PurgeIndex(work_, index, verdict, report);
  }

  Outcome OfLeftovers(const Freed& freed) const {
    return {.name = "leftovers",
            .changed = !dry_run_,
            .operation = "purge",
            .message = Concat(dry_run_ ? "Would remove " : "Removed ", Count(freed.files, "file"), " (",
                              HumanBytes(freed.bytes), ") that killed builds or replaced indexes left.")};
  }

  const Workspace& work_;
  const std::string& source_;
  Place place_;
  bool dry_run_;
  // Shared by the indexes of the table that is there now. Each index of plain files has its own glob and options.
  std::optional<Verdict> present_;
};

}  // namespace

Outcome Purge(const Workspace& work, const std::string& name, bool dry_run) {
  // Before, since a remote table's state may be a second old; and afterwards, since the cache has erased values.
  if (!dry_run) work.io.cache.Clear();
  const Index index = FindIndex(work, name);
  const IndexState state = AdvisingRepair(work, index, [&] { return Salvage(work.io, index); });
  RequirePresent(state);
  const Definition& definition = state.definition;
  Verdict verdict(work, definition, dry_run);
  verdict.Renew();
  // Only a purge that names the place takes a table that cannot be found for one that is gone.
  verdict.RequireFound();
  const std::string prefix = Home::IdPrefix(definition.table_id);
  const auto is_of_table = [&](const Index& orphan, int64_t /*changed_ms*/) {
    return NameOf(orphan.folder()).starts_with(prefix);
  };
  const Report report{.dry_run = dry_run, .freed = RemoveOrphans(work, is_of_table, dry_run, {prefix})};
  Outcome outcome = PurgeIndex(work, index, verdict, report);
  if (!dry_run) work.io.cache.Clear();
  const std::string remedy = work.io.host.Spell({Remedy::Step::kPurgeTable}) + " purges them all.";
  try {
    if (const size_t all = Place(work, definition.source).Indexes().size(); all > 1) {
      outcome.message += Concat(" The table has ", all, " indexes: ", remedy);
    }
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kInterrupted) throw;
    outcome.message += " The table may have other indexes: " + remedy;
  }
  return outcome;
}

std::vector<Outcome> PurgeTable(const Workspace& work, const std::string& source, bool dry_run) {
  if (!dry_run) work.io.cache.Clear();
  std::vector<Outcome> outcomes = PlacePurge(work, source, dry_run).Run();
  if (!dry_run) work.io.cache.Clear();
  return outcomes;
}

}  // namespace lakedex
