#include "duckdb/stores/other_store.h"

#include "common/error.h"
#include "storage/path.h"

namespace lakedex::duck {
namespace {

template <typename Work>
auto AsStore(const std::string& path, const Work& work) -> decltype(work()) {
  try {
    return work();
  } catch (const Error&) {
    throw;
  } catch (const std::exception& exception) {
    // An extension has its own copies of DuckDB's exception classes.
    const db::ErrorData error(exception);
    if (error.Type() == db::ExceptionType::INTERRUPT) Fail(ErrorKind::kInterrupted, "Interrupted.");
    const auto status = error.ExtraInfo().find("status_code");
    const bool is_missing = status != error.ExtraInfo().end() && status->second == "404";
    // The later lines of httpfs's messages quote the key.
    const std::string& message = error.RawMessage();
    Fail(is_missing ? ErrorKind::kNotFound : ErrorKind::kStorage, "Cannot read ", Quote(path), ": ",
         message.substr(0, message.find('\n')));
  }
}

}  // namespace

void OtherStore::RefuseHome(const std::string& path) {
  Fail(ErrorKind::kUnsupported, "A home that starts with ", RemoteScheme(path),
       ":// is not supported. Use a local folder, s3://, gs://, az:// or abfss://.");
}

db::unique_ptr<db::FileHandle> OtherStore::Open(const std::string& path) {
  db::FileSystem& files = db::FileSystem::GetFileSystem(context_);
  auto file = files.OpenFile(path, db::FileFlags::FILE_FLAGS_READ | db::FileFlags::FILE_FLAGS_NULL_IF_NOT_EXISTS);
  // That flag hides every failure, and opening again tells which it was.
  return file ? std::move(file) : files.OpenFile(path, db::FileFlags::FILE_FLAGS_READ);
}

std::optional<FileInfo> OtherStore::Stat(const std::string& path) {
  try {
    return AsStore(path, [&] {
      const auto file = Open(path);
      const int64_t modified_ms = file->file_system.GetLastModifiedTime(*file).value / 1000;
      return FileInfo{false, file->GetFileSize(), modified_ms,
                      Concat(file->file_system.GetVersionTag(*file), " ", modified_ms, " ", file->GetFileSize())};
    });
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNotFound) throw;
    return std::nullopt;
  }
}

std::string OtherStore::Read(const std::string& path) {
  return AsStore(path, [&] {
    const auto file = Open(path);
    RequireMetadataSize(path, file->GetFileSize());
    std::string bytes(file->GetFileSize(), '\0');
    if (!bytes.empty()) file->Read(bytes.data(), bytes.size(), 0);
    return bytes;
  });
}

std::string OtherStore::ReadRange(const std::string& path, uint64_t offset, uint64_t size) {
  return AsStore(path, [&] {
    const auto file = Open(path);
    if (size > file->GetFileSize() || offset > file->GetFileSize() - size) {
      Fail(ErrorKind::kCorrupt, Quote(path), " is damaged: it ends too early");
    }
    std::string bytes(size, '\0');
    file->Read(bytes.data(), size, offset);
    return bytes;
  });
}

std::vector<StoredFile> OtherStore::ListTree(const std::string& folder, size_t depth, const NameTest& wanted) {
  std::vector<StoredFile> files;
  if (RemoteScheme(folder).starts_with("http")) return files;
  const std::string pattern = folder + (depth > 1 ? "/**" : "/*");
  for (const auto& file : AsStore(folder, [&] { return db::FileSystem::GetFileSystem(context_).Glob(pattern); })) {
    const std::string name = file.path.substr(folder.size() + 1);
    if (Split(name, '/').size() > depth || !wanted(name)) continue;
    if (auto info = Stat(file.path)) files.push_back({name, file.path, std::move(*info)});
  }
  std::ranges::sort(files, {}, &StoredFile::name);
  return files;
}

std::vector<std::string> OtherStore::List(const std::string& folder) {
  std::vector<std::string> names;
  if (RemoteScheme(folder).starts_with("http")) return names;
  return AsStore(folder, [&] {
    for (const auto& file : db::FileSystem::GetFileSystem(context_).Glob(folder + "/*")) {
      names.emplace_back(NameOf(file.path));
    }
    return names;
  });
}

}  // namespace lakedex::duck
