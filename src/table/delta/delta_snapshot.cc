#include "table/delta/delta_snapshot.h"

#include <algorithm>

namespace lakedex::delta {

DeltaSnapshot::DeltaSnapshot(SnapshotInfo info, TableState state, std::string_view zone)
    : info_(std::move(info)), state_(std::move(state)) {
  const Metadata& metadata = *state_.metadata;
  const auto is_zoned = [&](int id) { return metadata.schema.Find(id)->kind == TypeKind::kTimestampTz; };
  has_local_times_ = !zone.empty() && std::ranges::any_of(metadata.partition_ids, is_zoned);
  const std::string partitioning = Concat(ColumnsKey(metadata.partition_ids), has_local_times_ ? zone : "");
  for (const auto& bucket : state_.buckets) {
    if (!bucket) continue;
    buckets_.push_back(bucket.get());
    groups_.push_back({bucket->digest + partitioning, bucket->files.size(), bucket->rows});
    deletes_.any = deletes_.any || bucket->has_vectors;
  }
}

std::string DeltaSnapshot::ColumnsKey(const std::vector<int>& ids) const {
  std::string key;
  for (const int id : ids) {
    if (const Field* column = schema().Find(id)) key += Concat(" ", id, column->TypeName());
  }
  return key;
}

std::shared_ptr<const FileList> DeltaSnapshot::Files(const Io& io, size_t group,
                                                     const std::vector<int>& bounds_of) const {
  const Bucket& bucket = *buckets_[group];
  const std::string reading = Concat(info_.table_id, info_.root, ColumnsKey(bounds_of));
  const std::string key = Concat("delta files ", bucket.full_digest, groups_[group].key, reading);
  return io.cache.GetOrLoad<FileList>(key, [&] {
    io.cache.AddToFamily<FileList>(
        Concat("delta files ", TableState::BucketOf(bucket.files.begin()->first), " ", reading), key);
    FileList list;
    list.files.reserve(bucket.files.size());
    Parsing(info_.metadata_path, [&] {
      for (const auto& [name, file] : bucket.files) {
        list.files.push_back(
            file->Describe(*state_.metadata, info_.root, bounds_of, has_local_times_ ? &io.host : nullptr));
      }
    });
    return list;
  });
}

void DeltaSnapshot::Locate(DataFile& file) const {
  file.path = FilePath(info_.root, file.name);
  file.table = Fingerprint(info_.table_id);
}

std::set<int> DeltaSnapshot::PartitionSources() const {
  return {state_.metadata->partition_ids.begin(), state_.metadata->partition_ids.end()};
}

FileDeletes DeltaSnapshot::DeletesOf(const Io& io, const DataFile& file) const {
  const auto& bucket = state_.buckets[TableState::BucketOf(file.name)];
  if (!bucket || !bucket->has_vectors) return {};
  const auto found = bucket->files.find(file.name);
  if (found == bucket->files.end() || found->second->vector.storage.empty()) return {};
  const VectorRef& vector = found->second->vector;
  return {io.cache.GetOrLoad<Bitmap>(Concat("delta vector ", info_.table_id, info_.root, " ", vector.id()),
                                     [&] { return vector.Read(io.store, info_.root); })};
}

size_t DeltaSnapshot::MemoryBytes() const {
  size_t bytes = schema().columns.size() * 2 * sizeof(Field);
  for (const Bucket* bucket : buckets_) bytes += bucket->memory_bytes;
  return bytes;
}

}  // namespace lakedex::delta
