#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "table/deletes.h"
#include "table/io.h"

namespace lakedex {

// Data files that a table lists together and that many snapshots share: an Iceberg manifest.
struct FileGroup {
  // Groups with equal keys hold the same files.
  std::string key;
  // As far as the table says without the group being read; else 0.
  uint64_t files = 0;
  uint64_t rows = 0;
};

struct SnapshotInfo {
  // The table's UUID, else its path.
  std::string table_id;
  // The source that gives the table's current state.
  std::string root;
  std::string format;
  // Of the file or folder that describes it.
  std::string metadata_path;
  // Nothing for a table that has no snapshot yet.
  std::optional<int64_t> id;
  int64_t timestamp_ms = 0;
  // When the table's snapshots became current, oldest first.
  std::vector<std::pair<int64_t, int64_t>> times_and_ids;
  // Differs between any two snapshots that differ in files, schema or paths.
  std::string cache_key;
};

// One immutable state of a table, in any format. Thread-safe.
class Snapshot {
 public:
  virtual ~Snapshot() = default;

  virtual const SnapshotInfo& info() const = 0;
  virtual const Schema& schema() const = 0;

  virtual const std::vector<FileGroup>& Groups(const Io& io) const = 0;
  // `group` is a position in Groups().
  virtual std::vector<PartitionBounds> Partitions(const Io& io, size_t group) const = 0;
  // The group's live files, with the bounds of the fields `bounds_of`, as far as the table has them.
  virtual std::shared_ptr<const FileList> Files(const Io& io, size_t group,
                                                const std::vector<int>& bounds_of) const = 0;
  // Says where and how to open a live file that was made from its identity.
  virtual void Locate(DataFile& file) const = 0;
  // The columns that some partition value follows from, now or earlier.
  virtual std::set<int> PartitionSources() const = 0;

  virtual const DeleteSummary& Deletes(const Io& io) const = 0;
  virtual FileDeletes DeletesOf(const Io& io, const DataFile& file) const = 0;

  virtual size_t MemoryBytes() const = 0;
};

// At most one of the first three is set. With none, the current snapshot.
struct SnapshotChoice {
  std::optional<int64_t> id;
  std::optional<int64_t> as_of_ms;
  std::optional<std::string> ref;
  // Beside any of them: the schema to read with, where a catalog has decided that.
  std::optional<int64_t> schema_id;
};

// The file lists of several groups, read in parallel where they are not cached.
std::vector<std::shared_ptr<const FileList>> ReadGroups(const Io& io, const Snapshot& snapshot,
                                                        const std::vector<size_t>& groups,
                                                        const std::vector<int>& bounds_of);

}  // namespace lakedex
