// The targets whose input is a table's metadata.

#include "folder.h"
#include "table/folder_pruning.h"
#include "table/open.h"
#include "targets.h"

namespace lakedex::fuzz {
namespace {

void Plan(const Io& io, const Snapshot& snapshot) {
  std::vector<int> ids;
  Predicate predicate;
  for (const Field& column : snapshot.schema().columns) {
    ids.push_back(column.id);
    column.TypeName();
    if (column.is_scalar()) predicate[column.id] = ValueSet::OneOf({ValueFor(column, 1), ValueFor(column, 2)});
  }
  snapshot.Deletes(io);
  for (size_t group = 0; group < snapshot.Groups(io).size(); ++group) {
    const auto list = snapshot.Files(io, group, ids);
    // One column at a time, or the first would rule out a file before the others are looked at.
    for (const auto& wanted : predicate) {
      const Predicate one = {wanted};
      const FileFilter filter(one, snapshot.schema());
      filter.MayMatch(snapshot.Partitions(io, group));
      for (const DataFile& file : list->files) {
        filter.MayMatch(file);
        PrunedByFolder(io, snapshot.schema(), filter, {&file});
      }
    }
    for (const DataFile& file : list->files) {
      DataFile again = DataFile::FromIdentity(file.Identity());
      snapshot.Locate(again);
      snapshot.DeletesOf(io, file);
    }
  }
}

void FeedTable(std::string_view input, const Source& source) {
  Folder folder(input);
  const auto snapshot = OpenTable(folder.io(), source);
  Plan(folder.io(), *snapshot);
  for (const SnapshotChoice& choice :
       {SnapshotChoice{.as_of_ms = snapshot->info().timestamp_ms}, {.id = 0}, {.ref = "tag"}}) {
    try {
      OpenTable(folder.io(), source, choice)->Groups(folder.io());
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kNotFound && error.kind() != ErrorKind::kUsage) throw;
    }
  }
}

}  // namespace

void FeedIceberg(std::string_view input) {
  FeedTable(input, {Folder::kRoot, "iceberg"});
}

void FeedDelta(std::string_view input) {
  FeedTable(input, {Folder::kRoot, "delta"});
}

void FeedHudi(std::string_view input) {
  FeedTable(input, {Folder::kRoot, "hudi"});
}

}  // namespace lakedex::fuzz
