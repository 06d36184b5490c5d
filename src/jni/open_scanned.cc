#include <algorithm>

#include "common/hash.h"
#include "jni/commands.h"
#include "jni/wire.h"
#include "table/delta/open_delta.h"
#include "table/files/open_files.h"
#include "table/iceberg/iceberg_snapshot.h"

namespace lakedex::jni {
namespace {

struct ListedFile {
  uint64_t bytes;
  int64_t modified_ms;
  std::vector<Scalar> partition;
};

// By name under the table's folder.
using ListedFiles = std::map<std::string, ListedFile, std::less<>>;

// Shows only the files that Spark listed.
class ListedStore : public JvmStore {
 public:
  ListedStore(const JvmStore& store, const ListedFiles& listed) : JvmStore(store), listed_(listed) {}

  std::vector<StoredFile> ListTree(const std::string& folder, size_t depth, const NameTest& /*wanted*/) override {
    return JvmStore::ListTree(folder, depth, [&](std::string_view name) { return listed_.contains(name); });
  }

 private:
  const ListedFiles& listed_;
};

// Spark and the core each read partition values from folders' names, by rules that differ in corners.
void RequireAsListed(const Io& io, const Snapshot& snapshot, const std::vector<std::string>& partition_columns,
                     const ListedFiles& listed) {
  const auto require = [&](bool holds, std::string_view what) {
    if (!holds)
      Fail(ErrorKind::kUnsupported, "Spark and lakedex see different ", what, " in ", Quote(snapshot.info().root), ".");
  };
  size_t files = 0;
  for (size_t group = 0; group < snapshot.Groups(io).size(); ++group) {
    for (const DataFile& file : snapshot.Files(io, group, {})->files) {
      const auto found = listed.find(std::string_view(file.name).substr(2));
      require(found != listed.end() && found->second.bytes == file.bytes, "files");
      for (size_t i = 0; i < partition_columns.size(); ++i) {
        const Field* column = snapshot.schema().Find(partition_columns[i]);
        const Scalar* value = column == nullptr ? nullptr : file.Constant(*column);
        require(value != nullptr && *value == found->second.partition[i], "partition values");
      }
      ++files;
    }
  }
  require(files == listed.size(), "files");
}

struct OrcNames {
  std::vector<std::string> names;

  size_t MemoryBytes() const { return names.size() * 2 * sizeof(std::string); }
};

// An index has ORC's columns by their names. Spark takes them by position if told to, or if a file has only the names
// _col0, _col1 and so on, which Hive made up.
void RequireMatchByName(const Io& io, const Snapshot& snapshot, const std::vector<std::string>& spark_columns,
                        bool is_by_position) {
  const auto is_made_up = [](const std::string& name) { return name.starts_with("_col"); };
  if (!is_by_position && std::ranges::none_of(snapshot.schema().columns, is_made_up, &Field::name)) return;
  for (size_t group = 0; group < snapshot.Groups(io).size(); ++group) {
    const auto list = snapshot.Files(io, group, {});
    for (const DataFile& file : list->files) {
      const auto stored = io.cache.GetOrLoad<OrcNames>(Concat(file.generation, " ", file.path), [&] {
        return OrcNames{Schema{io.host.Describe(file).columns}.Names()};
      });
      if (!is_by_position && !std::ranges::all_of(stored->names, is_made_up)) continue;
      const auto [rest, ignored] = std::ranges::mismatch(stored->names, spark_columns, {}, AsciiLower, AsciiLower);
      if (rest == stored->names.end()) continue;
      Fail(ErrorKind::kUnsupported, "Spark matches the columns of ", Quote(file.path), " by position, and takes ",
           Quote(*rest), " for another. Write the file anew with the table's names.");
    }
  }
}

std::shared_ptr<const Snapshot> OpenFiles(const Io& io, const std::string& root, FileFormat format, ByteReader& in) {
  const std::string_view listing = in.String();
  // Spark's listing has each file's size and time, which spares a remote store a second one.
  const std::string key = Concat("listed by spark ", FormatName(format), root, Digest128(listing));
  if (auto known = IsRemote(root) ? io.cache.Find<Snapshot>(key) : nullptr) return known;

  ByteReader parts(listing);
  const bool is_one_file = parts.Varint() != 0;
  const bool is_by_position = parts.Varint() != 0;
  ReaderOptions options;
  if (const std::string_view reading = parts.String(); !reading.empty()) options[JvmEngine::kSparkOption] = reading;
  const std::vector<std::string> stored_columns = ReadList(parts, ReadText);
  const std::vector<std::string> partition_columns = ReadList(parts, ReadText);
  ListedFiles listed;
  while (!parts.done()) {
    const std::string name = ReadText(parts);
    listed[name] = {parts.Varint(), parts.Zigzag(), ReadList(parts, Scalar::Decode)};
  }
  ListedStore store(dynamic_cast<const JvmStore&>(io.store), listed);
  auto snapshot = files::Open({store, io.cache, io.host, io.known_damage},
                              files::Pattern(is_one_file ? root : root + "/**"), format, options);
  RequireAsListed(io, *snapshot, partition_columns, listed);
  if (format == FileFormat::kOrc) RequireMatchByName(io, *snapshot, stored_columns, is_by_position);
  for (const int id : snapshot->PartitionSources()) {
    const std::string name = AsciiLower(snapshot->schema().Find(id)->name);
    if (std::ranges::find(stored_columns, name, AsciiLower) == stored_columns.end()) continue;
    Fail(ErrorKind::kUnsupported, "The column ", Quote(name), " of ", Quote(root),
         " is both in the files and in their path.");
  }
  return IsRemote(root) ? io.cache.Put<Snapshot>(key, snapshot) : snapshot;
}

// The newest version follows from the last one at the cost of the commits between them.
std::shared_ptr<const Snapshot> OpenDelta(const Io& io, const std::string& root, int64_t version) {
  auto newest = delta::Open(io, root, {});
  return newest->info().id == version ? newest : delta::Open(io, root, {.id = version});
}

std::shared_ptr<const Snapshot> OpenAs(const Io& io, std::string_view format, const std::string& path, ByteReader& in) {
  if (format == "delta") return OpenDelta(io, path, in.Zigzag());
  if (format != "iceberg") return OpenFiles(io, path, FileFormatNamed(format).value(), in);
  const iceberg::MetadataFile file{.path = path, .version = ReadText(in)};
  return iceberg::OpenMetadata(io, file, {.id = in.Zigzag(), .schema_id = in.Zigzag()}, iceberg::PathRule::kAsRecorded);
}

}  // namespace

std::shared_ptr<const Snapshot> OpenScanned(const Io& io, ByteReader& in) {
  const std::string_view table_id = in.String();
  const std::string_view format = in.String();
  const std::string path = AbsolutePath(in.String());
  auto snapshot = OpenAs(io, format, path, in);
  if (snapshot->info().table_id != table_id) {
    Fail(ErrorKind::kUnsupported, Quote(path), " holds another table than the one that Spark reads.");
  }
  return snapshot;
}

}  // namespace lakedex::jni
