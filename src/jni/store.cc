#include "jni/store.h"

#include <algorithm>

#include "common/bytes.h"
#include "common/limits.h"
#include "storage/path.h"

namespace lakedex::jni {
namespace {

FileInfo ReadInfo(ByteReader& in) {
  return {in.Varint() != 0, in.Varint(), in.Zigzag(), std::string(in.String())};
}

}  // namespace

std::string JvmStore::Ask(std::string_view name, const std::string& path, std::string_view rest) const {
  std::string arguments;
  PutString(arguments, name);
  PutString(arguments, path);
  return jvm_.Ask("store", arguments.append(rest));
}

std::optional<FileInfo> JvmStore::Stat(const std::string& path) {
  if (!IsRemote(path)) return LocalStore::Stat(path);
  const std::string answer = Ask("stat", path);
  ByteReader in(answer);
  return in.done() ? std::nullopt : std::optional(ReadInfo(in));
}

std::string JvmStore::Read(const std::string& path) {
  if (!IsRemote(path)) return LocalStore::Read(path);
  std::string limit;
  PutVarint(limit, kMostMetadataBytes);
  // The file's size, and unless that is past the limit its bytes.
  std::string answer = Ask("read", path, limit);
  ByteReader in(answer);
  RequireMetadataSize(path, in.Varint());
  return std::move(answer.erase(0, answer.size() - in.rest().size()));
}

std::string JvmStore::ReadRange(const std::string& path, uint64_t offset, uint64_t size) {
  if (!IsRemote(path)) return LocalStore::ReadRange(path, offset, size);
  std::string range;
  PutVarint(range, offset);
  PutVarint(range, size);
  return Ask("read_range", path, range);
}

RangeReader JvmStore::OpenRanges(const std::string& path) {
  // NOLINTNEXTLINE(bugprone-parent-virtual-call)
  return IsRemote(path) ? Store::OpenRanges(path) : LocalStore::OpenRanges(path);
}

std::vector<StoredFile> JvmStore::Entries(const std::string& folder, bool deep) const {
  const std::string answer = Ask(deep ? "list_tree" : "list", folder);
  std::vector<StoredFile> entries;
  for (ByteReader in(answer); !in.done();) {
    const std::string name(in.String());
    entries.push_back({name, Concat(folder, "/", name), ReadInfo(in)});
  }
  std::ranges::sort(entries, {}, &StoredFile::name);
  return entries;
}

std::vector<std::string> JvmStore::List(const std::string& folder) {
  if (!IsRemote(folder)) return LocalStore::List(folder);
  std::vector<std::string> names;
  for (StoredFile& entry : Entries(folder, false)) names.push_back(std::move(entry.name));
  return names;
}

std::vector<StoredFile> JvmStore::ListFiles(const std::string& folder, const Listing& listing) {
  if (!IsRemote(folder)) return LocalStore::ListFiles(folder, listing);
  std::vector<StoredFile> files = Entries(folder, false);
  std::erase_if(files, [&](const StoredFile& file) { return file.name <= listing.after; });
  files.resize(std::min(files.size(), listing.limit));
  std::erase_if(files, [&](const StoredFile& file) {
    return file.info.is_folder || (listing.wanted && !listing.wanted(file.name));
  });
  return files;
}

std::vector<StoredFile> JvmStore::ListTree(const std::string& folder, size_t depth, const NameTest& wanted) {
  if (!IsRemote(folder)) return LocalStore::ListTree(folder, depth, wanted);
  std::vector<StoredFile> files = Entries(folder, depth > 1);
  std::erase_if(files, [&](const StoredFile& file) {
    return file.info.is_folder || Split(file.name, '/').size() > depth || !wanted(file.name);
  });
  return files;
}

void JvmStore::Write(const std::string& path, std::string_view bytes) {
  if (!IsRemote(path)) return LocalStore::Write(path, bytes);
  Ask("write", path, bytes);
}

// A remote file is durable once it is closed.
void JvmStore::Sync(const std::vector<std::string>& paths) {
  if (!paths.empty() && !IsRemote(paths.front())) LocalStore::Sync(paths);
}

PutResult JvmStore::PutIfAbsent(const std::string& path, std::string_view bytes) {
  if (!IsRemote(path)) return LocalStore::PutIfAbsent(path, bytes);
  return Ask("put_if_absent", path, bytes).at(0) != 0 ? PutResult::kCreated : PutResult::kUnknown;
}

void JvmStore::Remove(const std::string& path) {
  if (!IsRemote(path)) return LocalStore::Remove(path);
  Ask("remove", path);
}

}  // namespace lakedex::jni
