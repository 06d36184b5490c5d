#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace lakedex {

struct FileInfo {
  bool is_folder = false;
  uint64_t size = 0;
  int64_t modified_ms = 0;
  // Differs after the file was replaced or changed, or a folder's names changed.
  std::string version;
  // Whether the store keeps a file's bytes after it was removed.
  bool keeps_versions = false;
  // Where a version is only a size and a coarse time: until then, a change might leave it as it is.
  int64_t settled_ms = 0;

  // Stands for the bytes that are read from now on. Before the version has settled, it equals no other.
  std::string LastingVersion() const;
};

struct StoredFile {
  std::string name;
  std::string path;
  FileInfo info;
};

using NameTest = std::function<bool(std::string_view name)>;

// Of the first `limit` names after `after`, in the order of their bytes, those that `wanted` accepts.
struct Listing {
  NameTest wanted;
  std::string after;
  size_t limit = SIZE_MAX;
  // Azure cannot start at `after`. To keep its answer short, it leaves out the names that do not start with this.
  std::string prefix;
};

// A remote store answers slowly, but many requests at a time.
constexpr size_t kRequestsAtOnce = 16;

// The threads worth using for small reads under `path`, given that `for_local` are for local ones.
size_t ReadersFor(std::string_view path, size_t for_local = 1);

// Fills `out` with a file's bytes from `offset` on. It fails as Store::ReadRange does.
using RangeReader = std::function<void(uint64_t offset, std::span<char> out)>;

struct PartOfFile {
  std::string path;
  uint64_t offset;
  uint64_t size;
};

// For a store's Read, as soon as it knows the size.
void RequireMetadataSize(const std::string& path, uint64_t size);

// For a store that has taken a second write of one name, despite `header`.
[[noreturn]] void FailWithoutConditionalWrites(std::string_view place, std::string_view header);

enum class PutResult : uint8_t { kCreated, kExists, kUnknown };

// All of the core's I/O. Thread-safe. Failures are an Error that names the path: kNotFound or kStorage.
class Store {
 public:
  virtual ~Store() = default;

  virtual std::optional<FileInfo> Stat(const std::string& path) = 0;
  // For metadata: a file of more than kMostMetadataBytes is kUnsupported.
  virtual std::string Read(const std::string& path) = 0;
  // Exactly `size` bytes; a shorter file is kCorrupt.
  virtual std::string ReadRange(const std::string& path, uint64_t offset, uint64_t size) = 0;
  // A whole file of any size.
  std::string ReadLarge(const std::string& path);
  // For many small reads of one file. The store must outlive the reader.
  virtual RangeReader OpenRanges(const std::string& path);
  // A hint that these parts of local files will be read next, so that a disk can fetch them together. It never fails.
  virtual void Announce(size_t /*count*/, const std::function<PartOfFile(size_t)>& /*part*/) {}
  // The names directly under a folder, in any order. A missing folder is empty.
  virtual std::vector<std::string> List(const std::string& folder) = 0;
  // The files directly under a folder, by name.
  virtual std::vector<StoredFile> ListFiles(const std::string& folder, const Listing& listing);
  // The files at most `depth` levels under a folder, whose names there `wanted` accepts, by name.
  virtual std::vector<StoredFile> ListTree(const std::string& folder, size_t depth, const NameTest& wanted);
  // The same at any depth. A tree of more than kDeepestTree levels is kUnsupported.
  std::vector<StoredFile> ListAll(const std::string& folder, const NameTest& wanted);

  // Makes a file under a name that nobody else uses, and its folders. It may be lost in a power cut until Sync.
  virtual void Write(const std::string& path, std::string_view bytes) = 0;
  virtual void Sync(const std::vector<std::string>& paths) = 0;
  // Publishes the whole file durably in one step, unless the name is taken. It throws only if it published nothing.
  virtual PutResult PutIfAbsent(const std::string& path, std::string_view bytes) = 0;
  // These follow no link, and take a missing path as removed.
  virtual void Remove(const std::string& path) = 0;
  virtual void RemoveFolder(const std::string& folder) { Remove(folder); }
};

}  // namespace lakedex
