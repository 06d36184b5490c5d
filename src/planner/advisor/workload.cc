#include "planner/advisor/workload.h"

#include <unordered_set>

#include "planner/table_files.h"

namespace lakedex::advisor {

ScanShape ShapeOf(std::shared_ptr<const Snapshot> snapshot, const ScanRequest& request) {
  ScanShape shape{.snapshot = std::move(snapshot),
                  .predicate = request.predicate,
                  .alternatives = request.alternatives,
                  .clues = request.clues,
                  .stops_early = request.stops_early,
                  .hashed = request.hashed,
                  .needs_table = request.needs_order || !request.source_column.empty()};
  if (request.ends) shape.ends = request.ends->term;
  for (size_t i = 0; i < request.columns.size(); ++i) {
    const Term column = request.columns[i]->term();
    const auto parts = request.parts.find(i);
    if (parts == request.parts.end()) {
      shape.columns.push_back(column);
      continue;
    }
    for (const FieldPath& path : parts->second) shape.columns.emplace_back(column).path = path;
  }
  return shape;
}

void RequireIndexable(const Io& io, const ScanShape& scan) {
  const SnapshotInfo& info = scan.snapshot->info();
  if (!info.id) return;
  const auto current = OpenTable(io, {info.root, info.format, scan.reader_options});
  if (current->info().id == info.id) return;
  std::unordered_set<std::string> live;
  for (const FileScan& one : FilesOf(io, *current, {})) live.insert(one.file->Identity());
  const std::vector<FileScan> files = FilesOf(io, *scan.snapshot, {});
  const size_t kept =
      std::ranges::count_if(files, [&](const FileScan& one) { return live.contains(one.file->Identity()); });
  if (2 * kept >= files.size()) return;
  Fail(ErrorKind::kUsage, "It reads a snapshot of ", Quote(info.root),
       " whose files are mostly gone from the table, and a new index covers only today's.");
}

}  // namespace lakedex::advisor
