#include "table/iceberg/manifest_list.h"

#include <algorithm>

#include "table/avro/file.h"

namespace lakedex::iceberg {
namespace {

enum ListFieldId : uint16_t {
  kManifestPath = 500,
  kSpec = 502,
  kAddedSnapshot = 503,
  kAddedFiles = 504,
  kExistingFiles = 505,
  kPartitions = 507,
  kContainsNull = 509,
  kLower = 510,
  kUpper = 511,
  kAddedRows = 512,
  kExistingRows = 513,
  kManifestSequence = 515,
  kManifestContent = 517,
  kContainsNan = 518,
  kManifestKeyMetadata = 519,
  kManifestFirstRowId = 520,
};

PartitionSummary ReadSummary(const avro::Node& record, ByteReader& in) {
  PartitionSummary summary;
  avro::ForEachField(record, in, [&](const avro::Member& field, const avro::Node& node) {
    if (field.id == kContainsNull || field.id == kContainsNan) {
      (field.id == kContainsNull ? summary.contains_null : summary.contains_nan) = avro::ReadLong(node, in) != 0;
    } else if (field.id == kLower || field.id == kUpper) {
      (field.id == kLower ? summary.lower : summary.upper) = avro::ReadBytes(node, in);
    } else {
      return false;
    }
    return true;
  });
  return summary;
}

ManifestFile ReadEntry(const avro::Node& record, ByteReader& in) {
  ManifestFile manifest;
  uint64_t files = 0;
  int file_counts = 0;
  avro::ForEachField(record, in, [&](const avro::Member& field, const avro::Node& node) {
    switch (field.id) {
      case kManifestPath:
        manifest.recorded_path = avro::ReadBytes(node, in);
        return true;
      case kSpec:
        manifest.partition_spec = static_cast<int>(avro::ReadLong(node, in));
        return true;
      case kManifestContent:
        manifest.holds_deletes = avro::ReadLong(node, in) != 0;
        return true;
      case kManifestSequence:
        manifest.sequence = avro::ReadLong(node, in);
        return true;
      case kAddedSnapshot:
        manifest.added_snapshot = avro::ReadLong(node, in);
        return true;
      case kAddedFiles:
      case kExistingFiles:
        files += avro::ReadLong(node, in);
        ++file_counts;
        return true;
      case kAddedRows:
      case kExistingRows:
        // A file whose rows are unknown counts -1.
        manifest.live_rows += std::max<int64_t>(0, avro::ReadLong(node, in));
        return true;
      case kManifestFirstRowId:
        manifest.first_row_id = avro::ReadLong(node, in);
        return true;
      case kPartitions:
        avro::ForEachItem(node, in,
                          [&](const avro::Node& item) { manifest.partitions.push_back(ReadSummary(item, in)); });
        return true;
      case kManifestKeyMetadata:
        if (avro::ReadBytes(node, in).empty()) return true;
        Fail(ErrorKind::kUnsupported, "The table's manifests use encryption, which is not supported.");
      default:
        return false;
    }
  });
  if (manifest.recorded_path.empty()) Fail(ErrorKind::kCorrupt, "an entry has no manifest path");
  if (file_counts == 2) manifest.live_files = files;
  return manifest;
}

}  // namespace

std::vector<ManifestFile> ReadManifestList(Store& store, const std::string& path) {
  const std::string bytes = ReadingListed([&] { return store.Read(path); });
  return Parsing(path, [&] {
    constexpr size_t kFewestBytesPerEntry = 24;
    std::vector<ManifestFile> manifests;
    // Untouched memory costs nothing, and growing moves every entry.
    manifests.reserve(bytes.size() / kFewestBytesPerEntry);
    avro::File(bytes).ForEachRecord(
        [&](const avro::Node& record, ByteReader& in) { manifests.push_back(ReadEntry(record, in)); });
    return manifests;
  });
}

}  // namespace lakedex::iceberg
