#pragma once

#include "common/error.h"
#include "duckdb/base/database.h"
#include "duckdb/stores/azure_store.h"
#include "duckdb/stores/http_transport.h"
#include "duckdb/stores/other_store.h"
#include "storage/local_store.h"
#include "storage/s3/s3_store.h"

namespace lakedex::duck {

// Hands each call to the store that its path names, subject to the database's access settings.
class Stores : public Store {
 public:
  // A query can do without its home. So a remote `optional_home` gets no time for a while after a failure, and on
  // S3 little before.
  Stores(ClientContext& context, Database& database, std::string optional_home);

  std::optional<FileInfo> Stat(const std::string& path) override {
    return On(path, [&](Store& store) { return store.Stat(path); });
  }
  std::string Read(const std::string& path) override {
    return On(path, [&](Store& store) { return store.Read(path); });
  }
  std::string ReadRange(const std::string& path, uint64_t offset, uint64_t size) override {
    return On(path, [&](Store& store) { return store.ReadRange(path, offset, size); });
  }
  void Announce(size_t count, const std::function<PartOfFile(size_t)>& part) override { local_.Announce(count, part); }
  RangeReader OpenRanges(const std::string& path) override {
    return &Route(path) == &local_ ? local_.OpenRanges(path) : Store::OpenRanges(path);
  }
  std::vector<std::string> List(const std::string& folder) override {
    return On(folder, [&](Store& store) { return store.List(folder); });
  }
  std::vector<StoredFile> ListFiles(const std::string& folder, const Listing& listing) override {
    return On(folder, [&](Store& store) { return store.ListFiles(folder, listing); });
  }
  std::vector<StoredFile> ListTree(const std::string& folder, size_t depth, const NameTest& wanted) override {
    return Route(folder).ListTree(folder, depth, wanted);
  }
  void Write(const std::string& path, std::string_view bytes) override { Route(path).Write(path, bytes); }
  void Sync(const std::vector<std::string>& paths) override { Route(paths.front()).Sync(paths); }
  PutResult PutIfAbsent(const std::string& path, std::string_view bytes) override {
    return Route(path).PutIfAbsent(path, bytes);
  }
  void Remove(const std::string& path) override { Route(path).Remove(path); }
  void RemoveFolder(const std::string& folder) override { Route(folder).RemoveFolder(folder); }

  // When S3 refuses credentials, this table's catalog is asked for new ones.
  void RenewThrough(const std::string& catalog_table) { transport_.RenewThrough(catalog_table); }

 private:
  template <typename Work>
  std::invoke_result_t<Work, Store&> On(const std::string& path, const Work& work) {
    Store& store = Route(path);
    if (&store == &local_ || !IsInOptionalHome(path)) return work(store);
    backoff_.RequireReady(optional_home_);
    try {
      return work(store);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kStorage) backoff_.NoteFailure(optional_home_, error.what());
      throw;
    }
  }

  Store& Route(const std::string& path);
  bool IsInOptionalHome(std::string_view path) const;

  ClientContext& context_;
  Backoff& backoff_;
  std::string optional_home_;
  LocalStore local_;
  OtherStore other_;
  AzureStore azure_;
  HttpTransport transport_;
  s3::S3Store s3_;
  s3::S3Store impatient_s3_;
};

}  // namespace lakedex::duck
