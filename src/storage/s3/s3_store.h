#pragma once

#include <mutex>

#include "storage/s3/client.h"
#include "storage/store.h"

namespace lakedex::s3 {

// Of any store that speaks this protocol.
bool IsS3Path(std::string_view path);

// S3, Google Cloud Storage and compatible stores. They have no folders: Stat knows only files.
class S3Store : public Store {
 public:
  // Both must outlive the store.
  S3Store(Transport& transport, Cache& cache, Patience patience) : cache_(cache), client_(transport, cache, patience) {}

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

 private:
  // With `deep`, the files at any depth; else the files and the folders directly under it.
  std::vector<StoredFile> Entries(const std::string& folder, const Listing& listing, bool deep);
  Reply PutNew(const std::string& path, std::string_view bytes);
  void RequireConditionalWrites(const std::string& path);

  Cache& cache_;
  Client client_;
  std::mutex probe_mutex_;
};

}  // namespace lakedex::s3
