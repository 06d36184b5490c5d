#pragma once

#include "common/cache.h"
#include "duckdb/compat/api.h"
#include "storage/store.h"

namespace lakedex::duck {

// Azure Blob Storage. It reads through DuckDB's file system. That has no conditional write, so every change goes
// through Microsoft's library, which the host lends.
class AzureStore : public Store {
 public:
  // Both must outlive the store.
  AzureStore(ClientContext& context, Cache& cache) : context_(context), cache_(cache) {}

  std::optional<FileInfo> Stat(const std::string& path) override;
  std::string Read(const std::string& path) override;
  std::string ReadRange(const std::string& path, uint64_t offset, uint64_t size) override;
  std::vector<std::string> List(const std::string& folder) override;
  std::vector<StoredFile> ListFiles(const std::string& folder, const Listing& listing) override;
  std::vector<StoredFile> ListTree(const std::string& folder, size_t depth, const NameTest& wanted) override;
  void Write(const std::string& path, std::string_view bytes) override;
  void Sync(const std::vector<std::string>& /*paths*/) override {}
  PutResult PutIfAbsent(const std::string& path, std::string_view bytes) override;
  void Remove(const std::string& path) override;
  void RemoveFolder(const std::string& folder) override;

  // Of a file that a glob has found.
  static FileInfo InfoOf(const db::OpenFileInfo& listed);

 private:
  struct OpenBlob;
  struct Reply;

  // Opening takes a request, so a blob stays open in the cache. One that had `least_bytes` is not opened again.
  std::shared_ptr<const OpenBlob> Open(const std::string& path, std::optional<uint64_t> least_bytes);
  std::string ReadFrom(const OpenBlob& blob, const std::string& path, uint64_t offset, uint64_t size);
  // By name, at any depth, with the folders that the account keeps. `pattern` is what follows the folder in a glob.
  std::vector<StoredFile> Entries(const std::string& folder, std::string_view pattern);
  Reply Change(std::string_view action, const std::string& path, std::string_view bytes = {});
  void RequireConditionalWrites(const std::string& path);

  ClientContext& context_;
  Cache& cache_;
  // For the secrets, which are the connection's.
  std::mutex mutex_;
  std::mutex probe_mutex_;
};

}  // namespace lakedex::duck
