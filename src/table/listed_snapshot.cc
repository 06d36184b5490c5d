#include "table/listed_snapshot.h"

#include <algorithm>
#include <utility>

#include "common/hash.h"

namespace lakedex {

ListedSnapshot::ListedSnapshot(SnapshotInfo info, Schema schema, std::vector<DataFile> files)
    : info_(std::move(info)), schema_(std::move(schema)) {
  // Where a group ends depends on one name alone, so that a new file leaves the other groups as they were.
  constexpr uint32_t kUsualFilesPerGroup = 128;
  FileList list;
  std::string identities;
  uint64_t rows = 0;
  for (DataFile& file : files) {
    for (const PartitionValue& part : file.partition) partition_sources_.insert(part.transform.source_id);
    const bool ends_group = &file == &files.back() || Murmur3(file.name) % kUsualFilesPerGroup == 0;
    identities += file.Identity();
    rows += file.rows;
    list.files.push_back(std::move(file));
    if (!ends_group) continue;
    groups_.push_back({Digest128(std::exchange(identities, {})), list.files.size(), std::exchange(rows, 0)});
    lists_.push_back(std::make_shared<FileList>(std::exchange(list, {})));
  }
  for (const auto& one : lists_) {
    for (const DataFile& file : one->files) by_name_.push_back(&file);
  }
  if (!std::ranges::is_sorted(by_name_, {}, &DataFile::name)) std::ranges::sort(by_name_, {}, &DataFile::name);
}

void ListedSnapshot::Locate(DataFile& file) const {
  const auto found = std::ranges::lower_bound(by_name_, file.name, {}, &DataFile::name);
  if (found != by_name_.end()) file = **found;
}

size_t ListedSnapshot::MemoryBytes() const {
  size_t bytes = schema_.columns.size() * sizeof(Field);
  for (const auto& list : lists_) bytes += list->MemoryBytes();
  return bytes;
}

}  // namespace lakedex
