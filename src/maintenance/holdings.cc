#include "maintenance/holdings.h"

#include <algorithm>

#include "common/parallel.h"
#include "index/calendar.h"
#include "planner/table_files.h"

namespace lakedex {

std::vector<HeldRun> HeldRuns(const Io& io, const Index& index, const IndexState& head) {
  auto entries = index.EntriesIfIntact(io, head.retained_from, head.number);
  entries.push_back(std::make_shared<IndexState>(head));
  std::vector<HeldRun> held;
  std::set<std::string> seen;
  for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry) {
    for (size_t place = 0; *entry && place < (*entry)->runs.size(); ++place) {
      if (seen.insert((*entry)->runs[place].stem).second) held.push_back({nullptr, *entry, place});
    }
  }
  ParallelFor(ReadersFor(index.folder()), held.size(), [&](size_t i) {
    try {
      held[i].run = Run::Open(io, index, held[i].ref());
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kIndexDamaged) throw;
    }
  });
  return held;
}

bool ForEachFile(const Io& io, const Run& run, const std::function<void(uint32_t number, DataFile file)>& visit) {
  try {
    for (uint32_t number = 0; number < run.header().file_count; ++number) visit(number, run.File(io, number));
    return true;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kIndexDamaged) throw;
    return false;
  }
}

void ForEachRow(const Io& io, const Run& run, size_t leaf, const std::vector<size_t>& columns,
                const std::function<void(BlockDecoder& block, uint32_t row)>& visit) {
  const Layout& layout = run.layout();
  std::set<size_t> wanted = {layout.file_primitive(), layout.position_primitive()};
  for (const size_t column : columns) wanted.insert(layout.FirstPrimitive(column));
  ForEachBlock(io, run, leaf, {wanted.begin(), wanted.end()}, [&](BlockDecoder& block) {
    for (uint32_t row = 0; row < block.rows(); ++row) visit(block, row);
    return true;
  });
}

namespace {

// Parquet's INT96 has a time zone only in Spark.
bool DiffersInZone(const Field& stored, const Field& read) {
  const auto is_timestamp = [](TypeKind kind) {
    return kind >= TypeKind::kTimestamp && kind <= TypeKind::kTimestampNs;
  };
  if (is_timestamp(stored.kind) && is_timestamp(read.kind)) {
    return (stored.kind == TypeKind::kTimestampTz) != (read.kind == TypeKind::kTimestampTz);
  }
  for (size_t i = 0; i < std::min(stored.children.size(), read.children.size()); ++i) {
    if (DiffersInZone(stored.children[i], read.children[i])) return true;
  }
  return false;
}

}  // namespace

bool IsForeign(Host& host, const Run& run, const Snapshot& snapshot) {
  if (!run.SharesCalendar(host)) return run.header().calendar != kUnknownCalendar;
  return snapshot.info().format == "parquet" &&
         std::ranges::any_of(run.layout().table_columns(), [&](const Field& stored) {
           const auto read = snapshot.schema().Resolve(stored.term());
           return read && DiffersInZone(stored, *read);
         });
}

LiveFiles::LiveFiles(const Io& io, const Snapshot& snapshot) {
  for (FileScan& scan : FilesOf(io, snapshot, {})) {
    const uint64_t key = FileKey(*scan.file);
    by_key_.emplace(key, std::move(scan.file));
  }
}

const DataFile* LiveFiles::Find(const DataFile& listed) const {
  const auto found = by_key_.find(FileKey(listed));
  return found != by_key_.end() && found->second->name == listed.name ? found->second.get() : nullptr;
}

}  // namespace lakedex
