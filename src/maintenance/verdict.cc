#include "maintenance/verdict.h"

#include <algorithm>

#include "maintenance/lookup.h"
#include "storage/path.h"
#include "table/iceberg/iceberg_snapshot.h"
#include "table/iceberg/numbered_files.h"
#include "table/open.h"

namespace lakedex {
namespace {

// Whether `other` is a later state of the table than `known`, by the table's own log and by no clock.
bool Follows(const SnapshotInfo& other, const SnapshotInfo& known) {
  if (other.format != "iceberg") return other.id > known.id;
  // A catalog knows which state is current, and a folder only allows a guess.
  const bool is_from_catalog = MayNameCatalogTable(other.root);
  if (is_from_catalog != MayNameCatalogTable(known.root)) return is_from_catalog;
  const auto has_passed = [](const SnapshotInfo& later, const SnapshotInfo& earlier) {
    const auto& log = later.times_and_ids;
    return !earlier.times_and_ids.empty() && !log.empty() &&
           std::find(log.begin(), log.end() - 1, earlier.times_and_ids.back()) != log.end() - 1;
  };
  if (has_passed(known, other)) return false;
  return has_passed(other, known) ||
         iceberg::MetadataNumber(NameOf(other.metadata_path)) > iceberg::MetadataNumber(NameOf(known.metadata_path));
}

// A source only says which table is meant. An old metadata file, or a stale copy, must not decide what is erased.
std::shared_ptr<const Snapshot> NewestState(const Workspace& work, const std::string& source,
                                            std::shared_ptr<const Snapshot> newest) {
  const std::string table_id = newest->info().table_id;
  std::set<std::string> seen = {source};
  const auto consider = [&](const auto& open) {
    try {
      auto other = open();
      if (other && other->info().table_id == table_id && Follows(other->info(), newest->info())) {
        newest = std::move(other);
      }
    } catch (const iceberg::AmbiguousFolder& doubt) {
      // The source has said which of the newest files counts, if it is one of them.
      const SnapshotInfo& known = newest->info();
      const bool is_newest =
          doubt.tied_number && iceberg::MetadataNumber(NameOf(known.metadata_path)) >= doubt.tied_number;
      if (!is_newest && !MayNameCatalogTable(known.root)) throw;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kNotFound && error.kind() != ErrorKind::kIndexDamaged) throw;
    }
  };
  if (const std::string root = newest->info().root; seen.insert(root).second) {
    consider([&] { return OpenTable(work.io, {.path = root, .table_id = table_id}); });
  }
  const auto home = OpenHome(work);
  for (const Registration* index : home->OfTable(table_id)) {
    consider([&] {
      const Definition definition = Salvage(work.io, work.home.IndexOf(*index)).definition;
      return seen.insert(definition.source).second ? OpenTableOf(work.io, definition) : nullptr;
    });
  }
  return newest;
}

// The files of a dropped table look like those of a live one, and its index must not pass for clean.
void RequireOneState(const Io& io, const std::string& source) {
  try {
    OpenTable(io, {source, "iceberg"});
  } catch (const iceberg::AmbiguousFolder& doubt) {
    Fail(ErrorKind::kUsage, doubt.what(), " Make the current one the source of ",
         io.host.Spell({Remedy::Step::kPurgeTable}), ".");
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kInterrupted) throw;  // any other is met again when the table is opened
  }
}

}  // namespace

Verdict::Verdict(const Workspace& work, Definition definition, bool dry_run)
    : work_(work), definition_(std::move(definition)), dry_run_(dry_run) {}

Verdict::Verdict(const Workspace& work, const Snapshot& table, const std::string& source, bool dry_run)
    : Verdict(work, {.table_id = table.info().table_id, .source = source, .format = table.info().format}, dry_run) {}

Verdict Verdict::OfReplaced(const Workspace& work, Definition definition, bool dry_run) {
  Verdict verdict(work, std::move(definition), dry_run);
  verdict.is_replaced_ = true;
  return verdict;
}

TableFate Verdict::Open() const {
  if (is_replaced_) return {TableFate::Kind::kReplaced};
  if (definition_.format == "iceberg") RequireOneState(work_.io, definition_.source);
  TableFate table = TableFate::Of(work_.io, definition_);
  if (table.snapshot && !IsOfPlainFiles(definition_)) {
    table.snapshot = NewestState(work_, definition_.source, table.snapshot);
  }
  return table;
}

void Verdict::Renew() {
  constexpr int kAttempts = 20;
  if (live_ && table_.snapshot) {
    const auto now = Open().snapshot;
    if (now && now->info().cache_key == table_.snapshot->info().cache_key) return;
  }
  live_.reset();
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    erasure_ = Erasure::LoadIntact(work_.io, work_.home, definition_.table_id);
    table_ = Open();
    if (!table_.snapshot) return;
    erasure_.Update(work_.io, *table_.snapshot);
    // Plain files have no deletes.
    if (!dry_run_ && !IsOfPlainFiles(definition_) && !erasure_.Save(work_.io)) continue;
    live_.emplace(work_.io, *table_.snapshot);
    return;
  }
  Fail(ErrorKind::kConflict, "Other purges of ", Quote(definition_.source), " kept getting in the way. Try again.");
}

void Verdict::RequireFound() const {
  if (table_.kind != TableFate::Kind::kMissing) return;
  Fail(ErrorKind::kNotFound, table_.error->what(), " To erase all that was indexed there, use ",
       work_.io.host.Spell({Remedy::Step::kPurgeTable}), ".");
}

bool Verdict::Exists(const DataFile& listed) const {
  return table_.kind == TableFate::Kind::kUnreadable && PlainFileExists(work_.io.store, definition_, listed);
}

bool Verdict::Keeps(RunFile& listed) const {
  if (!live_) return Exists(listed.file);
  const DataFile* file = live_->Find(listed.file);
  if (file == nullptr) return false;
  // After a rollback the entries lack rows of the file, and make way for those of a refresh.
  if (listed.omission && !listed.omission->HoldsUnder(snapshot()->DeletesOf(work_.io, *file), file->sequence)) {
    return false;
  }
  if (auto omission = erasure_.OmissionOf(*file)) listed.omission = std::move(omission);
  return true;
}

DeletedCount Verdict::Count(const std::vector<HeldRun>& held) const {
  if (live_) return CountDeleted(work_.io, work_.engine, held, *snapshot(), *live_, erasure_);
  return CountDeleted(work_.io, held, [&](const DataFile& listed) { return !Exists(listed); });
}

std::string Verdict::note() const {
  if (live_ || table_.kind == TableFate::Kind::kUnreadable) return "";
  return Concat("Its table is no longer at ", Quote(definition_.source), ", so no entry stays.");
}

}  // namespace lakedex
