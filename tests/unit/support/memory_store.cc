#include "support/memory_store.h"

#include <mutex>
#include <set>

#include "common/error.h"

namespace lakedex::testing {
namespace {

// Not a member, so that a store can be copied.
std::recursive_mutex all_stores;

}  // namespace

MemoryStore::File& MemoryStore::Require(const std::string& path) {
  const auto found = files.find(path);
  if (found == files.end()) Fail(ErrorKind::kNotFound, "Cannot read ", Quote(path), ": it is not there.");
  return found->second;
}

std::optional<FileInfo> MemoryStore::Stat(const std::string& path) {
  const std::scoped_lock lock(all_stores);
  if (const auto found = files.find(path); found != files.end()) {
    return FileInfo{.size = found->second.bytes.size(), .version = std::to_string(found->second.version)};
  }
  return List(path).empty() ? std::nullopt : std::optional(FileInfo{.is_folder = true});
}

std::string MemoryStore::Read(const std::string& path) {
  const std::scoped_lock lock(all_stores);
  return Require(path).bytes;
}

std::string MemoryStore::ReadRange(const std::string& path, uint64_t offset, uint64_t size) {
  const std::scoped_lock lock(all_stores);
  const std::string& bytes = Require(path).bytes;
  if (size > bytes.size() || offset > bytes.size() - size)
    Fail(ErrorKind::kCorrupt, Quote(path), " is damaged: it ends too early");
  return bytes.substr(offset, size);
}

std::vector<std::string> MemoryStore::List(const std::string& folder) {
  const std::scoped_lock lock(all_stores);
  const std::string prefix = folder + "/";
  std::set<std::string> names;
  for (auto at = files.lower_bound(prefix); at != files.end() && at->first.starts_with(prefix); ++at) {
    names.insert(at->first.substr(prefix.size(), at->first.find('/', prefix.size()) - prefix.size()));
  }
  return {names.begin(), names.end()};
}

void MemoryStore::Write(const std::string& path, std::string_view bytes) {
  const std::scoped_lock lock(all_stores);
  files[path] = {std::string(bytes), ++versions_};
}

void MemoryStore::Sync(const std::vector<std::string>& paths) {
  const std::scoped_lock lock(all_stores);
  for (const std::string& path : paths) Require(path).is_durable = true;
}

PutResult MemoryStore::PutIfAbsent(const std::string& path, std::string_view bytes) {
  const std::scoped_lock lock(all_stores);
  const bool created = files.try_emplace(path, File{std::string(bytes), ++versions_, true}).second;
  return created ? PutResult::kCreated : PutResult::kExists;
}

void MemoryStore::Remove(const std::string& path) {
  const std::scoped_lock lock(all_stores);
  std::erase_if(files, [&](const auto& file) { return file.first == path || file.first.starts_with(path + "/"); });
}

void MemoryStore::CutPower() {
  std::erase_if(files, [](const auto& file) { return !file.second.is_durable; });
}

}  // namespace lakedex::testing
