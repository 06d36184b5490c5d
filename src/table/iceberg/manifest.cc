#include "table/iceberg/manifest.h"

#include <algorithm>

#include "table/iceberg/bounds.h"
#include "table/iceberg/manifest_entry.h"

namespace lakedex::iceberg {
namespace {

enum Content : uint8_t { kData = 0, kPositionDeletes = 1, kEqualityDeletes = 2 };

// Iceberg records this count for Avro files that it imports without reading them.
constexpr int64_t kUncounted = -1;

Bounds BoundsOf(const ColumnMetrics& metrics, TypeKind kind) {
  Bounds bounds{DecodeBounds(kind, metrics.lower, metrics.upper), metrics.nulls != 0, metrics.nans != 0};
  const bool only_nulls = metrics.values > 0 && metrics.values == metrics.nulls;
  if (only_nulls && !metrics.lower && !metrics.upper) return {std::nullopt, true, false};
  return bounds;
}

FileFormat FormatOf(const ManifestEntry& entry, bool may_be_puffin) {
  const std::string name = AsciiLower(entry.format);
  const auto format = name == "puffin" && may_be_puffin ? FileFormat::kParquet : FileFormatNamed(name);
  if (!format || *format > FileFormat::kAvro) {
    Fail(ErrorKind::kUnsupported, Quote(entry.path), " is in the ", entry.format,
         " format, which is not supported. lakedex reads Parquet, ORC and Avro.");
  }
  if (!entry.key_metadata.empty()) {
    Fail(ErrorKind::kUnsupported, Quote(entry.path), " uses encryption, which is not supported.");
  }
  return *format;
}

}  // namespace

template <typename Visit>
void ManifestReader::ForEachLiveEntry(const ManifestFile& manifest, const std::map<int, TypeKind>& bounds_of,
                                      const Visit& visit) const {
  const std::string path = paths_.PathOf(manifest.recorded_path);
  const std::string bytes = ReadingListed([&] { return store_.Read(path); });
  Parsing(path, [&] {
    const avro::File avro(bytes);
    const int spec_id = manifest.partition_spec.value_or(
        static_cast<int>(ParseInteger(avro.Metadata("partition-spec-id")).value_or(0)));
    const auto spec = specs_.find(spec_id);
    if (spec == specs_.end()) Fail(ErrorKind::kCorrupt, "the table has no partition spec ", spec_id);
    uint64_t live_files = 0;
    avro.ForEachRecord([&](const avro::Node& record, ByteReader& in) {
      ManifestEntry entry;
      for (const auto& column : bounds_of) entry.metrics[column.first];
      entry.Read(record, in, spec->second);
      if (!entry.status || entry.path.empty() || !entry.rows || *entry.rows < kUncounted) {
        Fail(ErrorKind::kCorrupt, "an entry lacks its status, path or record count");
      }
      if (entry.status == ManifestEntry::kDeleted) return;
      ++live_files;
      DataFile file{.name = paths_.NameOf(entry.path),
                    .path = paths_.PathOf(entry.path),
                    .bytes = static_cast<uint64_t>(std::max<int64_t>(0, entry.bytes.value_or(0))),
                    .rows = static_cast<uint64_t>(entry.rows.value_or(0)),
                    .sequence = entry.sequence.value_or(manifest.sequence),
                    .partition_spec = spec_id,
                    .partition = std::move(entry.partition),
                    .format = FormatOf(entry, manifest.holds_deletes),
                    .table = table_};
      if (entry.rows == kUncounted) file.GuessRows();
      file.generation = entry.file_sequence.value_or(file.sequence);
      // In v1 every sequence number is 0, and only the snapshot that added a file tells it from a namesake.
      if (file.generation == 0) file.generation = entry.snapshot.value_or(manifest.added_snapshot);
      visit(entry, std::move(file));
    });
    // A file that was cut at the end of a block is still valid Avro.
    if (live_files < manifest.live_files.value_or(0)) {
      Fail(ErrorKind::kCorrupt, "it lists ", Count(live_files, "file"), ", and the manifest list counts more");
    }
  });
}

FileList ManifestReader::ReadData(const ManifestFile& manifest, const std::map<int, TypeKind>& bounds_of) const {
  FileList list;
  std::optional<int64_t> next_row_id = manifest.first_row_id;
  ForEachLiveEntry(manifest, bounds_of, [&](const ManifestEntry& entry, DataFile file) {
    if (entry.content.value_or(kData) != kData) Fail(ErrorKind::kCorrupt, "a data manifest lists a delete file");
    for (const auto& [id, metrics] : entry.metrics) file.bounds.emplace_back(id, BoundsOf(metrics, bounds_of.at(id)));
    file.first_row_id = entry.first_row_id ? entry.first_row_id : next_row_id;
    // Row ids go by the recorded counts, as in every other reader, even where those are unknown.
    const auto recorded_rows = static_cast<uint64_t>(entry.rows.value_or(0));
    if (!entry.first_row_id && next_row_id) next_row_id = static_cast<int64_t>(*next_row_id + recorded_rows);
    list.files.push_back(std::move(file));
  });
  list.files.shrink_to_fit();
  return list;
}

DeleteList ManifestReader::ReadDeletes(const ManifestFile& manifest) const {
  DeleteList list;
  ForEachLiveEntry(manifest, {{kDeletedPathId, TypeKind::kString}}, [&](const ManifestEntry& entry, DataFile file) {
    DeleteFile& deletes = list.files.emplace_back(DeleteFile{.file = std::move(file)});
    if (entry.content == kEqualityDeletes) {
      if (entry.equality_ids.empty()) Fail(ErrorKind::kCorrupt, "an equality delete file names no column");
      deletes.kind = DeleteFile::Kind::kEquality;
      deletes.equality_ids = entry.equality_ids;
      std::ranges::sort(deletes.equality_ids);
      return;
    }
    if (entry.content != kPositionDeletes) Fail(ErrorKind::kCorrupt, "a delete manifest lists another kind of file");
    const ColumnMetrics& targets = entry.metrics.at(kDeletedPathId);
    if (!entry.referenced_path.empty()) {
      deletes.target = paths_.NameOf(entry.referenced_path);
    } else if (targets.lower && targets.lower == targets.upper && targets.lower->ends_with(".parquet")) {
      deletes.target = paths_.NameOf(*targets.lower);
    }
    if (AsciiLower(entry.format) != "puffin") return;
    if (deletes.target.empty() || !entry.content_offset || !entry.content_size) {
      Fail(ErrorKind::kCorrupt, "a deletion vector lacks its data file, offset or size");
    }
    deletes.kind = DeleteFile::Kind::kVector;
    deletes.offset = *entry.content_offset;
    deletes.size = *entry.content_size;
  });
  return list;
}

size_t DeleteList::MemoryBytes() const {
  size_t bytes = files.capacity() * sizeof(DeleteFile);
  for (const DeleteFile& one : files) bytes += one.file.name.size() + one.file.path.size() + one.target.size();
  return bytes;
}

}  // namespace lakedex::iceberg
