#pragma once

#include "table/iceberg/iceberg_snapshot.h"

// The newest metadata file of a folder, by the numbers in their names.

namespace lakedex::iceberg {

struct NewestFile {
  // Empty if the folder has no numbered file.
  std::string name;
  // The file vN is a commit as soon as it exists. One with another name counts only once a catalog has taken it.
  bool is_certain = false;
  // The first numbered names in the order of their bytes, among which a second table would show. None, after a hint.
  std::vector<std::string> first_names;
  // Of a local folder, for as long as this holds.
  std::string folder_version;

  size_t MemoryBytes() const;
};

// A folder has the metadata of two tables, or two files with the highest number.
struct AmbiguousFolder : Error {
  AmbiguousFolder(const std::string& message, std::optional<int64_t> number)
      : Error(ErrorKind::kUsage, message), tied_number(number) {}

  std::optional<int64_t> tied_number;
};

// Whether it is vN, with any ending of a metadata file.
bool IsCommitByName(std::string_view name);

// Refuses a tie, and the files of two tables. An `earlier` answer spares checking most of a long history again.
NewestFile HighestNumbered(const Io& io, const std::string& folder, const std::string& earlier = "");

// The same among the files of one table. Empty if it has none. It may read the head of every file.
std::string HighestOfTable(const Io& io, const std::string& folder, const std::string& uuid);

// For a cloud's store, in one or two short listings: the known file or the last vN that follows it. Nothing if they do
// not tell.
std::optional<MetadataFile> NewestSince(const Io& io, const std::string& folder, const NewestFile& known);

}  // namespace lakedex::iceberg
