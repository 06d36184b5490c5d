#pragma once

#include "table/files/hive.h"
#include "table/snapshot.h"

namespace lakedex::files {

// The columns of a file. All files that have the same ones share it.
struct FileSchema {
  std::vector<Field> columns;
  // As in FileDescription.
  std::set<int> valueless;
  bool is_sampled = false;
  std::string digest;

  size_t MemoryBytes() const { return columns.size() * 2 * sizeof(Field); }
};

// Plain files of one format, and what they say about themselves. Their identities depend on the files alone, and not on
// the columns with which a query reads them, so one index serves all readers.
class FileSet {
 public:
  // A file that `is_doubtful` accepts is left out, with a warning, unless it proves to be like the others.
  FileSet(const Io& io, const std::vector<StoredFile>& listed, FileFormat format, const ReaderOptions& options,
          const NameTest& is_doubtful = nullptr);

  const std::vector<DataFile>& files() const { return files_; }
  // Each that some file has, once.
  const std::vector<std::shared_ptr<const FileSchema>>& schemas() const { return schemas_; }
  // Those of all files, by name, each with a type that holds all its values.
  const std::vector<Field>& columns() const { return columns_; }
  bool has_one_dialect() const { return has_one_dialect_; }
  bool has_one_quoting() const { return has_one_quoting_; }

  // The files as a table with `columns`. Each of `partitions` takes the place of the column of its name, or else
  // follows them. `reader` names who found those in the paths.
  std::shared_ptr<const Snapshot> AsTable(Host& host, SnapshotInfo info, std::vector<Field> columns,
                                          std::vector<Partition> partitions, std::string_view reader) &&;

 private:
  std::vector<DataFile> files_;
  std::vector<std::shared_ptr<const FileSchema>> schemas_;
  std::vector<Field> columns_;
  // Those of the absolute paths, which the identities hold.
  std::vector<Partition> partitions_;
  bool has_one_dialect_ = true;
  bool has_one_quoting_ = true;
};

}  // namespace lakedex::files
