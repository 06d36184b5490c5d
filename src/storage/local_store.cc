#include "storage/local_store.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <memory>
#include <ranges>
#include <set>
#include <system_error>

#include "common/bytes.h"
#include "common/error.h"
#include "common/random.h"
#include "storage/path.h"

namespace lakedex {
namespace {

bool IsAbsent(int code) {
  return code == ENOENT || code == ENOTDIR;
}

[[noreturn]] void FailRead(const std::string& path) {
  const int code = errno;
  Fail(IsAbsent(code) ? ErrorKind::kNotFound : ErrorKind::kStorage, "Cannot read ", Quote(path), ": ",
       std::generic_category().message(code), ".");
}

[[noreturn]] void FailWrite(const std::string& path, int code = errno) {
  const bool full = code == ENOSPC || code == EDQUOT || code == EFBIG;
  const std::string cause = Concat("Cannot write ", Quote(path), ": ", std::generic_category().message(code));
  if (full) throw NoSpace(cause + ". Free some space, or choose another home.");
  Fail(ErrorKind::kStorage, cause, ". The home must be a folder that you can write to.");
}

class File {
 public:
  File(const std::string& path, int flags) : descriptor_(open(path.c_str(), flags | O_CLOEXEC, 0666)) {}
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() {
    if (is_open()) close(descriptor_);
  }

  bool is_open() const { return descriptor_ >= 0; }
  int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
};

uint64_t SizeOf(const File& file, const std::string& path) {
  struct stat status{};
  if (!file.is_open() || fstat(file.descriptor(), &status) != 0) FailRead(path);
  return status.st_size;
}

void ReadInto(const File& file, const std::string& path, uint64_t offset, std::span<char> out) {
  for (uint64_t done = 0; done < out.size();) {
    const ssize_t count = pread(file.descriptor(), &out[done], out.size() - done, static_cast<off_t>(offset + done));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) FailRead(path);
    if (count == 0) Fail(ErrorKind::kCorrupt, Quote(path), " is damaged: it ends too early");
    done += count;
  }
}

std::string ReadAt(const File& file, const std::string& path, uint64_t offset, uint64_t size) {
  // So that a parser can pad the bytes without moving them.
  constexpr size_t kSpareBytes = 16;
  std::string bytes;
  bytes.reserve(size + kSpareBytes);
  bytes.resize(size);
  ReadInto(file, path, offset, bytes);
  return bytes;
}

// Returns 0, or the error's code.
int SyncOne(const std::string& path) {
  const File file(path.empty() ? "/" : path, O_RDONLY);
  return file.is_open() && (fsync(file.descriptor()) == 0 || errno == EINVAL) ? 0 : errno;
}

void MakeFolder(const std::string& folder) {
  const std::string parent(ParentOf(folder));
  if (!parent.empty() && access(parent.c_str(), F_OK) != 0) MakeFolder(parent);
  // The default home gets copies of tables that other users may have no right to read.
  const mode_t mode = NameOf(folder) == ".lakedex" ? 0700 : 0777;
  if (mkdir(folder.c_str(), mode) != 0 && errno != EEXIST) FailWrite(folder);
  SyncOne(parent);
}

void WriteNew(const std::string& path, std::string_view bytes) {
  const std::string folder(ParentOf(path));
  if (access(folder.c_str(), F_OK) != 0) MakeFolder(folder);
  const File file(path, O_WRONLY | O_CREAT | O_EXCL);
  if (!file.is_open()) FailWrite(path);
  while (!bytes.empty()) {
    const ssize_t count = write(file.descriptor(), bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) {
      const int code = errno;
      unlink(path.c_str());
      FailWrite(path, code);
    }
    bytes.remove_prefix(count);
  }
  // Starts the write-back now, so that Sync has little left to wait for.
  sync_file_range(file.descriptor(), 0, 0, SYNC_FILE_RANGE_WRITE);
}

std::string SystemPath(const std::string& path) {
  if (path.find('\0') != std::string::npos) Fail(ErrorKind::kUsage, "A path must not hold a zero byte.");
  return std::string(WithoutScheme(path));
}

}  // namespace

std::optional<FileInfo> LocalStore::Stat(const std::string& path) {
  struct stat status{};
  if (stat(SystemPath(path).c_str(), &status) != 0) {
    if (IsAbsent(errno)) return std::nullopt;
    FailRead(path);
  }
  FileInfo info{S_ISDIR(status.st_mode), static_cast<uint64_t>(status.st_size),
                (status.st_mtim.tv_sec * 1000) + (status.st_mtim.tv_nsec / 1'000'000)};
  PutVarint(info.version, status.st_ino);
  PutVarint(info.version, status.st_size);
  PutVarint(info.version, status.st_ctim.tv_sec);
  PutVarint(info.version, status.st_ctim.tv_nsec);
  return info;
}

std::string LocalStore::Read(const std::string& path) {
  const File file(SystemPath(path), O_RDONLY | O_NONBLOCK);
  const uint64_t size = SizeOf(file, path);
  RequireMetadataSize(path, size);
  return ReadAt(file, path, 0, size);
}

std::string LocalStore::ReadRange(const std::string& path, uint64_t offset, uint64_t size) {
  constexpr uint64_t kAllocateUncheckedBytes = 1 << 24;
  const File file(SystemPath(path), O_RDONLY | O_NONBLOCK);
  if (!file.is_open()) FailRead(path);
  if (size > kAllocateUncheckedBytes && size > SizeOf(file, path)) {
    Fail(ErrorKind::kCorrupt, Quote(path), " is damaged: it ends too early");
  }
  return ReadAt(file, path, offset, size);
}

RangeReader LocalStore::OpenRanges(const std::string& path) {
  auto file = std::make_shared<File>(SystemPath(path), O_RDONLY | O_NONBLOCK);
  if (!file->is_open()) FailRead(path);
  return [file = std::move(file), path](uint64_t offset, std::span<char> out) { ReadInto(*file, path, offset, out); };
}

void LocalStore::Announce(size_t count, const std::function<PartOfFile(size_t)>& part) {
  // Advice on cached parts would slow a warm lookup by a tenth, so a few are tried first.
  constexpr size_t kSamples = 4;
  if (count < 2 * kSamples) return;
  const auto is_on_disk = [&](size_t sample) {
    const PartOfFile one = part(((2 * sample) + 1) * count / (2 * kSamples));
    const File file(SystemPath(one.path), O_RDONLY | O_NONBLOCK);
    char byte = 0;
    const iovec into{&byte, 1};
    return preadv2(file.descriptor(), &into, 1, static_cast<off_t>(one.offset), RWF_NOWAIT) < 0 && errno == EAGAIN;
  };
  if (std::ranges::none_of(std::views::iota(size_t{0}, kSamples), is_on_disk)) return;
  for (size_t i = 0; i < count; ++i) {
    const PartOfFile one = part(i);
    const File file(SystemPath(one.path), O_RDONLY | O_NONBLOCK);
    posix_fadvise(file.descriptor(), static_cast<off_t>(one.offset), static_cast<off_t>(one.size), POSIX_FADV_WILLNEED);
  }
}

std::vector<std::string> LocalStore::List(const std::string& folder) {
  std::vector<std::string> names;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(SystemPath(folder).c_str()), closedir);
  if (!listing && IsAbsent(errno)) return names;
  if (!listing) FailRead(folder);
  while (true) {
    errno = 0;
    const dirent* entry = readdir(listing.get());
    if (entry == nullptr && errno != 0 && !IsAbsent(errno)) FailRead(folder);
    if (entry == nullptr) return names;
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
}

void LocalStore::Append(const std::string& path, std::string_view bytes) {
  const std::string folder(ParentOf(path));
  if (access(folder.c_str(), F_OK) != 0) MakeFolder(folder);
  const File file(path, O_WRONLY | O_CREAT | O_APPEND);
  if (!file.is_open() || write(file.descriptor(), bytes.data(), bytes.size()) < 0) FailWrite(path);
}

std::optional<std::string> LocalStore::LinkTarget(const std::string& path) {
  std::error_code error;
  if (!std::filesystem::is_symlink(SystemPath(path), error)) return std::nullopt;
  const std::filesystem::path target = std::filesystem::canonical(SystemPath(path), error);
  return error ? std::nullopt : std::optional(target.string());
}

void LocalStore::Write(const std::string& path, std::string_view bytes) {
  WriteNew(SystemPath(path), bytes);
}

void LocalStore::Sync(const std::vector<std::string>& paths) {
  std::set<std::string> folders;
  for (const std::string& path : paths) {
    const std::string local = SystemPath(path);
    if (const int code = SyncOne(local); code != 0) FailWrite(path, code);
    folders.emplace(ParentOf(local));
  }
  for (const std::string& folder : folders) {
    if (const int code = SyncOne(folder); code != 0) FailWrite(folder, code);
  }
}

PutResult LocalStore::PutIfAbsent(const std::string& path, std::string_view bytes) {
  const std::string target = SystemPath(path);
  const std::string draft = Concat(target, ".", RandomToken(), ".tmp");
  WriteNew(draft, bytes);
  int code = SyncOne(draft);
  if (code == 0 && link(draft.c_str(), target.c_str()) != 0) code = errno;
  unlink(draft.c_str());
  // On NFS a repeated request can report the link that the first one made, so the caller compares the contents.
  if (code == EEXIST || code == EIO) return PutResult::kUnknown;
  if (code != 0) FailWrite(path, code);
  return SyncOne(std::string(ParentOf(target))) == 0 ? PutResult::kCreated : PutResult::kUnknown;
}

void LocalStore::Remove(const std::string& path) {
  const std::string local = SystemPath(path);
  std::error_code error;
  // Another process may add or remove a file meanwhile.
  for (int attempt = 0; attempt < 5; ++attempt) {
    std::filesystem::remove_all(local, error);
    if (!error || error.value() == ENOTDIR) return;
  }
  if (!IsAbsent(error.value())) FailWrite(path, error.value());
}

}  // namespace lakedex
