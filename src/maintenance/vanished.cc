#include "maintenance/vanished.h"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "common/parallel.h"
#include "maintenance/lookup.h"
#include "maintenance/removal.h"
#include "maintenance/rewrite.h"
#include "storage/local_store.h"
#include "storage/path.h"

namespace lakedex {
namespace {

using Departed = std::unordered_map<uint64_t, DataFile>;

// The listed files that the current version does not own. The cover spares reading the table's file lists.
Departed DepartedFiles(const Io& io, const Index& index, const IndexState& head, const std::vector<HeldRun>& held,
                       const Snapshot* snapshot) {
  const auto coverage =
      snapshot == nullptr ? std::make_shared<const Coverage>() : Coverage::Of(io, *snapshot, index, head, Need::kKeys);
  const auto is_owned = [&](const DataFile& file) {
    return std::ranges::any_of(coverage->runs, [&](const RunCoverage& run) {
      const auto number = run.owned > 0 ? run.run->FindFile(io, file) : std::nullopt;
      return number && run.Owns(*number);
    });
  };
  Departed departed;
  for (const HeldRun& one : held) {
    const bool is_current = one.entry->number == head.number && snapshot != nullptr;
    if (!one.run || (is_current && coverage->runs[one.place].owned == one.run->header().file_count)) continue;
    ForEachFile(io, *one.run, [&](uint32_t number, DataFile file) {
      if ((is_current && coverage->runs[one.place].Owns(number)) || is_owned(file)) return;
      const uint64_t key = FileKey(file);
      departed.emplace(key, std::move(file));
    });
  }
  if (snapshot == nullptr || departed.empty()) return departed;
  // Those that only another engine's runs cover, for example, are still in the table.
  for (const UncoveredFiles& group : coverage->uncovered_files) {
    const auto list = snapshot->Files(io, group.group, UsualBounds(head.definition));
    for (const UncoveredFiles::File& file : group.files) departed.erase(FileKey(list->files.at(file.position)));
  }
  return departed;
}

std::string PathOf(DataFile file, const Definition& definition, const Snapshot* snapshot) {
  if (snapshot != nullptr && definition.format != "hudi") {
    snapshot->Locate(file);
    return file.path;
  }
  if (!file.name.starts_with("./")) return file.name;
  // A block of a Hudi log exists for as long as the log does.
  const bool is_block = definition.format == "hudi" && NameOf(file.name).starts_with('.');
  return definition.source + file.name.substr(1, is_block ? file.name.rfind('#') - 1 : std::string::npos);
}

// Drops the files that a listing shows, where that takes fewer requests than asking for each.
void DropListed(Store& store, Departed& departed, uint64_t table_files) {
  constexpr uint64_t kFewFiles = 32;
  constexpr uint64_t kNamesPerRequest = 1000;
  std::map<std::string, std::vector<uint64_t>> by_folder;
  for (const auto& [key, file] : departed) by_folder[std::string(ParentOf(file.path))].push_back(key);
  for (const auto& [folder, keys] : by_folder) {
    if (!IsRemote(folder) || keys.size() < std::max(kFewFiles, table_files / kNamesPerRequest)) continue;
    try {
      const std::vector<std::string> listed = store.List(folder);
      const std::unordered_set<std::string_view> names(listed.begin(), listed.end());
      for (const uint64_t key : keys) {
        if (names.contains(NameOf(departed.at(key).path))) departed.erase(key);
      }
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kInterrupted) throw;
      return;  // credentials may allow reading a file, and not listing its folder
    }
  }
}

void AskStore(const Io& io, const Departed& departed, const std::function<bool(const DataFile&)>& exists,
              size_t readers, Vanished& vanished) {
  // A store that is down takes long to refuse each.
  constexpr size_t kMostFailures = 16;
  std::vector<const Departed::value_type*> files;
  files.reserve(departed.size());
  for (const auto& file : departed) files.push_back(&file);
  std::mutex mutex;
  std::atomic<size_t> failures = 0;
  ParallelFor(readers, files.size(), [&](size_t i) {
    io.host.CheckInterrupt();
    try {
      if (failures >= kMostFailures || exists(files[i]->second)) return;
      const std::scoped_lock lock(mutex);
      vanished.files.insert(files[i]->first);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kInterrupted) throw;
      if (failures++ == 0) vanished.failure = error.what();
    }
  });
}

// A table that is missing as a whole may have moved, or be on a disk that is not mounted.
bool CanLookForFiles(Store& store, const Definition& definition, const TableFate& table) {
  if (table.snapshot) return true;
  if (!IsOfPlainFiles(definition))
    return table.kind == TableFate::Kind::kReplaced && !MayNameCatalogTable(definition.source);
  const std::string& source = definition.source;
  const size_t wildcard = source.find_first_of("*?[");
  const std::string base(wildcard == std::string::npos ? source
                                                       : ParentOf(std::string_view(source).substr(0, wildcard)));
  return IsRemote(base) || store.Stat(base);
}

std::string Doubt(const Io& io, const Index& index, const std::string& cause, bool warns) {
  std::string doubt = Concat("It could not be told whether all data files of ", Quote(index.name()),
                             " still exist, so their entries stay. ", cause);
  if (warns) io.host.Warn("vanished " + index.folder(), doubt);
  return doubt;
}

// The files that `head` retains and `next` does not.
std::vector<StoredFile> ReleasedFiles(const Io& io, const Index& index, const IndexState& head,
                                      const IndexState& next) {
  std::set<std::string, std::less<>> released;
  auto kept = next.Stems();
  for (const auto& entry : index.EntriesIfIntact(io, head.retained_from, next.number)) {
    if (entry) (entry->number < next.retained_from ? released : kept).merge(entry->Stems());
  }
  for (const std::string& stem : kept) released.erase(stem);
  return io.store.ListFiles(
      index.folder(), {[&](std::string_view name) { return IsEntryFile(name) && released.contains(StemOf(name)); }});
}

}  // namespace

Vanished FindVanished(const Io& io, const Index& index, const IndexState& head, const std::vector<HeldRun>& held,
                      const TableFate& table) {
  Vanished vanished;
  const Definition& definition = head.definition;
  if (!CanLookForFiles(io.store, definition, table)) return vanished;
  Departed departed = DepartedFiles(io, index, head, held, table.snapshot.get());
  if (departed.empty()) return vanished;
  if (IsOfPlainFiles(definition)) {
    const auto exists = [&](const DataFile& file) { return PlainFileExists(io.store, definition, file); };
    AskStore(io, departed, exists, ReadersFor(definition.source), vanished);
  } else {
    uint64_t table_files = 0;
    for (const HeldRun& one : held) table_files += one.run ? one.run->header().file_count : 0;
    for (auto& [key, file] : departed) file.path = PathOf(file, definition, table.snapshot.get());
    const size_t readers = ReadersFor(departed.begin()->second.path);
    DropListed(io.store, departed, table_files);
    AskStore(
        io, departed, [&](const DataFile& file) { return io.store.Stat(file.path).has_value(); }, readers, vanished);
  }
  for (const HeldRun& one : held) {
    if (!one.run || vanished.files.empty()) continue;
    ForEachFile(io, *one.run, [&](uint32_t /*number*/, const DataFile& file) {
      if (vanished.files.contains(FileKey(file))) vanished.stems.insert(one.ref().stem);
    });
  }
  return vanished;
}

Expiry EraseVanished(const Workspace& work, const Index& index, bool dry_run) {
  const Io& io = work.io;
  const auto head = index.Head(io);
  Expiry expiry{.version = head->version};
  const std::vector<HeldRun> held = HeldRuns(io, index, *head);
  if (held.empty()) return expiry;
  TableFate table;
  Vanished vanished;
  try {
    table = TableFate::Of(io, head->definition);
    vanished = FindVanished(io, index, *head, held, table);
    if (!vanished.failure.empty()) expiry.doubt = Doubt(io, index, vanished.failure, true);
    if (table.error && !CanLookForFiles(io.store, head->definition, table)) {
      expiry.doubt = Doubt(io, index, table.error->what(), false);
    }
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kInterrupted) throw;
    expiry.doubt = Doubt(io, index, error.what(), error.kind() != ErrorKind::kIndexDamaged);
  }
  if (vanished.stems.empty()) return expiry;

  expiry.data_files = vanished.files.size();
  int64_t first_clean = 0;
  for (const HeldRun& one : held) {
    if (vanished.stems.contains(one.ref().stem)) first_clean = std::max(first_clean, one.entry->number + 1);
  }
  const Rewrite rewrite(work, index, *head, nullptr,
                        [&](const RunFile& listed) { return !vanished.files.contains(FileKey(listed.file)); });
  const auto commit = [&](bool has_room) {
    Transaction transaction(io, index, *head);
    const auto runs = has_room ? rewrite.Write(transaction) : rewrite.Untouched();
    transaction.Commit("vacuum", [&](IndexState& next) {
      RequirePresent(next);
      if (!std::ranges::equal(next.runs, head->runs, {}, &RunRef::stem, &RunRef::stem)) {
        Fail(ErrorKind::kConflict, "Another process changed ", Quote(index.name()), " meanwhile. Try again.");
      }
      next.retained_from = rewrite.differs() ? next.number : std::max(next.retained_from, first_clean);
      if (rewrite.differs()) {
        ++next.version;
        next.runs = runs;
        if (has_room && table.snapshot) WriteCover(io, transaction, *table.snapshot, next);
      }
      expiry.removed = ReleasedFiles(io, index, *head, next);
      return !dry_run;
    });
    expiry.version = transaction.state().version;
  };
  try {
    commit(!dry_run);
  } catch (const NoSpace&) {
    // The runs go whole, and a refresh indexes their other files again.
    const auto remove = [&] { RemoveFilesOf(io, index, expiry.removed); };
    CommitMakingRoom([&] { commit(false); }, remove);
  }
  if (!dry_run) RemoveFilesOf(io, index, expiry.removed);
  return expiry;
}

}  // namespace lakedex
