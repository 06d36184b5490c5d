#include "table/iceberg/delete_index.h"

#include <algorithm>

#include "common/hash.h"
#include "common/parallel.h"
#include "table/deletion_vector.h"

namespace lakedex::iceberg {
namespace {

struct PositionsByFile {
  std::unordered_map<std::string, Bitmap> by_name;

  size_t MemoryBytes() const {
    constexpr size_t kBytesPerBitmap = 256;
    size_t bytes = 0;
    for (const auto& [name, positions] : by_name) bytes += kBytesPerBitmap + name.size() + positions.MemoryBytes();
    return bytes;
  }
};

// The encoded rows of one equality delete file, each after its length.
struct DeletedRows {
  std::string rows;

  size_t MemoryBytes() const { return rows.capacity(); }
};

std::string PartitionKey(const DataFile& file) {
  std::string key;
  PutZigzag(key, file.partition_spec);
  for (const PartitionValue& part : file.partition) part.value.Encode(key);
  return key;
}

PositionsByFile ReadPositionDeletes(const Io& io, const DataFile& file, const TablePaths& paths) {
  const std::vector<Field> columns = {
      {.id = kDeletedPathId, .name = "file_path", .kind = TypeKind::kString, .mapped_names = {"file_path"}},
      {.id = kDeletedPositionId, .name = "pos", .kind = TypeKind::kLong, .mapped_names = {"pos"}}};
  PositionsByFile positions;
  std::string recorded;
  Bitmap* current = nullptr;
  io.host.ReadRows(
      file, columns, MissingColumnPolicy::kRefuse, [&](uint64_t /*position*/, std::span<const Scalar> row) {
        if (row[0].is_null() || row[1].is_null()) {
          Fail(ErrorKind::kCorrupt, Quote(file.path), " is damaged: a row lacks its file path or position");
        }
        if (current == nullptr || row[0].bytes() != recorded) {
          recorded = row[0].bytes();
          current = &positions.by_name[paths.NameOf(recorded)];
        }
        current->Add(static_cast<uint64_t>(row[1].integer()));
      });
  return positions;
}

DeletedRows ReadEqualityDeletes(const Io& io, const DataFile& file, const std::vector<Field>& columns) {
  DeletedRows deleted;
  std::string encoded;
  io.host.ReadRows(file, columns, MissingColumnPolicy::kRefuse,
                   [&](uint64_t /*position*/, std::span<const Scalar> row) {
                     EncodeRow(row, encoded);
                     PutString(deleted.rows, encoded);
                   });
  return deleted;
}

}  // namespace

DeleteIndex::DeleteIndex(std::string cache_key, std::vector<std::shared_ptr<const DeleteList>> lists, TablePaths paths,
                         const std::map<int, PartitionSpec>& specs)
    : cache_key_(std::move(cache_key)), lists_(std::move(lists)), paths_(std::move(paths)) {
  for (const auto& list : lists_) {
    for (const DeleteFile& deletes : list->files) {
      summary_.any = true;
      if (deletes.kind == DeleteFile::Kind::kEquality) {
        const bool global = specs.at(deletes.file.partition_spec).is_unpartitioned();
        EqualityGroup& group = equality_[global ? "" : PartitionKey(deletes.file)][deletes.equality_ids];
        group.files.push_back(&deletes);
        group.newest_sequence = std::max(group.newest_sequence, deletes.file.sequence);
        summary_.equality_field_ids.insert(deletes.equality_ids.begin(), deletes.equality_ids.end());
      } else if (deletes.target.empty()) {
        positions_by_partition_[PartitionKey(deletes.file)].push_back(&deletes);
      } else {
        positions_by_target_[deletes.target].push_back(&deletes);
      }
    }
  }
}

FileDeletes DeleteIndex::DeletesOf(const Io& io, const DataFile& file, const ColumnFinder& find_column) const {
  if (!summary_.any) return {};
  const std::string partition = PartitionKey(file);
  FileDeletes deletes{PositionsOf(io, file, partition)};
  for (const std::string& scope : {std::string(), partition}) {
    const auto groups = equality_.find(scope);
    if (groups == equality_.end()) continue;
    for (const auto& [ids, group] : groups->second) {
      if (group.newest_sequence > file.sequence) deletes.equality.push_back(Load(io, group, find_column));
    }
  }
  return deletes;
}

std::shared_ptr<const Bitmap> DeleteIndex::PositionsOf(const Io& io, const DataFile& file,
                                                       const std::string& partition) const {
  Files applicable;
  const auto collect = [&](const auto& files_by_key, const std::string& key) {
    const auto found = files_by_key.find(key);
    if (found == files_by_key.end()) return;
    std::ranges::copy_if(found->second, std::back_inserter(applicable),
                         [&](const DeleteFile* deletes) { return deletes->file.sequence >= file.sequence; });
  };
  const auto is_file = [](const DeleteFile* deletes) { return deletes->kind != DeleteFile::Kind::kVector; };
  collect(positions_by_target_, file.name);
  if (std::ranges::all_of(applicable, is_file)) {
    collect(positions_by_partition_, partition);
  } else {
    std::erase_if(applicable, is_file);  // a vector holds all earlier position deletes
  }
  if (applicable.empty()) return nullptr;
  if (applicable.size() == 1) return Read(io, *applicable.front(), file.name);
  const std::string key = Concat("deleted ", cache_key_, " ", file.sequence, file.name);
  auto merged = io.cache.GetOrLoad<Bitmap>(key, [&] {
    io.cache.AddToFamily<Bitmap>(Concat("deleted ", paths_.key(), file.name), key);
    Bitmap all;
    for (const DeleteFile* deletes : applicable) {
      if (const auto positions = Read(io, *deletes, file.name)) all.AddAll(*positions);
    }
    return all;
  });
  return merged->empty() ? nullptr : merged;
}

std::shared_ptr<const Bitmap> DeleteIndex::Read(const Io& io, const DeleteFile& deletes,
                                                const std::string& target) const {
  const DataFile& file = deletes.file;
  const std::string key = Concat(file.table, file.path, " ", file.bytes, " ", file.generation);
  if (deletes.kind == DeleteFile::Kind::kVector) {
    return io.cache.GetOrLoad<Bitmap>(Concat("vector ", key, " ", deletes.offset), [&] {
      const std::string blob =
          ReadingListed([&] { return io.store.ReadRange(file.path, deletes.offset, deletes.size); });
      return Parsing(file.path, [&] { return DecodeDeletionVector(blob); });
    });
  }
  const auto all = io.cache.GetOrLoad<PositionsByFile>(Concat(key, paths_.key()),
                                                       [&] { return ReadPositionDeletes(io, file, paths_); });
  const auto found = all->by_name.find(target);
  return found == all->by_name.end() ? nullptr : std::shared_ptr<const Bitmap>(all, &found->second);
}

std::shared_ptr<const EqualityDeletes> DeleteIndex::Load(const Io& io, const EqualityGroup& group,
                                                         const ColumnFinder& find_column) const {
  const std::scoped_lock lock(equality_mutex_);
  if (group.loaded) return group.loaded;
  auto merged = std::make_shared<EqualityDeletes>();
  std::string reading;
  for (const int id : group.files.front()->equality_ids) merged->columns.emplace_back(find_column(id)).Encode(reading);
  std::vector<std::shared_ptr<const DeletedRows>> deleted(group.files.size());
  ParallelFor(ReadersFor(group.files.front()->file.path), deleted.size(), [&](size_t i) {
    io.host.CheckInterrupt();
    const DataFile& file = group.files[i]->file;
    deleted[i] = io.cache.GetOrLoad<DeletedRows>(Concat(file.table, file.path, file.Identity(), reading),
                                                 [&] { return ReadEqualityDeletes(io, file, merged->columns); });
  });
  for (size_t i = 0; i < deleted.size(); ++i) {
    const DataFile& file = group.files[i]->file;
    for (ByteReader in(deleted[i]->rows); !in.done();) {
      int64_t& newest = merged->newest_sequence[std::string(in.String())];
      newest = std::max(newest, file.sequence);
    }
    merged->sources.push_back({Fingerprint(file.Identity()), file.sequence});
  }
  group.loaded = merged;
  return merged;
}

size_t DeleteIndex::MemoryBytes() const {
  // The equality deletes are loaded later, so their size is estimated from their row counts.
  constexpr size_t kBytesPerEqualityRow = 96;
  size_t bytes = 0;
  for (const auto& list : lists_) {
    bytes += list->MemoryBytes();
    for (const DeleteFile& deletes : list->files) {
      if (deletes.kind == DeleteFile::Kind::kEquality) bytes += deletes.file.rows * kBytesPerEqualityRow;
    }
  }
  return bytes;
}

}  // namespace lakedex::iceberg
