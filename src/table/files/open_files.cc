#include "table/files/open_files.h"

#include <algorithm>

#include "common/hash.h"
#include "common/parallel.h"
#include "table/files/hive.h"
#include "table/listed_snapshot.h"

namespace lakedex::files {
namespace {

// Shared by all files that have these.
struct Columns {
  std::vector<Field> fields;
  std::set<int> valueless;
  std::string digest;

  size_t MemoryBytes() const { return fields.size() * 2 * sizeof(Field); }
};

struct Shape {
  std::shared_ptr<const Columns> columns;
  std::optional<uint64_t> rows;
  uint64_t dialect;
  uint64_t quoting;
  ReaderOptions time_formats;

  static size_t MemoryBytes() { return sizeof(Shape); }
};

std::string TypedNames(const FileDescription& file) {
  std::string text;
  for (const Field& field : file.columns) {
    PutString(text, field.name);
    PutString(text, field.TypeName() + (file.valueless.contains(field.id) ? "?" : ""));
  }
  return text;
}

std::string OptionsKey(const ReaderOptions& options) {
  std::string key;
  for (const auto& [name, value] : options) PutString(key, Concat(name, "=", value));
  return key;
}

std::shared_ptr<const Shape> ShapeOf(const Io& io, const DataFile& file) {
  const std::string key =
      Concat("shape ", FormatName(file.format), OptionsKey(file.access->options), file.path, " ", file.birth);
  return io.cache.GetOrLoad<Shape>(key, [&] {
    io.host.CheckInterrupt();
    FileDescription described = Parsing(file.path, [&] { return io.host.Describe(file); });
    Parsing(file.path, [&] { RequireShallow(described.columns); });
    const std::string digest = Digest128(TypedNames(described));
    auto columns = io.cache.GetOrLoad<Columns>("file columns " + digest, [&] {
      RequireDistinct(described.columns);
      return Columns{std::move(described.columns), described.valueless, digest};
    });
    return Shape{std::move(columns), described.rows, Fingerprint(described.dialect), Fingerprint(described.quoting),
                 described.time_formats};
  });
}

// By name, in the order in which they first appear.
class ColumnUnion {
 public:
  explicit ColumnUnion(Host& host) : host_(host) {}

  void Add(const DataFile& file, const Columns& columns) {
    if (!seen_.insert(columns.digest).second) return;
    if (!fields_.empty() && !std::ranges::equal(fields_, columns.fields, {}, &Field::name, &Field::name)) {
      likeness_ = Likeness::kOtherColumns;
    } else if (!fields_.empty()) {
      likeness_ = std::max(likeness_, Likeness::kOtherTypes);
    }
    const auto is_known = [&](const Field& column) { return places_.contains(column.id); };
    if (!fields_.empty() && file.format == FileFormat::kCsv && std::ranges::none_of(columns.fields, is_known)) {
      Fail(ErrorKind::kUsage, Quote(file.path), " has none of the other files' columns: its first is ",
           Quote(columns.fields.front().name), ". Check its header line, or give the options skip, header or delim.");
    }
    for (const Field& column : columns.fields) {
      const bool has_values = !columns.valueless.contains(column.id);
      const auto [place, added] = places_.try_emplace(column.id, fields_.size());
      if (added || AsciiLower(fields_[place->second].name) != AsciiLower(column.name)) {
        fields_.push_back(column);
        if (!has_values) valueless_.insert(column.id);
      } else if (has_values && valueless_.erase(column.id) > 0) {
        fields_[place->second] = column;
      } else if (has_values && fields_[place->second].TypeName() != column.TypeName()) {
        fields_[place->second] = host_.CommonType(fields_[place->second], column);
      }
    }
  }

  Likeness likeness() const { return likeness_; }
  std::vector<Field> Take() { return std::move(fields_); }

 private:
  Host& host_;
  Likeness likeness_ = Likeness::kSame;
  std::set<std::string> seen_;
  std::set<int> valueless_;
  std::unordered_map<int, size_t> places_;
  std::vector<Field> fields_;
};

// Elsewhere a float reads like a double, and JSON like a string. Here a cast to one gives other values than to the
// other.
uint64_t LossyTypesAmong(const std::vector<Field>& fields) {
  uint64_t sum = 0;
  for (const Field& field : fields) {
    sum += field.kind == TypeKind::kFloat || field.sql_type == "JSON" ? field.id : LossyTypesAmong(field.children) * 31;
  }
  return sum;
}

// 01/02/2020 fits two formats, and each file's is detected from that file alone.
void RequireOneTimeFormat(const std::vector<DataFile>& files, const std::vector<std::shared_ptr<const Shape>>& shapes) {
  std::map<std::string, size_t> first_with;
  for (size_t i = 0; i < files.size(); ++i) {
    for (const auto& [option, format] : shapes[i]->time_formats) {
      const size_t first = first_with.try_emplace(option, i).first->second;
      if (shapes[first]->time_formats.at(option) == format) continue;
      Fail(ErrorKind::kUsage, Quote(files[first].path), " seems to have the ", option, " ",
           shapes[first]->time_formats.at(option), ", and ", Quote(files[i].path), " ", format,
           ". Give the right one as the option ", option, ".");
    }
  }
}

std::shared_ptr<const Snapshot> Read(const Io& io, SnapshotInfo info, std::vector<DataFile> files) {
  std::vector<std::shared_ptr<const Shape>> shapes(files.size());
  // The host may need its interpreter's lock for ORC, which this thread may hold.
  const size_t threads = files.front().format == FileFormat::kOrc ? 1 : ReadersFor(info.root, io.host.threads());
  ParallelFor(threads, files.size(), [&](size_t i) { shapes[i] = ShapeOf(io, files[i]); });
  RequireOneTimeFormat(files, shapes);
  ColumnUnion all(io.host);
  for (size_t i = 0; i < files.size(); ++i) all.Add(files[i], *shapes[i]->columns);
  info.likeness = all.likeness();
  Schema schema{all.Take(), true};
  AddHivePartitions(files, schema.columns);
  RequireDistinct(schema.columns);
  const uint64_t lossy_types = LossyTypesAmong(schema.columns);
  for (size_t i = 0; i < files.size(); ++i) {
    files[i].rows = shapes[i]->rows.value_or(0);
    if (!shapes[i]->rows) files[i].GuessRows();
    files[i].sequence = static_cast<int64_t>(shapes[i]->dialect + shapes[i]->quoting + lossy_types);
    if (shapes[i]->dialect != shapes.front()->dialect) info.likeness = Likeness::kOtherColumns;
  }
  return std::make_shared<ListedSnapshot>(std::move(info), std::move(schema), std::move(files));
}

}  // namespace

std::shared_ptr<const Snapshot> Open(const Io& io, const Pattern& pattern, std::optional<FileFormat> format,
                                     const ReaderOptions& options) {
  const std::vector<StoredFile> listed = pattern.List(io.store, format);
  std::string state;
  for (const StoredFile& file : listed) {
    PutString(state, file.name);
    PutString(state, file.info.version);
  }
  const std::string digest = Digest128(state);
  const std::string key = Concat("files ", FormatName(*format), OptionsKey(options), pattern.source(), digest);
  if (auto cached = io.cache.Find<Snapshot>(key)) return cached;

  SnapshotInfo info{.table_id = pattern.TableId(*format),
                    .root = pattern.source(),
                    .format = std::string(FormatName(*format)),
                    .metadata_path = pattern.source(),
                    .id = static_cast<int64_t>(LoadFixed<uint64_t>(digest.data()) >> 1),
                    .cache_key = key};
  const auto access = std::make_shared<FileAccess>(FileAccess{options});
  std::vector<DataFile> files;
  files.reserve(listed.size());
  for (const StoredFile& file : listed) {
    info.timestamp_ms = std::max(info.timestamp_ms, file.info.modified_ms);
    files.push_back({.name = "./" + file.name,
                     .path = file.path,
                     .bytes = file.info.size,
                     .birth = static_cast<int64_t>(Fingerprint(file.info.version)),
                     .format = *format,
                     .access = access});
  }
  return io.cache.Put<Snapshot>(key, Read(io, std::move(info), std::move(files)));
}

}  // namespace lakedex::files
