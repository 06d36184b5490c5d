#include "planner/table_files.h"

#include <algorithm>

#include "table/folder_pruning.h"

namespace lakedex {
namespace {

void DropByFolder(const Io& io, const Snapshot& snapshot, const FileFilter& filter, std::vector<FileScan>& scans) {
  if (std::ranges::all_of(scans, [&](const FileScan& one) { return FolderMayMatch(filter, *one.file); })) return;
  std::vector<const DataFile*> files;
  files.reserve(scans.size());
  for (const FileScan& one : scans) files.push_back(one.file.get());
  const std::vector<bool> pruned = PrunedByFolder(io, snapshot.schema(), filter, files);
  std::erase_if(scans, [&](const FileScan& one) { return pruned[&one - scans.data()]; });
}

// Looks at `count` groups: those of `some`, with only its files, or if that is null all that the snapshot has.
std::vector<FileScan> Prune(const Io& io, const Snapshot& snapshot, const Predicate& predicate, size_t count,
                            const std::vector<UncoveredFiles>* some) {
  std::vector<FileScan> scans;
  if (count == 0) return scans;
  const FileFilter filter(predicate, snapshot.schema());
  std::vector<int> bounds_of;
  for (const auto& [term, values] : predicate) {
    if (values.empty()) return scans;
    if (const auto id = BoundedId(term)) bounds_of.push_back(*id);
  }
  std::vector<size_t> kept;
  std::vector<size_t> groups;
  for (size_t i = 0; i < count; ++i) {
    const size_t group = some == nullptr ? i : (*some)[i].group;
    if (!predicate.empty() && !filter.MayMatch(snapshot.Partitions(io, group))) continue;
    kept.push_back(i);
    groups.push_back(group);
  }
  const auto lists = ReadGroups(io, snapshot, groups, bounds_of);
  for (size_t i = 0; i < lists.size(); ++i) {
    const std::vector<DataFile>& files = lists[i]->files;
    const auto add = [&](const DataFile& file) {
      if (filter.MayMatch(file)) scans.push_back({std::shared_ptr<const DataFile>(lists[i], &file)});
    };
    if (some == nullptr) {
      for (const DataFile& file : files) add(file);
    } else {
      for (const UncoveredFiles::File& file : (*some)[kept[i]].files) add(files.at(file.position));
    }
  }
  DropByFolder(io, snapshot, filter, scans);
  return scans;
}

}  // namespace

uint64_t ListedRows(const Io& io, const Snapshot& snapshot) {
  uint64_t rows = 0;
  for (const FileGroup& group : snapshot.Groups(io)) rows += group.rows;
  return rows;
}

std::vector<FileScan> FilesOf(const Io& io, const Snapshot& snapshot, const Predicate& predicate) {
  return Prune(io, snapshot, predicate, snapshot.Groups(io).size(), nullptr);
}

void DropOtherPartitions(const Io& io, const Snapshot& snapshot, const Predicate& predicate,
                         std::vector<FileScan>& scans) {
  const FileFilter filter(predicate, snapshot.schema());
  std::erase_if(scans, [&](const FileScan& one) { return !filter.MayMatch(*one.file); });
  DropByFolder(io, snapshot, filter, scans);
}

std::vector<FileScan> UncoveredFilesOf(const Io& io, const Snapshot& snapshot, const Coverage& coverage,
                                       const Predicate& predicate) {
  return Prune(io, snapshot, predicate, coverage.uncovered_files.size(), &coverage.uncovered_files);
}

}  // namespace lakedex
