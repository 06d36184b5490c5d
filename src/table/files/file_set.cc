#include "table/files/file_set.h"

#include <algorithm>
#include <array>
#include <utility>

#include "common/hash.h"
#include "common/parallel.h"
#include "table/listed_snapshot.h"
#include "table/nesting.h"

namespace lakedex::files {
namespace {

struct Shape {
  std::shared_ptr<const FileSchema> schema;
  std::optional<uint64_t> rows;
  uint64_t dialect;
  uint64_t quoting;
  ReaderOptions time_formats;

  static size_t MemoryBytes() { return sizeof(Shape); }
};

using Shapes = std::vector<std::shared_ptr<const Shape>>;

std::string TypedNames(const FileDescription& file) {
  std::string text = file.is_sampled ? "sampled" : "";
  for (const Field& field : file.columns) {
    PutString(text, field.name);
    PutString(text, field.TypeName() + (file.valueless.contains(field.id) ? "?" : ""));
  }
  return text;
}

std::shared_ptr<const Shape> ShapeOf(const Io& io, const DataFile& file) {
  const std::string key =
      Concat("shape ", FormatName(file.format), OptionsKey(file.access->options), file.path, " ", file.generation);
  return io.cache.GetOrLoad<Shape>(key, [&] {
    io.host.CheckInterrupt();
    FileDescription described = Parsing(file.path, [&] { return io.host.Describe(file); });
    Parsing(file.path, [&] { RequireShallow(described.columns); });
    const std::string digest = Digest128(TypedNames(described));
    auto schema = io.cache.GetOrLoad<FileSchema>(digest, [&] {
      RequireDistinct(described.columns);
      return FileSchema{std::move(described.columns), described.valueless, described.is_sampled, digest};
    });
    return Shape{std::move(schema), described.rows, Fingerprint(described.dialect), Fingerprint(described.quoting),
                 described.time_formats};
  });
}

bool HasMagicNumber(Store& store, const DataFile& file) {
  constexpr std::array<std::string_view, 3> kMagicNumbers = {"PAR", "ORC", "Obj"};
  constexpr size_t kLength = 3;
  return !IsText(file.format) && file.bytes >= kLength &&
         store.ReadRange(file.path, 0, kLength) == kMagicNumbers.at(static_cast<size_t>(file.format));
}

// Null if the file is of another format.
std::shared_ptr<const Shape> ShapeIfOfFormat(const Io& io, const DataFile& file) {
  try {
    return ShapeOf(io, file);
  } catch (const std::exception& failure) {
    const auto* error = dynamic_cast<const Error*>(&failure);
    io.host.CheckInterrupt();
    if (IsText(file.format) ? error != nullptr && error->kind() == ErrorKind::kStorage : HasMagicNumber(io.store, file))
      throw;
    return nullptr;
  }
}

bool SharesColumn(const std::vector<Field>& left, const std::vector<Field>& right) {
  return std::ranges::any_of(left, [&](const Field& column) { return FindField(right, column.id) != nullptr; });
}

// Takes out of `files` the doubtful ones that are no data of the table. At least one is not doubtful.
Shapes ShapesOf(const Io& io, std::vector<DataFile>& files, const NameTest& is_doubtful) {
  const auto is_sure = [&](const DataFile& file) { return !is_doubtful || !is_doubtful(file.name); };
  Shapes shapes(files.size());
  const DataFile& sure = *std::ranges::find_if(files, is_sure);
  // The host may need its interpreter's lock for ORC, which this thread may hold.
  const size_t threads = sure.format == FileFormat::kOrc ? 1 : ReadersFor(sure.path, io.host.threads());
  ParallelFor(threads, files.size(),
              [&](size_t i) { shapes[i] = is_sure(files[i]) ? ShapeOf(io, files[i]) : ShapeIfOfFormat(io, files[i]); });

  const auto usual = shapes[&sure - files.data()]->schema;
  for (size_t i = 0; i < files.size(); ++i) {
    const DataFile& file = files[i];
    // Any text passes for CSV.
    if (shapes[i] &&
        (is_sure(file) || !IsText(file.format) || SharesColumn(shapes[i]->schema->columns, usual->columns))) {
      continue;
    }
    shapes[i] = nullptr;
    io.host.Warn("left out " + file.path, Concat(Quote(file.path), " is left out of the table, since it is no ",
                                                 FormatName(file.format), " file like the others in its folder."));
  }
  std::vector<DataFile> all = std::exchange(files, {});
  for (size_t i = 0; i < all.size(); ++i) {
    if (shapes[i]) files.push_back(std::move(all[i]));
  }
  std::erase(shapes, nullptr);
  return shapes;
}

// 01/02/2020 fits two formats, and each file's is detected from that file alone.
void RequireOneTimeFormat(const std::vector<DataFile>& files, const Shapes& shapes) {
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

// By name, in the order in which they first appear. `examples` has a file for each of the schemas.
std::vector<Field> UniteColumns(Host& host, const std::vector<std::shared_ptr<const FileSchema>>& schemas,
                                const std::vector<const DataFile*>& examples) {
  std::vector<Field> united;
  std::set<int> valueless;
  std::unordered_map<int, size_t> places;
  for (size_t i = 0; i < schemas.size(); ++i) {
    const FileSchema& schema = *schemas[i];
    if (i > 0 && examples[i]->format == FileFormat::kCsv && !SharesColumn(schema.columns, united)) {
      Fail(ErrorKind::kUsage, Quote(examples[i]->path), " has none of the other files' columns: its first is ",
           Quote(schema.columns.front().name), ". Check its header line, or give the options skip, header or delim.");
    }
    for (const Field& column : schema.columns) {
      const bool has_values = !schema.valueless.contains(column.id);
      const auto [place, added] = places.try_emplace(column.id, united.size());
      if (added || AsciiLower(united[place->second].name) != AsciiLower(column.name)) {
        united.push_back(column);
        if (!has_values) valueless.insert(column.id);
      } else if (has_values && valueless.erase(column.id) > 0) {
        united[place->second] = column;
      } else if (has_values && united[place->second].TypeName() != column.TypeName()) {
        united[place->second] = host.CommonType(united[place->second], column);
      }
    }
  }
  for (Field& detected : examples.size() > 1 ? host.DetectTogether(examples) : std::vector<Field>()) {
    if (const auto place = places.find(detected.id); place != places.end()) united[place->second] = std::move(detected);
  }
  return united;
}

// Elsewhere a float reads like a double, and JSON like a string. Here a cast to one gives other values than to the
// other.
uint64_t LossyTypesAmong(const std::vector<Field>& fields) {
  uint64_t sum = 0;
  for (const Field& field : fields) {
    sum += field.kind == TypeKind::kFloat || field.sql_type == "JSON" ? field.id : LossyTypesAmong(field.children) * 31;
  }
  return sum;
}

const Partition* FindPartition(const std::vector<Partition>& partitions, int id) {
  const auto found = std::ranges::find(partitions, id, [](const Partition& one) { return one.column.id; });
  return found == partitions.end() ? nullptr : &*found;
}

void AddValues(const Partition& partition, bool is_in_identity, std::vector<DataFile>& files) {
  for (size_t i = 0; i < files.size(); ++i) {
    files[i].partition.push_back(
        {{partition.column.id, Transform::Kind::kIdentity}, partition.values[i], is_in_identity});
  }
}

// Gives a column an id of its own, so that no index takes it for the partition of that name in the identities.
void SetApart(Field& column, std::string_view origin) {
  const std::vector<std::string> names = column.mapped_names;
  column.IdentifyBy(Concat(column.name, "/", origin));
  column.mapped_names = names;
}

}  // namespace

FileSet::FileSet(const Io& io, const std::vector<StoredFile>& listed, FileFormat format, const ReaderOptions& options,
                 const NameTest& is_doubtful) {
  const auto access = std::make_shared<FileAccess>(FileAccess{options});
  files_.reserve(listed.size());
  for (const StoredFile& file : listed) {
    files_.push_back({.name = "./" + file.name,
                      .path = file.path,
                      .bytes = file.info.size,
                      .generation = static_cast<int64_t>(Fingerprint(file.info.version)),
                      .format = format,
                      .access = access});
  }
  const Shapes shapes = ShapesOf(io, files_, is_doubtful);
  RequireOneTimeFormat(files_, shapes);

  std::set<std::string_view> seen;
  std::vector<const DataFile*> examples;
  std::vector<std::string> paths;
  for (size_t i = 0; i < files_.size(); ++i) {
    paths.push_back(files_[i].path);
    if (!seen.insert(shapes[i]->schema->digest).second) continue;
    schemas_.push_back(shapes[i]->schema);
    examples.push_back(&files_[i]);
  }
  columns_ = UniteColumns(io.host, schemas_, examples);
  partitions_ = HivePartitions(paths);
  for (const Partition& partition : partitions_) AddValues(partition, true, files_);

  std::vector<Field> from_files = columns_;
  std::erase_if(from_files, [&](const Field& column) { return FindPartition(partitions_, column.id) != nullptr; });
  const uint64_t lossy_types = LossyTypesAmong(from_files);
  for (size_t i = 0; i < files_.size(); ++i) {
    files_[i].rows = shapes[i]->rows.value_or(0);
    if (!shapes[i]->rows) files_[i].GuessRows();
    files_[i].sequence = static_cast<int64_t>(shapes[i]->dialect + shapes[i]->quoting + lossy_types);
    has_one_dialect_ = has_one_dialect_ && shapes[i]->dialect == shapes.front()->dialect;
    has_one_quoting_ = has_one_quoting_ && shapes[i]->quoting == shapes.front()->quoting;
  }
}

std::shared_ptr<const Snapshot> FileSet::AsTable(Host& host, SnapshotInfo info, std::vector<Field> columns,
                                                 std::vector<Partition> partitions, std::string_view reader) && {
  for (Field& column : columns) {
    if (FindPartition(partitions, column.id) != nullptr) continue;
    std::set<std::string> casts;
    for (const auto& schema : schemas_) {
      const Field* stored = FindField(schema->columns, column.id);
      if (stored != nullptr && schema->valueless.contains(column.id)) stored = &column;
      if (stored != nullptr) casts.insert(host.CastOf(*stored, column, files_.front().format, schema->is_sampled));
    }
    casts.erase("");
    column.cast = Join({casts.begin(), casts.end()}, ", ");
    if (FindPartition(partitions_, column.id) != nullptr) SetApart(column, "stored");
  }
  for (Partition& partition : partitions) {
    const auto replaced = std::ranges::find(columns, partition.column.id, &Field::id);
    const Partition* known = FindPartition(partitions_, partition.column.id);
    if (known == nullptr || known->column.TypeName() != partition.column.TypeName() ||
        known->values != partition.values) {
      SetApart(partition.column, reader);
      partition.column.mapped_names.clear();
      AddValues(partition, false, files_);
    }
    (replaced == columns.end() ? columns.emplace_back() : *replaced) = std::move(partition.column);
  }
  RequireDistinct(columns);
  return std::make_shared<ListedSnapshot>(std::move(info), Schema{std::move(columns), true}, std::move(files_));
}

}  // namespace lakedex::files
