#include "duckdb/stores/store_file_system.h"

#include "common/hash.h"
#include "storage/azure_url.h"
#include "storage/s3/s3_store.h"

namespace lakedex::duck {
namespace {

// DuckDB picks a file system by the path alone.
constexpr std::string_view kMark = "#lakedex";

struct StoreFile : db::FileHandle {
  StoreFile(db::FileSystem& system, const db::OpenFileInfo& file, db::FileOpenFlags opened_with, Store* source)
      : FileHandle(system, file.path, opened_with),
        store(source),
        url(file.path.substr(0, file.path.size() - kMark.size())),
        size(file.extended_info->options.at("file_size").GetValue<int64_t>()),
        version(file.extended_info->options.at("etag").ToString()) {}

  void Close() override {}

  // If it is null, the file is `content`.
  Store* store;
  const char* content = nullptr;
  std::string url;
  int64_t size;
  std::string version;
};

class StoreFileSystem : public db::FileSystem {
 public:
  std::string GetName() const override { return "LakedexFileSystem"; }
  bool CanHandleFile(const std::string& path) override { return path.ends_with(kMark); }
  bool IsManuallySet() override { return true; }
  bool CanSeek() override { return true; }
  bool OnDiskFile(db::FileHandle& /*file*/) override { return false; }
  int64_t GetFileSize(db::FileHandle& file) override { return file.Cast<StoreFile>().size; }
  db::timestamp_t GetLastModifiedTime(db::FileHandle& file) override {
    // With no version either, this keeps a file in memory out of all of DuckDB's caches.
    return file.Cast<StoreFile>().store == nullptr ? db::timestamp_t::infinity() : db::timestamp_t(0);
  }
  std::string GetVersionTag(db::FileHandle& file) override { return file.Cast<StoreFile>().version; }

  using FileSystem::Read;
  void Read(db::FileHandle& handle, void* buffer, int64_t size, idx_t offset) override {
    const auto& file = handle.Cast<StoreFile>();
    if (file.store == nullptr) {
      std::memcpy(buffer, ByteReader(std::string_view(file.content, file.size).substr(offset)).Take(size).data(), size);
      return;
    }
    ReadingListed([&] { file.store->ReadRange(file.url, offset, size).copy(static_cast<char*>(buffer), size); });
  }

 protected:
  bool SupportsOpenFileExtended() const override { return true; }

  db::unique_ptr<db::FileHandle> OpenFileExtended(const db::OpenFileInfo& file, db::FileOpenFlags flags,
                                                  db::optional_ptr<db::FileOpener> /*opener*/) override {
    const Value store = file.extended_info ? file.extended_info->options["lakedex_store"] : Value();
    if (store.type().id() != LogicalTypeId::POINTER) throw db::IOException("Only lakedex opens %s", file.path);
    // NOLINTBEGIN(performance-no-int-to-ptr)
    auto opened = db::make_uniq<StoreFile>(*this, file, flags, reinterpret_cast<Store*>(store.GetPointer()));
    opened->content = reinterpret_cast<const char*>(file.extended_info->options["lakedex_content"].GetPointer());
    // NOLINTEND(performance-no-int-to-ptr)
    return opened;
  }
};

db::OpenFileInfo Marked(const std::string& path, uint64_t size, const std::string& version, Store* store,
                        const char* content) {
  db::OpenFileInfo info(Concat(path, kMark));
  info.extended_info = db::make_shared_ptr<db::ExtendedOpenFileInfo>();
  info.extended_info->options = {{"lakedex_store", Value::POINTER(reinterpret_cast<uintptr_t>(store))},
                                 {"lakedex_content", Value::POINTER(reinterpret_cast<uintptr_t>(content))},
                                 {"file_size", Value::BIGINT(static_cast<int64_t>(size))},
                                 {"etag", Value(version)}};
  return info;
}

}  // namespace

void RegisterStoreFileSystem(db::DatabaseInstance& instance) {
  instance.GetFileSystem().RegisterSubSystem(db::make_uniq<StoreFileSystem>());
}

db::OpenFileInfo ReadableThrough(Store& store, const DataFile& file) {
  if (!s3::IsS3Path(file.path) && !IsAzurePath(file.path)) return {file.path};
  // The table's word for the size saves a request. A writer may have recorded none.
  const uint64_t size = file.bytes > 0 ? file.bytes : store.Stat(file.path).value_or(FileInfo()).size;
  return Marked(file.path, size, Concat(size, " ", file.table, " ", file.generation, " ", Fingerprint(file.name)),
                &store, nullptr);
}

db::OpenFileInfo ReadableFrom(const std::string& content, const DataFile& file) {
  db::OpenFileInfo info = Marked(file.path + "#part", content.size(), "", nullptr, content.data());
  // Other contents have had this name, whatever the user has set.
  info.extended_info->options["validate_external_file_cache"] = Value::BOOLEAN(true);
  return info;
}

}  // namespace lakedex::duck
