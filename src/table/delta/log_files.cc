#include "table/delta/log_files.h"

#include <algorithm>

#include "common/json.h"
#include "storage/s3/s3_store.h"

namespace lakedex::delta {
namespace {

constexpr size_t kVersionDigits = 20;

std::string PaddedVersion(int64_t version) {
  const std::string digits = std::to_string(version);
  return std::string(kVersionDigits - digits.size(), '0') + digits;
}

std::optional<int64_t> VersionIn(std::string_view name) {
  const auto version = name.find('.') == kVersionDigits ? ParseInteger(name.substr(0, kVersionDigits)) : std::nullopt;
  return version >= 0 && version <= LogFiles::kHighestVersion ? version : std::nullopt;
}

// Only S3 can list a part of a folder.
std::vector<std::string> NamesBetween(Store& store, const std::string& folder, int64_t first, int64_t last) {
  constexpr size_t kPage = 1000;
  Listing listing{.after = PaddedVersion(first), .limit = kPage};
  std::vector<std::string> names;
  if (!s3::IsS3Path(folder)) {
    names = store.List(folder);
    std::erase_if(names, [&](const std::string& name) { return name <= listing.after; });
    return names;
  }
  if (last == LogFiles::kHighestVersion) listing.limit = SIZE_MAX;
  for (;; listing.after = names.back()) {
    std::vector<StoredFile> page = store.ListFiles(folder, listing);
    for (StoredFile& file : page) names.push_back(std::move(file.name));
    if (page.size() < listing.limit || names.back() > PaddedVersion(last + 1)) return names;
  }
}

}  // namespace

LogFiles::LogFiles(Store& store, std::string folder, int64_t first, int64_t last) : folder_(std::move(folder)) {
  // By version and number of parts, then by part.
  std::map<std::pair<int64_t, int64_t>, std::map<int64_t, std::string>> parts;
  for (const std::string& name : NamesBetween(store, folder_, first, last)) {
    const auto version = VersionIn(name);
    const auto words = Split(name, '.');
    if (!version || (words.back() != "json" && words.back() != "parquet")) continue;
    const auto number = [&](size_t word) { return ParseInteger(words[word]).value_or(-1); };
    const std::string path = Concat(folder_, "/", name);
    if (words.size() == 2 && words[1] == "json") commits_.insert(*version);
    if (words.size() == 4 && words[2] == "compacted" && number(1) >= *version && number(1) <= kHighestVersion)
      compactions_[*version][number(1)] = path;
    if (words[1] != "checkpoint") continue;
    if (words.size() <= 4) checkpoints_.push_back({*version, {path}});
    if (words.size() == 5 && number(2) >= 1 && number(2) <= number(3)) parts[{*version, number(3)}][number(2)] = path;
  }
  for (const auto& [key, paths] : parts) {
    if (std::ssize(paths) != key.second) continue;
    Checkpoint& whole = checkpoints_.emplace_back(Checkpoint{key.first});
    for (const auto& [part, path] : paths) whole.parts.push_back(path);
  }
  std::ranges::sort(checkpoints_, {}, [](const Checkpoint& one) { return std::tie(one.version, one.parts); });
}

std::string LogFiles::CommitPath(const std::string& folder, int64_t version) {
  return Concat(folder, "/", PaddedVersion(version), ".json");
}

std::optional<int64_t> LogFiles::CommitVersion(std::string_view name) {
  const auto version = VersionIn(name);
  return version && name.substr(kVersionDigits) == ".json" ? version : std::nullopt;
}

int64_t LogFiles::LastCheckpoint(Store& store, const std::string& folder) {
  try {
    const std::string text = store.Read(folder + "/_last_checkpoint");
    return std::clamp<int64_t>(JsonDocument(text).root()["version"].Integer(), 0, kHighestVersion);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kInterrupted || error.kind() == ErrorKind::kStorage) throw;
    return 0;
  }
}

int64_t LogFiles::newest() const {
  return std::max(commits_.empty() ? -1 : *commits_.rbegin(), checkpoints_.empty() ? -1 : checkpoints_.back().version);
}

std::vector<LogFiles::Checkpoint> LogFiles::CheckpointsUpTo(int64_t version) const {
  const auto later = std::ranges::upper_bound(checkpoints_, version, {}, &Checkpoint::version);
  return {std::make_reverse_iterator(later), checkpoints_.rend()};
}

LogFiles::Segment LogFiles::SegmentOf(const Checkpoint& start, int64_t version) const {
  Segment segment{start.parts};
  for (int64_t next = start.version + 1; next <= version;) {
    const auto from_here = compactions_.find(next);
    // The commits come first, since some writers leave a compaction's actions unreconciled.
    if (commits_.contains(next)) {
      segment.commits.push_back(CommitPath(folder_, next++));
    } else if (from_here != compactions_.end() && from_here->second.begin()->first <= version) {
      const auto longest = std::prev(from_here->second.upper_bound(version));
      segment.commits.push_back(longest->second);
      next = longest->first + 1;
    } else {
      Fail(version == newest() ? ErrorKind::kCorrupt : ErrorKind::kNotFound, "Version ", version,
           " of the table cannot be read, since ", Quote(CommitPath(folder_, next)), " is missing.");
    }
  }
  return segment;
}

}  // namespace lakedex::delta
