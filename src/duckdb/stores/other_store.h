#pragma once

#include "duckdb/compat/api.h"
#include "storage/store.h"

namespace lakedex::duck {

// Reads any other file system that DuckDB has, such as HTTPS. It cannot hold a home, for want of an atomic create.
class OtherStore : public Store {
 public:
  explicit OtherStore(ClientContext& context) : context_(context) {}

  std::optional<FileInfo> Stat(const std::string& path) override;
  std::string Read(const std::string& path) override;
  std::string ReadRange(const std::string& path, uint64_t offset, uint64_t size) override;
  std::vector<std::string> List(const std::string& folder) override;
  std::vector<StoredFile> ListTree(const std::string& folder, size_t depth, const NameTest& wanted) override;
  void Write(const std::string& path, std::string_view /*bytes*/) override { RefuseHome(path); }
  void Sync(const std::vector<std::string>& paths) override { RefuseHome(paths.front()); }
  PutResult PutIfAbsent(const std::string& path, std::string_view /*bytes*/) override { RefuseHome(path); }
  void Remove(const std::string& path) override { RefuseHome(path); }

  [[noreturn]] static void RefuseHome(const std::string& path);

 private:
  db::unique_ptr<db::FileHandle> Open(const std::string& path);

  ClientContext& context_;
};

}  // namespace lakedex::duck
