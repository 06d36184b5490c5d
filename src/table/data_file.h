#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/value_set.h"
#include "storage/store.h"
#include "table/schema.h"

namespace lakedex {

// How a partition value follows from a column's value. Runs store the kinds' numbers.
struct Transform {
  enum class Kind : uint8_t {
    kIdentity = 0,
    kBucket = 1,
    kTruncate = 2,
    kYear = 3,
    kMonth = 4,
    kDay = 5,
    kHour = 6,
    kVoid = 7,
    kUnknown = 8,
  };

  int source_id = 0;
  Kind kind = Kind::kUnknown;
  // The number of buckets, or the width. For an identity: the offset, in seconds, of the zone in which a time was
  // taken.
  int parameter = 0;
};

struct PartitionValue {
  Transform transform;
  Scalar value;
  // False for one that only some readers of a plain file find in its path.
  bool is_in_identity = true;
};

// What statistics allow a column, or a partition field, to hold. The default allows everything.
struct Bounds {
  // Without NULL. Nothing if there is no such value.
  std::optional<Range> values = Range{.high_inclusive = false};
  bool may_have_null = true;
  bool may_have_nan = true;
};

struct PartitionBounds {
  Transform transform;
  Bounds bounds;
};

// Runs store these numbers.
enum class FileFormat : uint8_t { kParquet = 0, kOrc = 1, kAvro = 2, kCsv = 3, kJson = 4 };

// By its name in lower case.
std::optional<FileFormat> FileFormatNamed(std::string_view name);
std::string_view FormatName(FileFormat format);
inline bool IsText(FileFormat format) {
  return format == FileFormat::kCsv || format == FileFormat::kJson;
}

// Of the engine's CSV or JSON reader: SQL literals by name.
using ReaderOptions = std::map<std::string, std::string>;
// For a key of the cache.
std::string OptionsKey(const ReaderOptions& options);

struct FileAccess {
  ReaderOptions options;
  // For a file that lies inside another: gives its bytes.
  std::function<std::string(Store&)> content;
};

struct DataFile {
  // "./" and the rest of the path for a file under the table, so that it survives a move. Else the whole path.
  std::string name;
  // Where to open it.
  std::string path;
  uint64_t bytes = 0;
  uint64_t rows = 0;
  // Tells apart files that had the same name at different times.
  int64_t generation = 0;
  // In Iceberg it decides which deletes apply. For plain files it stands for all else that decides what is read.
  int64_t sequence = 0;
  int partition_spec = 0;
  std::vector<PartitionValue> partition;
  // By field id; only for the columns that were asked for.
  std::vector<std::pair<int, Bounds>> bounds;
  std::optional<int64_t> first_row_id;
  FileFormat format = FileFormat::kParquet;
  bool rows_are_exact = true;
  // Null for most.
  std::shared_ptr<const FileAccess> access;
  // A fingerprint of its table's id, if that has one. A table that is made anew can repeat all else about a file.
  uint64_t table = 0;

  // For a file whose rows nobody has counted.
  void GuessRows();
  // The value that its partition gives every row for `field`, if any.
  const Scalar* Constant(const Field& field) const;

  // From its name to its partition, and its format, but not its path. Files with equal identities are the same file.
  std::string Identity() const;
  // Its identity for a reader in UTC, which is the same whatever zone its partition values were taken in.
  std::string ZonelessIdentity() const;
  static DataFile FromIdentity(std::string_view identity);
};

// Stands for a data file's bytes. Unlike its identity, it does not depend on how an engine reads them.
uint64_t FileKey(const DataFile& file);

struct FileList {
  std::vector<DataFile> files;

  size_t MemoryBytes() const;
};

}  // namespace lakedex
