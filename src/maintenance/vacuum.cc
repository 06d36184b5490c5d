#include <algorithm>
#include <cmath>
#include <utility>

#include "common/calendar.h"
#include "common/random.h"
#include "maintenance/lookup.h"
#include "maintenance/removal.h"
#include "maintenance/transaction.h"
#include "maintenance/vanished.h"
#include "storage/path.h"
#include "storage/recheck.h"

namespace lakedex {
namespace {

using Stems = std::set<std::string, std::less<>>;

constexpr size_t kManyIndexes = 64;

int64_t Cutoff(double grace_seconds) {
  constexpr double kForeverSeconds = 1e12;
  // No grace means none, whatever the clocks of the writers said.
  if (grace_seconds == 0) return INT64_MAX;
  return NowMillis() - std::llround(std::min(grace_seconds, kForeverSeconds) * 1000);
}

struct Retention {
  // The oldest entry that was current after the cutoff.
  int64_t first_kept = 0;
  Stems kept;
  // Named by older entries, so nobody is about to commit them.
  Stems expired;
};

Retention RetentionAt(const Io& io, const Index& index, const IndexState& head, int64_t cutoff_ms) {
  Retention retention{head.number, head.Stems()};
  int64_t replaced_ms = head.time_ms;
  const auto entries = index.EntriesIfIntact(io, head.retained_from, head.number);
  for (int64_t number = head.number - 1; number >= head.retained_from; --number) {
    const bool is_kept = replaced_ms > cutoff_ms && retention.first_kept == number + 1;
    if (is_kept) retention.first_kept = number;
    if (const auto& entry = entries[number - head.retained_from]) {
      (is_kept ? retention.kept : retention.expired).merge(entry->Stems());
      replaced_ms = entry->time_ms;
    }
  }
  return retention;
}

// Returns the files that may go once `next` is committed.
std::vector<StoredFile> PlanRemoval(const Io& io, const Index& index, const IndexState& head, int64_t cutoff_ms,
                                    IndexState& next) {
  const Retention retention = RetentionAt(io, index, head, cutoff_ms);
  const auto is_unkept = [&](std::string_view name) {
    return IsEntryFile(name) && !retention.kept.contains(StemOf(name));
  };
  std::vector<StoredFile> files = io.store.ListFiles(index.folder(), {is_unkept});
  const auto is_uncommitted = [&](const StoredFile& file) { return !retention.expired.contains(StemOf(file.name)); };
  Stems at_work;
  for (const StoredFile& file : files) {
    if (is_uncommitted(file) && file.info.modified_ms > cutoff_ms) at_work.emplace(TokenOf(file.name));
  }
  std::erase_if(files,
                [&](const StoredFile& file) { return is_uncommitted(file) && at_work.contains(TokenOf(file.name)); });
  Stems abandoned;
  for (const StoredFile& file : files) {
    if (is_uncommitted(file)) abandoned.emplace(TokenOf(file.name));
  }
  next.revoked.assign(abandoned.begin(), abandoned.end());
  next.retained_from = retention.first_kept;
  return files;
}

// A user's own files may be there too, if the home is a folder that was in use before.
bool IsDraft(std::string_view name) {
  constexpr std::string_view kDraftSuffix = ".tmp";
  constexpr size_t kSparkDigits = 12;
  if (!name.ends_with(kDraftSuffix)) return false;
  name.remove_suffix(kDraftSuffix.size());
  const std::string_view token = name.substr(name.rfind('.') + 1);
  return IsToken(token) || (IsToken(token, kSparkDigits) && token != name);
}

// What a kill left of a log entry's draft or of a test of the store. A live one lasts only as long as a write.
std::vector<StoredFile> DraftsIn(Store& store, const std::string& folder, int64_t cutoff_ms) {
  constexpr int64_t kDraftLifeMs = 60'000;
  cutoff_ms = std::min(cutoff_ms, NowMillis() - kDraftLifeMs);
  std::vector<StoredFile> drafts = store.ListFiles(folder, {IsDraft});
  std::erase_if(drafts, [&](const StoredFile& draft) { return draft.info.modified_ms > cutoff_ms; });
  return drafts;
}

std::vector<StoredFile> RemoveUnused(const Workspace& work, const Index& index, const IndexState& state,
                                     int64_t cutoff_ms, bool dry_run) {
  std::vector<StoredFile> files;
  Stems revoked;
  bool made_room = false;
  Transaction transaction(work.io, index, state);
  const auto commit = [&] {
    transaction.Commit("vacuum", [&](IndexState& next) {
      std::vector<StoredFile> planned = PlanRemoval(work.io, index, transaction.state(), cutoff_ms, next);
      // What was removed to make room is no longer listed, and its writers must still be revoked.
      if (!made_room) {
        files.clear();
        revoked.clear();
      }
      std::ranges::move(planned, std::back_inserter(files));
      revoked.insert(next.revoked.begin(), next.revoked.end());
      next.revoked.assign(revoked.begin(), revoked.end());
      return !files.empty() && !dry_run;
    });
  };
  CommitMakingRoom(commit, [&] {
    RemoveFilesOf(work.io, index, files);
    made_room = true;
  });
  for (const std::string& folder : {index.folder(), index.log().folder()}) {
    std::ranges::move(DraftsIn(work.io.store, folder, cutoff_ms), std::back_inserter(files));
  }
  if (!dry_run) RemoveFilesOf(work.io, index, files);
  return files;
}

Freed RemoveForGood(const Workspace& work, const Index& index, const IndexState& state, bool dry_run) {
  Freed freed;
  freed.Add(FilesOfIndex(work.io.store, index));
  if (dry_run) return freed;
  const auto remove_entries = [&] { RemoveEntries(work.io, index); };
  // The index's own log decides a race with restore.
  const auto mark = [&] {
    Transaction(work.io, index, state).Commit("vacuum", [&](IndexState& next) {
      if (next.status == Status::kActive) {
        Fail(ErrorKind::kConflict, "The index ", Quote(index.name()), " was restored meanwhile.");
      }
      return std::exchange(next.status, Status::kGone) != Status::kGone;
    });
  };
  const auto unregister = [&] {
    work.home.Commit(work.io, [&](const HomeState& home) -> std::optional<HomeChange> {
      const Registration* registration = home.Find(index.name());
      if (registration == nullptr || registration->id != NameOf(index.folder())) return std::nullopt;
      return HomeChange{.remove_name = index.name()};
    });
  };
  CommitMakingRoom(mark, remove_entries);
  CommitMakingRoom(unregister, remove_entries);
  RemoveIndex(work.io, index);
  return freed;
}

// By its writer's clock and by the store's, so that one that is behind does not cut the grace period short.
bool WasDeletedBefore(const Io& io, const Index& index, const IndexState& head, int64_t cutoff_ms) {
  for (int64_t number = head.number; number >= 0; --number) {
    const auto entry = index.EntryIfIntact(io, number);
    if (entry && entry->operation != "delete" && entry->status == Status::kDeleted) {
      // A purge may have deleted it too.
      const auto before = number > 0 ? index.EntryIfIntact(io, number - 1) : nullptr;
      if (before && before->status == Status::kDeleted) continue;
    }
    const auto file = io.store.Stat(index.log().PathOf(number));
    return std::max(entry ? entry->time_ms : 0, file ? file->modified_ms : 0) <= cutoff_ms;
  }
  return false;
}

Freed SweepHome(const Workspace& work, const IndexState& state, int64_t cutoff_ms, bool dry_run) {
  // A short grace says nothing about the builds of other tables.
  const std::string own_ids = Home::IdPrefix(state.definition.table_id);
  const int64_t others_cutoff_ms = std::min(cutoff_ms, Cutoff(kDefaultGraceSeconds));
  const auto is_abandoned = [&](const Index& orphan, int64_t changed_ms) {
    return changed_ms <= (NameOf(orphan.folder()).starts_with(own_ids) ? cutoff_ms : others_cutoff_ms);
  };
  Freed freed = RemoveOrphans(work, is_abandoned, dry_run);
  const std::vector<StoredFile> drafts = DraftsIn(work.io.store, work.home.log_folder(), cutoff_ms);
  if (!dry_run) RemoveFiles(work.io.store, drafts);
  freed.Add(drafts);
  return freed;
}

}  // namespace

Outcome Vacuum(const Workspace& work, const std::string& name, const VacuumOptions& options) {
  using Removal = VacuumOptions::Removal;
  const bool dry_run = options.dry_run;
  if (std::isnan(options.grace_seconds) || options.grace_seconds < 0) {
    Fail(ErrorKind::kUsage, "The grace period must be 0 or more seconds.");
  }
  const Index index = FindIndex(work, name);
  const auto state = AdvisingRepair(work, index, [&] { return index.Head(work.io); });
  const int64_t cutoff_ms = Cutoff(options.grace_seconds);
  const bool is_deleted = state->status == Status::kDeleted;
  const bool for_good =
      state->status == Status::kGone || (is_deleted && options.removal == Removal::kAtOnce) ||
      (is_deleted && options.removal == Removal::kAfterGrace && WasDeletedBefore(work.io, index, *state, cutoff_ms));
  // A watcher vacuums every index in turn, and must not list the whole home for each.
  const bool sweeps = options.removal != Removal::kNever || OpenHome(work)->indexes().size() < kManyIndexes ||
                      Recheck::IsDueAnywhere(work.io.cache, work.home.indexes_folder());
  Freed freed = sweeps ? SweepHome(work, *state, cutoff_ms, dry_run) : Freed();
  Expiry expiry{.version = state->version};
  AdvisingRepair(work, index, [&] {
    if (for_good) return freed.Add(RemoveForGood(work, index, *state, dry_run));
    // First what needs no room on the disk.
    std::vector<StoredFile> files = RemoveUnused(work, index, *state, cutoff_ms, dry_run);
    expiry = EraseVanished(work, index, dry_run);
    files.insert(files.end(), expiry.removed.begin(), expiry.removed.end());
    std::ranges::sort(files, {}, &StoredFile::path);
    files.erase(std::ranges::unique(files, {}, &StoredFile::path).begin(), files.end());
    freed.Add(files);
  });
  std::vector<std::string> sentences;
  if (expiry.data_files > 0) {
    sentences.push_back(Concat(dry_run ? "Would erase" : "Erased", " the entries of ",
                               Count(expiry.data_files, "data file"), " that the store no longer has."));
  }
  if (freed.files > 0) {
    sentences.push_back(Concat(dry_run ? "Would remove " : "Removed ", for_good ? "the index for good: " : "",
                               Count(freed.files, "file"), ", ", HumanBytes(freed.bytes), "."));
  }
  const bool changed = !sentences.empty() && !dry_run;
  if (sentences.empty()) sentences.emplace_back("Nothing to do: every file is in use, or within the grace period.");
  if (is_deleted && !for_good) sentences.emplace_back("It is deleted, and can still be restored.");
  if (!expiry.doubt.empty()) sentences.push_back(expiry.doubt);
  return {index.name(), expiry.version, changed, freed.files, freed.bytes, "vacuum", Join(sentences, " ")};
}

}  // namespace lakedex
