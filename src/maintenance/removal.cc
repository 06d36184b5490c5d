#include "maintenance/removal.h"

#include <algorithm>

#include "common/parallel.h"
#include "common/random.h"
#include "index/pages/page_maps.h"
#include "storage/local_store.h"
#include "storage/path.h"

namespace lakedex {
namespace {

// A link's target counts as the index's own only if it has the link's name, whose token the index's log knows.
std::vector<StoredFile> LinkedFiles(const Io& io, const Index& index, const std::vector<StoredFile>& files) {
  std::vector<StoredFile> targets;
  for (const StoredFile& file : files) {
    if (auto target = LocalStore::LinkTarget(file.path)) targets.push_back({file.name, std::move(*target)});
  }
  if (targets.empty()) return targets;
  std::set<std::string, std::less<>> committed;
  for (const auto& entry : index.EntriesIfIntact(io, 0, index.log().Last(io.store, -1) + 1)) {
    if (entry) committed.merge(entry->Stems());
  }
  std::erase_if(targets, [&](const StoredFile& target) { return !committed.contains(StemOf(target.name)); });
  for (const StoredFile& target : targets) {
    if (NameOf(target.path) == target.name) continue;
    Fail(ErrorKind::kUsage, Quote(index.PathOf(target.name)), " is a link to ", Quote(target.path),
         ", which lakedex does not remove, since it has another name. Remove that file and the link, and try again.");
  }
  return targets;
}

}  // namespace

void Freed::Add(const std::vector<StoredFile>& removed) {
  for (const StoredFile& file : removed) Add(Freed{1, file.info.size});
}

void RemoveFiles(Store& store, const std::vector<StoredFile>& files) {
  if (files.empty()) return;
  ParallelFor(ReadersFor(files.front().path), files.size(), [&](size_t i) { store.Remove(files[i].path); });
}

void RemoveFilesOf(const Io& io, const Index& index, const std::vector<StoredFile>& files) {
  if (!IsRemote(index.folder())) RemoveFiles(io.store, LinkedFiles(io, index, files));
  RemoveFiles(io.store, files);
}

void RemoveEntries(const Io& io, const Index& index) {
  RemoveFilesOf(io, index, io.store.ListFiles(index.folder(), {IsEntryFile}));
}

void RemoveIndex(const Io& io, const Index& index) {
  // If the folder was moved to another disk and linked, removing the link would leave the rows there too.
  RemoveEntries(io, index);
  io.store.RemoveFolder(index.folder());
}

bool IsEntryFile(std::string_view name) {
  const auto is_leaf = [&](const KindType* type) { return name.ends_with(type->leaf_extension()); };
  return IsToken(TokenOf(name)) && (name.ends_with(".run") || name.ends_with(".cover") ||
                                    name.ends_with(PageMaps::kExtension) || std::ranges::any_of(KindTypes(), is_leaf));
}

std::vector<StoredFile> FilesOfIndex(Store& store, const Index& index) {
  std::vector<StoredFile> files = store.ListFiles(index.folder(), {});
  std::ranges::move(store.ListFiles(index.log().folder(), {}), std::back_inserter(files));
  return files;
}

std::vector<Index> Orphans(const Workspace& work) {
  std::set<std::string> ids;
  for (std::string& name : work.io.store.List(work.home.indexes_folder())) {
    if (Home::IsId(name)) ids.insert(std::move(name));
  }
  const auto home = work.home.Read(work.io);
  for (const auto& [name, registration] : home->indexes()) ids.erase(registration.id);
  std::vector<Index> orphans;
  orphans.reserve(ids.size());
  for (const std::string& id : ids) orphans.push_back(work.home.IndexOf({.name = id, .id = id}));
  return orphans;
}

Freed RemoveOrphans(const Workspace& work, const std::function<bool(const Index&, int64_t changed_ms)>& is_abandoned,
                    bool dry_run, const std::set<std::string>& also_revoke) {
  Store& store = work.io.store;
  std::map<std::string, Freed> orphans;
  for (const Index& index : Orphans(work)) {
    const std::vector<StoredFile> files = FilesOfIndex(store, index);
    int64_t changed_ms = store.Stat(index.folder()).value_or(FileInfo()).modified_ms;
    for (const StoredFile& file : files) changed_ms = std::max(changed_ms, file.info.modified_ms);
    if (is_abandoned(index, changed_ms)) orphans[index.name()].Add(files);
  }
  const auto revoke = [&] {
    work.home.Commit(work.io, [&](const HomeState& home) -> std::optional<HomeChange> {
      for (const auto& [name, registration] : home.indexes()) orphans.erase(registration.id);
      HomeChange change{.revoked = {also_revoke.begin(), also_revoke.end()}};
      for (const auto& [id, size] : orphans) change.revoked.push_back(id);
      return change.revoked.empty() ? std::nullopt : std::optional(change);
    });
  };
  if (!dry_run && (!orphans.empty() || !also_revoke.empty())) {
    CommitMakingRoom(revoke, [&] {
      for (const auto& [id, size] : orphans) RemoveEntries(work.io, work.home.IndexOf({.id = id}));
    });
  }
  Freed freed;
  for (const auto& [id, size] : orphans) {
    if (!dry_run) RemoveIndex(work.io, work.home.IndexOf({.id = id}));
    freed.Add(size);
  }
  return freed;
}

void CommitMakingRoom(const std::function<void()>& commit, const std::function<void()>& remove) {
  try {
    commit();
  } catch (const NoSpace&) {
    remove();
    commit();
  }
}

}  // namespace lakedex
