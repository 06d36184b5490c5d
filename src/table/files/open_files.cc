#include "table/files/open_files.h"

#include <algorithm>
#include <thread>

#include "common/calendar.h"
#include "common/hash.h"
#include "table/ducklake.h"
#include "table/files/file_set.h"

namespace lakedex::files {

void SettleVersions(Host& host, std::vector<StoredFile>& files) {
  // By then a file that was seen has settled, whatever the clocks say.
  constexpr int64_t kLongestWaitMs = 2000;
  int64_t last_ms = 0;
  for (StoredFile& file : files) {
    last_ms = std::max(last_ms, file.info.settled_ms);
    if (!host.may_wait()) file.info.version = file.info.LastingVersion();
  }
  if (!host.may_wait()) return;
  std::this_thread::sleep_for(std::chrono::milliseconds(std::clamp<int64_t>(last_ms - NowMillis(), 0, kLongestWaitMs)));
}

SnapshotInfo InfoOf(const Pattern& pattern, FileFormat format, const std::vector<StoredFile>& files,
                    std::string_view reading) {
  std::string state;
  int64_t last_change_ms = 0;
  for (const StoredFile& file : files) {
    PutString(state, file.name);
    PutString(state, file.info.version);
    last_change_ms = std::max(last_change_ms, file.info.modified_ms);
  }
  const std::string digest = Digest128(state);
  return {.table_id = pattern.TableId(format),
          .root = pattern.root(),
          .format = std::string(FormatName(format)),
          .metadata_path = pattern.source(),
          .id = static_cast<int64_t>(LoadFixed<uint64_t>(digest.data()) >> 1),
          .timestamp_ms = last_change_ms,
          .cache_key = Concat("files ", FormatName(format), reading, pattern.root(), digest)};
}

std::shared_ptr<const Snapshot> Open(const Io& io, const Pattern& pattern, std::optional<FileFormat> format,
                                     const ReaderOptions& options) {
  const bool is_detected = !format;
  auto [listed, is_doubtful] = pattern.List(io.store, format);
  if (is_detected && std::ranges::any_of(listed, ducklake::IsDataFile, &StoredFile::path)) {
    ducklake::Refuse(Quote(pattern.source()));
  }
  SettleVersions(io.host, listed);
  const SnapshotInfo info = InfoOf(pattern, *format, listed, OptionsKey(options) + io.host.time_zone());
  if (auto cached = io.cache.Find<Snapshot>(info.cache_key)) return cached;

  FileSet files(io, listed, *format, options, is_doubtful);
  std::vector<std::string> paths;
  for (const DataFile& file : files.files()) paths.push_back(pattern.AsSpelled(file.path));
  std::vector<Field> columns = files.columns();
  return io.cache.Put<Snapshot>(
      info.cache_key, std::move(files).AsTable(io.host, info, std::move(columns), HivePartitions(paths), "lakedex"));
}

}  // namespace lakedex::files
