#include "storage/store.h"

#include <algorithm>

#include "common/calendar.h"
#include "common/error.h"
#include "common/limits.h"
#include "common/random.h"
#include "common/text.h"
#include "storage/path.h"

namespace lakedex {

std::string FileInfo::LastingVersion() const {
  return settled_ms > 0 && settled_ms > NowMillis() ? version + RandomToken() : version;
}

void FailWithoutConditionalWrites(std::string_view place, std::string_view header) {
  Fail(ErrorKind::kUnsupported, "The store at ", place, " does not honour ", header, ", so two writers could ",
       "overwrite each other's commits. Put the home on a store with conditional writes, or in a local folder.");
}

size_t ReadersFor(std::string_view path, size_t for_local) {
  return IsRemote(path) ? std::max(for_local, kRequestsAtOnce) : for_local;
}

void RequireMetadataSize(const std::string& path, uint64_t size) {
  if (size <= kMostMetadataBytes) return;
  Fail(ErrorKind::kUnsupported, Quote(path), " has ", HumanBytes(size), ", and the limit for a file of metadata is ",
       HumanBytes(kMostMetadataBytes),
       ". Have the table's writer expire old snapshots, or commit fewer files at a time.");
}

std::string Store::ReadLarge(const std::string& path) {
  try {
    return Read(path);
  } catch (const Error& error) {
    const auto info = error.kind() == ErrorKind::kUnsupported ? Stat(path) : std::nullopt;
    if (!info) throw;
    return ReadRange(path, 0, info->size);
  }
}

RangeReader Store::OpenRanges(const std::string& path) {
  return [this, path](uint64_t offset, std::span<char> out) {
    ReadRange(path, offset, out.size()).copy(out.data(), out.size());
  };
}

std::vector<StoredFile> Store::ListFiles(const std::string& folder, const Listing& listing) {
  std::vector<std::string> names = List(folder);
  std::erase_if(names, [&](const std::string& name) { return name <= listing.after; });
  if (names.size() > listing.limit) {
    std::ranges::nth_element(names, names.begin() + static_cast<ptrdiff_t>(listing.limit));
    names.resize(listing.limit);
  }
  if (listing.wanted) std::erase_if(names, std::not_fn(listing.wanted));
  std::ranges::sort(names);
  std::vector<StoredFile> files;
  for (std::string& name : names) {
    std::string path = Concat(folder, "/", name);
    if (auto info = Stat(path); info && !info->is_folder) {
      files.push_back({std::move(name), std::move(path), std::move(*info)});
    }
  }
  return files;
}

std::vector<StoredFile> Store::ListTree(const std::string& folder, size_t depth, const NameTest& wanted) {
  std::vector<StoredFile> files;
  const std::function<void(const std::string&, size_t)> walk = [&](const std::string& prefix, size_t levels) {
    for (const std::string& entry : List(prefix.empty() ? folder : Concat(folder, "/", ParentOf(prefix)))) {
      std::string name = prefix + entry;
      const bool is_wanted = wanted(name);
      if (levels == 1 && !is_wanted) continue;
      std::string path = Concat(folder, "/", name);
      auto info = Stat(path);
      if (info && info->is_folder && levels > 1) walk(name + "/", levels - 1);
      if (info && !info->is_folder && is_wanted) files.push_back({std::move(name), std::move(path), std::move(*info)});
    }
  };
  walk("", depth);
  std::ranges::sort(files, {}, &StoredFile::name);
  return files;
}

std::vector<StoredFile> Store::ListAll(const std::string& folder, const NameTest& wanted) {
  return ListTree(folder, SIZE_MAX, [&](std::string_view name) {
    if (std::ranges::count(name, '/') <= kDeepestTree) return wanted(name);
    Fail(ErrorKind::kUnsupported, Quote(folder), " goes deeper than the limit of ", kDeepestTree, " levels, at ",
         Quote(name), ". Look for a link that leads in a circle, or give a glob without **.");
  });
}

}  // namespace lakedex
