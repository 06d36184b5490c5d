#pragma once

#include "table/delta/replay.h"
#include "table/snapshot.h"

namespace lakedex::delta {

class DeltaSnapshot : public Snapshot {
 public:
  // With a `zone`, which is that of the hosts that will use it, partition values without one are local times.
  DeltaSnapshot(SnapshotInfo info, TableState state, std::string_view zone);

  const TableState& state() const { return state_; }

  const SnapshotInfo& info() const override { return info_; }
  const Schema& schema() const override { return state_.metadata->schema; }
  const std::vector<FileGroup>& Groups(const Io& /*io*/) const override { return groups_; }
  std::vector<PartitionBounds> Partitions(const Io& /*io*/, size_t /*group*/) const override { return {}; }
  std::shared_ptr<const FileList> Files(const Io& io, size_t group, const std::vector<int>& bounds_of) const override;
  void Locate(DataFile& file) const override;
  std::set<int> PartitionSources() const override;
  const DeleteSummary& Deletes(const Io& /*io*/) const override { return deletes_; }
  FileDeletes DeletesOf(const Io& io, const DataFile& file) const override;
  size_t MemoryBytes() const override;

 private:
  std::string ColumnsKey(const std::vector<int>& ids) const;

  SnapshotInfo info_;
  TableState state_;
  std::vector<FileGroup> groups_;
  // By group.
  std::vector<const Bucket*> buckets_;
  DeleteSummary deletes_;
  bool has_local_times_ = false;
};

}  // namespace lakedex::delta
