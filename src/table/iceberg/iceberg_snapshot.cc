#include "table/iceberg/iceberg_snapshot.h"

#include <algorithm>
#include <mutex>

#include "common/hash.h"
#include "common/parallel.h"
#include "storage/path.h"
#include "storage/recheck.h"
#include "table/iceberg/bounds.h"
#include "table/iceberg/delete_index.h"
#include "table/iceberg/metadata.h"

namespace lakedex::iceberg {
namespace {

using MetadataVersion = CachedText<struct MetadataVersionTag>;

// The field with this id, inside copies of the structs that lead to it, which hold nothing else.
std::optional<Field> WayTo(const std::vector<Field>& fields, int id) {
  for (const Field& field : fields) {
    if (field.id == id && field.is_scalar()) return field;
    if (field.kind != TypeKind::kStruct) continue;
    if (auto inner = WayTo(field.children, id)) {
      Field outer = field;
      outer.children = {std::move(*inner)};
      return outer;
    }
  }
  return std::nullopt;
}

std::string RootOf(std::string_view metadata_path) {
  const std::string_view folder = ParentOf(metadata_path);
  return std::string(NameOf(folder) == "metadata" ? ParentOf(folder) : folder);
}

// The root leads only to numbered files.
std::string SourceOf(const MetadataFile& file) {
  if (!file.catalog_name.empty()) return file.catalog_name;
  return MetadataNumber(NameOf(file.path)) ? RootOf(file.path) : file.path;
}

std::optional<int64_t> SchemaIdOf(const std::optional<SnapshotEntry>& entry, const SnapshotChoice& choice) {
  return choice.schema_id || !entry ? choice.schema_id : entry->schema_id;
}

std::string VersionOf(const Io& io, const std::string& path) {
  // A name with a UUID in it is never written twice, so asking again only shows whether the file was removed.
  const bool is_unique = IsRemote(path) && std::ranges::count(NameOf(path), '-') == 5;
  const std::string key = "version " + path;
  const Recheck recheck(io.cache, path);
  if (is_unique && !recheck.is_due()) {
    if (const auto known = io.cache.Find<MetadataVersion>(key)) return known->text;
  }
  const auto file = io.store.Stat(path);
  if (!file) {
    io.cache.Erase<MetadataVersion>(key);
    Fail(ErrorKind::kNotFound, "The metadata file ", Quote(path), " does not exist.");
  }
  if (is_unique) io.cache.Put<MetadataVersion>(key, std::make_shared<MetadataVersion>(MetadataVersion{file->version}));
  return file->version;
}

class IcebergSnapshot : public Snapshot {
 public:
  IcebergSnapshot(Store& store, std::string cache_key, const MetadataFile& file, const TableMetadata& metadata,
                  const SnapshotChoice& choice, PathRule rule)
      : entry_(metadata.Choose(choice)),
        schema_(metadata.SchemaOf(SchemaIdOf(entry_, choice))),
        specs_(metadata.PartitionSpecs()),
        paths_(metadata.location()) {
    info_.root = SourceOf(file);
    info_.metadata_path = file.path;
    info_.table_id = metadata.uuid().empty() ? RootOf(file.path) : metadata.uuid();
    info_.format = "iceberg";
    info_.times_and_ids = metadata.SnapshotLog();
    info_.cache_key = std::move(cache_key);
    if (!entry_) return;
    info_.id = entry_->id;
    info_.timestamp_ms = entry_->timestamp_ms;
    if (rule == PathRule::kAsRecorded) return;
    const std::string& manifest = entry_->manifests.empty() ? entry_->manifest_list : entry_->manifests.front();
    paths_ = TablePaths::Detect(store, RootOf(file.path), metadata.location(), manifest);
  }

  const SnapshotInfo& info() const override { return info_; }
  const Schema& schema() const override { return schema_; }
  const std::vector<FileGroup>& Groups(const Io& io) const override { return List(io).groups; }

  void Locate(DataFile& file) const override {
    file.path = paths_.PathOfName(file.name);
    file.table = Fingerprint(info_.table_id);
  }

  std::vector<PartitionBounds> Partitions(const Io& io, size_t group) const override {
    const ManifestFile& manifest = List(io).data[group];
    const auto spec = specs_.find(manifest.partition_spec.value_or(-1));
    std::vector<PartitionBounds> partitions;
    if (spec == specs_.end() || spec->second.transforms.size() != manifest.partitions.size()) return partitions;
    for (size_t i = 0; i < manifest.partitions.size(); ++i) {
      const Transform& transform = spec->second.transforms[i];
      const PartitionSummary& summary = manifest.partitions[i];
      const Field* source = schema_.Find(transform.source_id);
      if (source == nullptr) continue;
      const bool keeps_type =
          transform.kind == Transform::Kind::kIdentity || transform.kind == Transform::Kind::kTruncate;
      const Range values = DecodeBounds(keeps_type ? source->kind : TypeKind::kInt, summary.lower, summary.upper);
      partitions.push_back({transform, {values, summary.contains_null, summary.contains_nan}});
    }
    return partitions;
  }

  std::shared_ptr<const FileList> Files(const Io& io, size_t group, const std::vector<int>& bounds_of) const override {
    const ManifestFile& manifest = List(io).data[group];
    std::map<int, TypeKind> kinds;
    std::string key = CacheKey("manifest ", manifest);
    for (const int id : bounds_of) {
      const Field* column = schema_.FindAtAnyDepth(id);
      if (column == nullptr) continue;
      kinds[id] = column->kind;
      key += Concat(" ", id, ":", static_cast<int>(column->kind));
    }
    return io.cache.GetOrLoad<FileList>(std::move(key), [&] { return Reader(io).ReadData(manifest, kinds); });
  }

  std::set<int> PartitionSources() const override {
    std::set<int> sources;
    for (const auto& [id, spec] : specs_) {
      for (const Transform& transform : spec.transforms) {
        if (transform.kind < Transform::Kind::kVoid) sources.insert(transform.source_id);
      }
    }
    return sources;
  }

  const DeleteSummary& Deletes(const Io& io) const override { return Index(io).summary(); }

  FileDeletes DeletesOf(const Io& io, const DataFile& file) const override {
    return Index(io).DeletesOf(io, file, [&](int field_id) { return EqualityColumn(io, field_id); });
  }

  size_t MemoryBytes() const override {
    return (schema_.columns.size() * sizeof(Field)) + (info_.times_and_ids.size() * sizeof(info_.times_and_ids[0]));
  }

 private:
  struct Manifests {
    std::vector<ManifestFile> data;
    std::vector<FileGroup> groups;
    std::vector<ManifestFile> deletes;
  };

  ManifestReader Reader(const Io& io) const { return {io.store, paths_, specs_, Fingerprint(info_.table_id)}; }

  std::string CacheKey(std::string_view type, const ManifestFile& manifest) const {
    return Concat(type, info_.table_id, paths_.key(), manifest.recorded_path, " ", manifest.sequence, " ",
                  manifest.added_snapshot, " ", manifest.first_row_id.value_or(-1));
  }

  std::vector<ManifestFile> ReadManifestFiles(Store& store) const {
    std::vector<ManifestFile> manifests;
    if (!entry_) return manifests;
    if (!entry_->manifest_list.empty()) return ReadManifestList(store, paths_.PathOf(entry_->manifest_list));
    manifests.reserve(entry_->manifests.size());
    for (const std::string& path : entry_->manifests) manifests.push_back({.recorded_path = path});
    return manifests;
  }

  const Manifests& List(const Io& io) const {
    const std::scoped_lock lock(list_mutex_);
    if (manifests_) return *manifests_;
    auto listed = std::make_unique<Manifests>();
    listed->data = ReadManifestFiles(io.store);
    const auto holds_deletes = [](const ManifestFile& manifest) { return manifest.holds_deletes; };
    std::erase_if(listed->data, [](const ManifestFile& manifest) { return manifest.live_files == 0; });
    std::ranges::copy_if(listed->data, std::back_inserter(listed->deletes), holds_deletes);
    std::erase_if(listed->data, holds_deletes);
    listed->groups.reserve(listed->data.size());
    for (const ManifestFile& manifest : listed->data) {
      // Entries inherit these two numbers from the list, so they are part of what the manifest says.
      std::string key = paths_.NameOf(manifest.recorded_path, 2 * sizeof(int64_t));
      PutZigzag(key, manifest.sequence);
      PutFixed(key, manifest.added_snapshot);
      listed->groups.push_back({std::move(key), manifest.live_files.value_or(0), manifest.live_rows});
    }
    constexpr size_t kBytesPerManifest = 640;
    io.cache.Grow<Snapshot>(info_.cache_key, (listed->data.size() + listed->deletes.size()) * kBytesPerManifest);
    manifests_ = std::move(listed);
    return *manifests_;
  }

  const DeleteIndex& Index(const Io& io) const {
    const std::vector<ManifestFile>& manifests = List(io).deletes;
    const std::scoped_lock lock(deletes_mutex_);
    if (deletes_) return *deletes_;
    std::vector<std::shared_ptr<const DeleteList>> lists(manifests.size());
    ParallelFor(ReadersFor(info_.metadata_path), manifests.size(), [&](size_t i) {
      io.host.CheckInterrupt();
      lists[i] = io.cache.GetOrLoad<DeleteList>(CacheKey("deletes ", manifests[i]),
                                                [&] { return Reader(io).ReadDeletes(manifests[i]); });
    });
    deletes_ = std::make_unique<DeleteIndex>(info_.cache_key, std::move(lists), paths_, specs_);
    io.cache.Grow<Snapshot>(info_.cache_key, deletes_->MemoryBytes());
    return *deletes_;
  }

  Field EqualityColumn(const Io& io, int field_id) const {
    if (auto column = WayTo(schema_.columns, field_id)) return *column;
    // The column was dropped, and its deletes still hold.
    return Parsing(info_.metadata_path, [&] {
      const TableMetadata metadata(io.store, info_.metadata_path);
      for (const int64_t schema_id : metadata.SchemaIds()) {
        if (auto column = WayTo(metadata.SchemaOf(schema_id).columns, field_id)) return *column;
      }
      Fail(ErrorKind::kCorrupt, "an equality delete compares field ", field_id, ", which no schema has as a primitive");
    });
  }

  std::optional<SnapshotEntry> entry_;
  Schema schema_;
  std::map<int, PartitionSpec> specs_;
  TablePaths paths_;
  SnapshotInfo info_;
  mutable std::mutex list_mutex_;
  mutable std::unique_ptr<const Manifests> manifests_;
  mutable std::mutex deletes_mutex_;
  mutable std::unique_ptr<const DeleteIndex> deletes_;
};

}  // namespace

std::shared_ptr<const Snapshot> OpenMetadata(const Io& io, const MetadataFile& file, const SnapshotChoice& choice,
                                             PathRule rule) {
  std::string key = Concat("snapshot ", static_cast<int>(rule), file.catalog_name, file.path,
                           file.version.empty() ? VersionOf(io, file.path) : file.version);
  if (choice.id) key += Concat(" id ", *choice.id);
  if (choice.as_of_ms) key += Concat(" time ", *choice.as_of_ms);
  if (choice.schema_id) key += Concat(" schema ", *choice.schema_id);
  if (choice.ref) key += Concat(" ref ", *choice.ref);
  if (auto cached = io.cache.Find<Snapshot>(key)) return cached;
  auto snapshot = Parsing(file.path, [&] {
    return std::make_shared<IcebergSnapshot>(io.store, key, file, TableMetadata(io.store, file.path), choice, rule);
  });
  io.cache.AddToFamily<Snapshot>("snapshots " + snapshot->info().table_id, key);
  return io.cache.Put<Snapshot>(std::move(key), std::move(snapshot));
}

std::optional<int64_t> MetadataNumber(std::string_view name) {
  if (!name.ends_with(".metadata.json") && !name.ends_with(".metadata.json.gz")) return std::nullopt;
  if (name.starts_with('v')) name.remove_prefix(1);
  return ParseInteger(
      name.substr(0, std::ranges::find_if(name, [](char c) { return c == '-' || c == '.'; }) - name.begin()));
}

}  // namespace lakedex::iceberg
