#pragma once

#include "common/error.h"
#include "storage/store.h"

namespace lakedex {

// A write failed because the disk, or the user's quota, is full.
struct NoSpace : Error {
  explicit NoSpace(const std::string& message) : Error(ErrorKind::kStorage, message) {}
};

// A POSIX file system. PutIfAbsent needs hard links.
class LocalStore : public Store {
 public:
  // In one write, so that the lines of several processes do not mix. It makes the file and its folders.
  static void Append(const std::string& path, std::string_view bytes);
  // The file that `path` leads to in the end, if it is a link.
  static std::optional<std::string> LinkTarget(const std::string& path);

  std::optional<FileInfo> Stat(const std::string& path) override;
  std::string Read(const std::string& path) override;
  std::string ReadRange(const std::string& path, uint64_t offset, uint64_t size) override;
  RangeReader OpenRanges(const std::string& path) override;
  void Announce(size_t count, const std::function<PartOfFile(size_t)>& part) override;
  std::vector<std::string> List(const std::string& folder) override;
  void Write(const std::string& path, std::string_view bytes) override;
  void Sync(const std::vector<std::string>& paths) override;
  PutResult PutIfAbsent(const std::string& path, std::string_view bytes) override;
  void Remove(const std::string& path) override;
};

}  // namespace lakedex
