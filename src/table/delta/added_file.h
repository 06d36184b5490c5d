#pragma once

#include "common/bitmap.h"
#include "table/delta/metadata.h"
#include "table/io.h"

namespace lakedex::delta {

struct VectorRef {
  // Empty if the file has no deletion vector.
  std::string storage;
  std::string location;
  uint64_t offset = 0;
  uint64_t size = 0;

  static VectorRef Of(const Json& descriptor);
  std::string id() const { return Concat(storage, location, "@", offset); }
  Bitmap Read(Store& store, const std::string& root) const;
};

// An add action.
struct AddedFile {
  // As in DataFile.
  std::string name;
  uint64_t bytes = 0;
  int64_t modified_ms = 0;
  std::optional<uint64_t> rows;
  // By physical name, without the NULL ones.
  std::map<std::string, std::string> partition;
  std::string statistics;
  VectorRef vector;

  static AddedFile Of(const Json& action);
  // A partition's timestamp without a zone is in that of `zone_of`, or without one in UTC.
  DataFile Describe(const Metadata& metadata, const std::string& root, const std::vector<int>& bounds_of,
                    Host* zone_of) const;
};

// For the path of an action, which is a URI.
std::string FileName(std::string_view uri);
std::string FilePath(const std::string& root, std::string_view name);

}  // namespace lakedex::delta
