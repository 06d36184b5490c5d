#pragma once

#include <map>

#include "table/iceberg/manifest_list.h"
#include "table/iceberg/paths.h"
#include "table/iceberg/types.h"

namespace lakedex::iceberg {

struct DeleteFile {
  enum class Kind : uint8_t { kPositions, kVector, kEquality };

  Kind kind = Kind::kPositions;
  DataFile file;
  // The name of the only data file that it deletes from, if that is known.
  std::string target;
  // Where a vector lies in its Puffin file.
  uint64_t offset = 0;
  uint64_t size = 0;
  std::vector<int> equality_ids;
};

struct DeleteList {
  std::vector<DeleteFile> files;

  size_t MemoryBytes() const;
};

constexpr int kDeletedPathId = 2147483546;
constexpr int kDeletedPositionId = 2147483545;

// Reads the live entries of manifests.
class ManifestReader {
 public:
  // The first three must outlive the reader. `table` is as in DataFile.
  ManifestReader(Store& store, const TablePaths& paths, const std::map<int, PartitionSpec>& specs, uint64_t table)
      : store_(store), paths_(paths), specs_(specs), table_(table) {}

  FileList ReadData(const ManifestFile& manifest, const std::map<int, TypeKind>& bounds_of) const;
  DeleteList ReadDeletes(const ManifestFile& manifest) const;

 private:
  template <typename Visit>
  void ForEachLiveEntry(const ManifestFile& manifest, const std::map<int, TypeKind>& bounds_of,
                        const Visit& visit) const;

  Store& store_;
  const TablePaths& paths_;
  const std::map<int, PartitionSpec>& specs_;
  uint64_t table_;
};

}  // namespace lakedex::iceberg
