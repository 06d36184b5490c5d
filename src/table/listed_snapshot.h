#pragma once

#include "table/snapshot.h"

namespace lakedex {

// A snapshot that holds all its files in memory, and has no statistics. Without overrides it has no deletes.
class ListedSnapshot : public Snapshot {
 public:
  ListedSnapshot(SnapshotInfo info, Schema schema, std::vector<DataFile> files);

  const SnapshotInfo& info() const override { return info_; }
  const Schema& schema() const override { return schema_; }
  const std::vector<FileGroup>& Groups(const Io& /*io*/) const override { return groups_; }
  std::vector<PartitionBounds> Partitions(const Io& /*io*/, size_t /*group*/) const override { return {}; }
  std::shared_ptr<const FileList> Files(const Io& /*io*/, size_t group,
                                        const std::vector<int>& /*bounds_of*/) const override {
    return lists_[group];
  }
  void Locate(DataFile& file) const override;
  std::set<int> PartitionSources() const override { return partition_sources_; }
  const DeleteSummary& Deletes(const Io& /*io*/) const override { return deletes_; }
  FileDeletes DeletesOf(const Io& /*io*/, const DataFile& /*file*/) const override { return {}; }
  size_t MemoryBytes() const override;

 protected:
  DeleteSummary deletes_;

 private:
  SnapshotInfo info_;
  Schema schema_;
  std::vector<FileGroup> groups_;
  std::vector<std::shared_ptr<const FileList>> lists_;
  std::vector<const DataFile*> by_name_;
  std::set<int> partition_sources_;
};

}  // namespace lakedex
