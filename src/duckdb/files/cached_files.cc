#include "duckdb/files/cached_files.h"

#include <mutex>
#include <unordered_map>

#include "common/hash.h"
#include "duckdb/compat/parquet.h"
#include "storage/path.h"

namespace lakedex::duck {
namespace {

// One for each database. Tables are known as in DataFile, so those without an id count as one.
struct FileUses : db::ObjectCacheEntry {
  struct Use {
    uint64_t table;
    int64_t generation;
    // How many snapshots its table had by then.
    uint64_t snapshots;
  };

  struct History {
    uint64_t snapshots = 0;
    int64_t newest_ms = INT64_MIN;
  };

  static db::shared_ptr<FileUses> Of(ClientContext& context) {
    return db::ObjectCache::GetObjectCache(context).GetOrCreate<FileUses>(ObjectType());
  }

  static std::string ObjectType() { return "lakedex_file_uses"; }
  std::string GetObjectType() override { return ObjectType(); }
  db::optional_idx GetEstimatedCacheMemory() const override { return {}; }

  std::mutex mutex;
  std::unordered_map<std::string, Use> files;
  std::unordered_map<uint64_t, History> tables;
};

}  // namespace

void NoteOpening(ClientContext& context, const DataFile& file, const std::string& opened_as) {
  const auto uses = FileUses::Of(context);
  const std::scoped_lock lock(uses->mutex);
  FileUses::Use& last = uses->files[opened_as];
  const bool is_other = last.table != file.table || last.generation != file.generation;
  if (is_other && file.table != 0 && !IsRemote(file.path)) Uncache(context, opened_as);
  last = {file.table, file.generation, uses->tables[file.table].snapshots};
}

void NoteScan(ClientContext& context, const SnapshotInfo& snapshot) {
  constexpr uint64_t kIdleSnapshots = 128;
  const bool has_id = snapshot.format == "iceberg" || snapshot.format == "delta";
  const uint64_t table = has_id ? Fingerprint(snapshot.table_id) : 0;
  const auto uses = FileUses::Of(context);
  const std::scoped_lock lock(uses->mutex);
  FileUses::History& history = uses->tables[table];
  if (snapshot.timestamp_ms <= history.newest_ms) return;
  history.newest_ms = snapshot.timestamp_ms;
  if (++history.snapshots % kIdleSnapshots != 0) return;
  std::erase_if(uses->files, [&](const auto& one) {
    const bool is_idle = one.second.table == table && history.snapshots - one.second.snapshots > kIdleSnapshots;
    if (is_idle) Uncache(context, one.first);
    return is_idle;
  });
}

}  // namespace lakedex::duck
