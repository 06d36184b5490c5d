#pragma once

#include "maintenance/operations.h"

namespace lakedex {

struct Freed {
  uint64_t files = 0;
  uint64_t bytes = 0;

  void Add(const Freed& other) { *this = {files + other.files, bytes + other.bytes}; }
  void Add(const std::vector<StoredFile>& removed);
};

// Vacuum and purge remove only what a listing gave, and never a path from a file's contents.
void RemoveFiles(Store& store, const std::vector<StoredFile>& files);
// The same in an index's folder. A file that the index's log names, and that was moved and linked, goes with its link.
void RemoveFilesOf(const Io& io, const Index& index, const std::vector<StoredFile>& files);
// Its leaves, runs, covers and page maps.
void RemoveEntries(const Io& io, const Index& index);
// Its entries go first, so that a kill leaves none without the definition that says whose they are.
void RemoveIndex(const Io& io, const Index& index);

// Whether the name is that of a leaf, a run, a cover or page maps.
bool IsEntryFile(std::string_view name);
// All that an index's folder holds.
std::vector<StoredFile> FilesOfIndex(Store& store, const Index& index);
// The folders that the home's log does not name: builds that are running or were killed, and replaced indexes.
std::vector<Index> Orphans(const Workspace& work);

// Removes the orphans that `is_abandoned` accepts, given when a file in one last changed. Their builders are revoked
// first, and so are those of the ids that start with one of `also_revoke`.
Freed RemoveOrphans(const Workspace& work, const std::function<bool(const Index&, int64_t changed_ms)>& is_abandoned,
                    bool dry_run, const std::set<std::string>& also_revoke = {});

// A removal is committed first, so that nobody counts on the files any more. But a full disk takes no log entry: then
// `remove` goes first, and the worst that a race can cost is a run that must be repaired.
void CommitMakingRoom(const std::function<void()>& commit, const std::function<void()>& remove);

}  // namespace lakedex
