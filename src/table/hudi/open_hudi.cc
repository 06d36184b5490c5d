#include "table/hudi/open_hudi.h"

#include <algorithm>
#include <deque>

#include "common/calendar.h"
#include "common/hash.h"
#include "storage/path.h"
#include "table/avro/columns.h"
#include "table/hudi/merge.h"
#include "table/listed_snapshot.h"

namespace lakedex::hudi {
namespace {

using Commits = std::map<std::string, std::shared_ptr<const Commit>>;

class HudiSnapshot : public ListedSnapshot {
 public:
  HudiSnapshot(SnapshotInfo info, Schema schema, std::vector<DataFile> files, Properties properties,
               const std::string& rules, std::vector<FileSlice> slices)
      : ListedSnapshot(std::move(info), std::move(schema), std::move(files)), properties_(std::move(properties)) {
    for (FileSlice& slice : slices) {
      if (slice.changes.empty()) continue;
      Logged& logged = logged_.emplace_back();
      logged.slice = std::move(slice);
      logged.cache_key = Concat("hudi merge ", rules, this->info().root);
      const auto add = [&](const DataFile& file) {
        logged.cache_key += file.name;
        by_name_[file.name] = &logged;
      };
      if (logged.slice.base) add(*logged.slice.base);
      for (const FileSlice::Change& change : logged.slice.changes) add(change.file);
      deletes_.any = true;
    }
  }

  FileDeletes DeletesOf(const Io& io, const DataFile& file) const override {
    const auto found = by_name_.find(file.name);
    if (found == by_name_.end()) return {};
    Logged& logged = *found->second;
    const std::scoped_lock lock(logged.mutex);
    const auto merged = io.cache.GetOrLoad<MergedSlice>(
        logged.cache_key, [&] { return MergedSlice::Of(io, logged.slice, properties_, schema()); });
    const Bitmap& positions = merged->superseded.at(file.name);
    return {positions.empty() ? nullptr : std::shared_ptr<const Bitmap>(merged, &positions)};
  }

  size_t MemoryBytes() const override {
    return ListedSnapshot::MemoryBytes() + (by_name_.size() * 2 * sizeof(FileSlice::Change));
  }

 private:
  struct Logged {
    FileSlice slice;
    std::string cache_key;
    std::mutex mutex;
  };

  Properties properties_;
  std::deque<Logged> logged_;
  std::unordered_map<std::string_view, Logged*> by_name_;
};

std::vector<Field> MetaFields() {
  std::vector<Field> fields;
  for (const char* name : {"commit_time", "commit_seqno", "record_key", "partition_path", "file_name"}) {
    Field& field = fields.emplace_back(Field{.name = Concat("_hoodie_", name), .kind = TypeKind::kString});
    field.IdentifyBy(field.name);
  }
  return fields;
}

void IdentifyByName(std::vector<Field>& fields) {
  for (Field& field : fields) {
    field.IdentifyBy(field.name);
    IdentifyByName(field.children);
  }
}

Schema SchemaOf(const std::string& root, const Properties& properties, const Commits& commits) {
  std::string text = properties.create_schema;
  for (const auto& [instant, commit] : commits) {
    if (commit->schema.starts_with('{')) text = commit->schema;
  }
  if (text.empty()) {
    Fail(ErrorKind::kNotFound, "The Hudi table ", Quote(root), " has no schema yet. Write to it first.");
  }
  const std::string container = avro::Container(text, 0, "");
  Schema schema{Parsing(properties.timeline_folder, [&] { return avro::ColumnsOf(avro::File(container).root()); }),
                true};
  IdentifyByName(schema.columns);
  if (properties.has_meta_fields && schema.Find("_hoodie_record_key") == nullptr) {
    const std::vector<Field> meta = MetaFields();
    schema.columns.insert(schema.columns.begin(), meta.begin(), meta.end());
  }
  RequireDistinct(schema.columns);
  return schema;
}

// A folder's name may have lost part of the value, and rows may have changed theirs. So it stands as a truncation that
// cuts nothing, which IsFolderHint knows it by.
std::vector<PartitionValue> PartitionOf(const DataFile& file, const Properties& properties, const Schema& schema) {
  std::vector<PartitionValue> partition;
  const auto folders = Split(ParentOf(file.name), '/');
  if (folders.size() != properties.partition_fields.size() + 1) return partition;
  for (size_t i = 0; i < properties.partition_fields.size(); ++i) {
    const Field* column = schema.Find(properties.partition_fields[i]);
    std::string_view text = folders[i + 1];
    if (column != nullptr && text.starts_with(column->name + "=")) text.remove_prefix(column->name.size() + 1);
    if (column == nullptr || text.find_first_of("%=") != std::string_view::npos || text == "default" ||
        text.starts_with("__")) {
      continue;
    }
    const auto number = ParseInteger(text);
    if (column->kind == TypeKind::kString) {
      partition.push_back({{column->id, Transform::Kind::kTruncate, INT32_MAX}, Scalar::Bytes(text)});
    } else if (number && (column->kind == TypeKind::kInt || column->kind == TypeKind::kLong)) {
      partition.push_back({{column->id, Transform::Kind::kTruncate, 1}, Scalar::Integer(*number)});
    } else if (const auto day = DayOfIsoDate(text); day && column->kind == TypeKind::kDate) {
      partition.push_back({{column->id, Transform::Kind::kDay}, Scalar::Integer(*day)});
    }
  }
  return partition;
}

constexpr int64_t kMicrosPerMilli = 1000;

int64_t TimeOf(Host& host, const Properties& properties, const std::string& instant) {
  const int64_t shown = MillisOfInstant(instant);
  return properties.has_utc_instants ? shown : host.InstantOf(shown * kMicrosPerMilli) / kMicrosPerMilli;
}

std::string InstantAt(Host& host, const Properties& properties, int64_t millis) {
  // Instants compare as texts, so their years have four digits.
  millis = std::clamp(millis, MillisOfInstant("10000102"), MillisOfInstant("99991230"));
  return InstantOfMillis(properties.has_utc_instants ? millis
                                                     : host.LocalTimeOf(millis * kMicrosPerMilli) / kMicrosPerMilli);
}

std::shared_ptr<const Snapshot> Read(const Io& io, SnapshotInfo info, const Properties& properties,
                                     const std::string& rules, const Timeline& timeline) {
  const Commits commits = timeline.Commits(io);
  for (const auto& [instant, commit] : commits) {
    info.id = ParseInteger(instant);
    info.timestamp_ms = TimeOf(io.host, properties, instant);
    info.times_and_ids.emplace_back(info.timestamp_ms, *info.id);
  }
  Schema schema = SchemaOf(info.root, properties, commits);
  std::vector<FileSlice> slices = FileSlices(io, info.root, properties, timeline, commits);
  std::vector<DataFile> files;
  for (const FileSlice& slice : slices) {
    if (slice.base) files.push_back(*slice.base);
    for (const FileSlice::Change& change : slice.changes) {
      if (change.block.kind != LogBlock::Kind::kDeletes) files.push_back(change.file);
    }
  }
  for (DataFile& file : files) file.partition = PartitionOf(file, properties, schema);
  std::ranges::sort(files, {}, &DataFile::name);
  return std::make_shared<HudiSnapshot>(std::move(info), std::move(schema), std::move(files), properties, rules,
                                        std::move(slices));
}

}  // namespace

bool IsAt(Store& store, const std::string& root) {
  return store.Stat(root + "/.hoodie/hoodie.properties").has_value();
}

std::shared_ptr<const Snapshot> Open(const Io& io, const std::string& root, const SnapshotChoice& choice) {
  if (choice.ref) Fail(ErrorKind::kUsage, "A Hudi table has no branches or tags. Give an instant as the snapshot.");
  const std::string path = root + "/.hoodie/hoodie.properties";
  const std::string text = io.store.Read(path);
  const Properties properties(path, text);
  std::vector<std::string> names = io.store.List(properties.timeline_folder);
  std::ranges::sort(names);
  std::string end = choice.as_of_ms ? InstantAt(io.host, properties, *choice.as_of_ms) : "";
  if (choice.id) end = std::to_string(*choice.id);
  const std::string zone = properties.has_utc_instants ? "" : io.host.time_zone();
  const std::string key = Concat("hudi ", end, root, Digest128(text + zone + Join(names, "/")));
  if (auto cached = io.cache.Find<Snapshot>(key)) return cached;
  Timeline timeline(properties.timeline_folder, names);
  if (!end.empty()) timeline.EndAt(io, end);
  if (choice.id && !timeline.Has(end)) {
    Fail(ErrorKind::kNotFound, "The table has no completed write at the instant ", end, ".");
  }
  SnapshotInfo info{
      .table_id = "hudi:" + root, .root = root, .format = "hudi", .metadata_path = path, .cache_key = key};
  return io.cache.Put<Snapshot>(key, Read(io, std::move(info), properties, Digest128(text), timeline));
}

}  // namespace lakedex::hudi
