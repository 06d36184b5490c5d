#include "maintenance/litter.h"

#include <algorithm>

#include "common/parallel.h"
#include "common/random.h"

namespace lakedex {
namespace {

std::set<std::string> UnregisteredIds(std::set<std::string> ids, const HomeState& home) {
  for (const auto& [name, registration] : home.indexes()) ids.erase(registration.id);
  return ids;
}

}  // namespace

void Freed::Add(const std::vector<StoredFile>& removed) {
  for (const StoredFile& file : removed) Add(Freed{1, file.info.size});
}

void RemoveFiles(Store& store, const std::vector<StoredFile>& files) {
  if (files.empty()) return;
  ParallelFor(ReadersFor(files.front().path), files.size(), [&](size_t i) { store.Remove(files[i].path); });
}

bool IsEntryFile(std::string_view name) {
  return IsToken(TokenOf(name)) && (name.ends_with(".parquet") || name.ends_with(".sketch") || name.ends_with(".run") ||
                                    name.ends_with(".cover"));
}

std::vector<StoredFile> FilesOfIndex(Store& store, const Index& index) {
  std::vector<StoredFile> files = store.ListFiles(index.folder(), {});
  std::ranges::move(store.ListFiles(index.log().folder(), {}), std::back_inserter(files));
  return files;
}

Freed RemoveOrphans(const Workspace& work,
                    const std::function<bool(const std::string& id, int64_t changed_ms)>& is_abandoned, bool dry_run,
                    const std::string& also_revoke) {
  Store& store = work.io.store;
  std::set<std::string> ids;
  for (std::string& name : store.List(work.home.indexes_folder())) {
    if (Home::IsId(name)) ids.insert(std::move(name));
  }
  std::map<std::string, Freed> orphans;
  for (const std::string& id : UnregisteredIds(ids, *work.home.Read(work.io))) {
    const Index index = work.home.IndexOf({.id = id});
    const std::vector<StoredFile> files = FilesOfIndex(store, index);
    int64_t changed_ms = store.Stat(index.folder()).value_or(FileInfo()).modified_ms;
    for (const StoredFile& file : files) changed_ms = std::max(changed_ms, file.info.modified_ms);
    if (is_abandoned(id, changed_ms)) orphans[id].Add(files);
  }
  if (!dry_run && (!orphans.empty() || !also_revoke.empty())) {
    work.home.Commit(work.io, [&](const HomeState& home) -> std::optional<HomeChange> {
      for (const auto& [name, registration] : home.indexes()) orphans.erase(registration.id);
      HomeChange change;
      for (const auto& [id, size] : orphans) change.revoked.push_back(id);
      if (!also_revoke.empty()) change.revoked.push_back(also_revoke);
      return change.revoked.empty() ? std::nullopt : std::optional(change);
    });
  }
  Freed freed;
  for (const auto& [id, size] : orphans) {
    if (!dry_run) store.RemoveFolder(work.home.IndexOf({.id = id}).folder());
    freed.Add(size);
  }
  return freed;
}

}  // namespace lakedex
