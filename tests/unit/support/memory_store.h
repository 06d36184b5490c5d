#pragma once

#include <map>
#include <string>

#include "storage/store.h"

namespace lakedex::testing {

// Files in memory. The calls of a Store are thread-safe. Copying it copies the files.
class MemoryStore : public Store {
 public:
  struct File {
    std::string bytes;
    uint64_t version = 0;
    bool is_durable = false;
  };

  std::optional<FileInfo> Stat(const std::string& path) override;
  std::string Read(const std::string& path) override;
  std::string ReadRange(const std::string& path, uint64_t offset, uint64_t size) override;
  std::vector<std::string> List(const std::string& folder) override;
  void Write(const std::string& path, std::string_view bytes) override;
  void Sync(const std::vector<std::string>& paths) override;
  PutResult PutIfAbsent(const std::string& path, std::string_view bytes) override;
  void Remove(const std::string& path) override;

  // Loses the files that were not synced.
  void CutPower();

  std::map<std::string, File> files;

 private:
  File& Require(const std::string& path);

  uint64_t versions_ = 0;
};

}  // namespace lakedex::testing
