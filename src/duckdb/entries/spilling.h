#pragma once

#include <map>
#include <mutex>

#include "duckdb/compat/api.h"
#include "storage/store.h"

namespace lakedex::duck {

// Bytes in blocks of DuckDB's buffer manager, which moves them to its temporary folder when memory is short.
// Thread-safe.
class SpillingBytes {
 public:
  explicit SpillingBytes(db::BufferManager& buffers) : buffers_(buffers) {}

  // Returns where they start.
  uint64_t Append(std::string_view bytes);
  // These two are not for use beside Append.
  void Read(uint64_t offset, std::span<char> out) const;
  std::string TakeAll();

 private:
  db::BufferManager& buffers_;
  std::mutex mutex_;
  std::vector<db::shared_ptr<db::BlockHandle>> blocks_;
  std::string tail_;
};

// Temporary files in SpillingBytes. All are written before any is read, and their room is freed with the store.
class SpillingStore final : public Store {
 public:
  explicit SpillingStore(db::BufferManager& buffers) : bytes_(buffers) {}

  std::optional<FileInfo> Stat(const std::string& path) override;
  std::string Read(const std::string& path) override { return ReadLarge(path); }
  std::string ReadRange(const std::string& path, uint64_t offset, uint64_t size) override;
  RangeReader OpenRanges(const std::string& path) override;
  void Write(const std::string& path, std::string_view bytes) override;

  // It has no folders, and nothing in it lasts.
  std::vector<std::string> List(const std::string& /*folder*/) override { return {}; }
  void Sync(const std::vector<std::string>& /*paths*/) override {}
  PutResult PutIfAbsent(const std::string& path, std::string_view bytes) override;
  void Remove(const std::string& path) override;

 private:
  struct File {
    uint64_t offset;
    uint64_t size;
  };

  SpillingBytes bytes_;
  std::mutex mutex_;
  std::map<std::string, File> files_;
};

}  // namespace lakedex::duck
