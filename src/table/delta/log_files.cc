#include "table/delta/log_files.h"

#include "common/error.h"
#include "storage/path.h"

namespace lakedex::delta {
namespace {

constexpr size_t kVersionDigits = 20;
// It leaves room to count on.
constexpr int64_t kHighestVersion = INT64_MAX / 2;

}  // namespace

LogFiles::LogFiles(Store& store, std::string folder) : folder_(std::move(folder)) {
  // By version and number of parts, then by part.
  std::map<std::pair<int64_t, int64_t>, std::map<int64_t, std::string>> parts;
  for (const std::string& name : store.List(folder_)) {
    const auto words = Split(name, '.');
    const auto version = words.front().size() == kVersionDigits ? ParseInteger(words.front()) : std::nullopt;
    if (version.value_or(-1) < 0 || version > kHighestVersion || (words.back() != "json" && words.back() != "parquet"))
      continue;
    const auto number = [&](size_t word) { return ParseInteger(words[word]).value_or(-1); };
    const std::string path = Concat(folder_, "/", name);
    if (words.size() == 2 && words[1] == "json") commits_.insert(*version);
    if (words.size() == 4 && words[2] == "compacted" && number(1) >= *version && number(1) <= kHighestVersion)
      compactions_[*version][number(1)] = path;
    if (words[1] != "checkpoint") continue;
    if (words.size() <= 4) parts[{*version, 1}][1] = path;
    if (words.size() == 5 && number(2) >= 1 && number(2) <= number(3)) parts[{*version, number(3)}][number(2)] = path;
  }
  for (const auto& [key, paths] : parts) {
    if (std::ssize(paths) != key.second || checkpoints_.contains(key.first)) continue;
    for (const auto& [part, path] : paths) checkpoints_[key.first].push_back(path);
  }
  if (commits_.empty() && checkpoints_.empty()) {
    Fail(ErrorKind::kNotFound, Quote(ParentOf(folder_)), " is not a Delta table: it has no commit in _delta_log.");
  }
}

std::string LogFiles::CommitPath(const std::string& folder, int64_t version) {
  const std::string digits = std::to_string(version);
  return Concat(folder, "/", std::string(kVersionDigits - digits.size(), '0'), digits, ".json");
}

int64_t LogFiles::newest() const {
  return std::max(commits_.empty() ? 0 : *commits_.rbegin(), checkpoints_.empty() ? 0 : checkpoints_.rbegin()->first);
}

LogFiles::Segment LogFiles::SegmentOf(int64_t version) const {
  if (version < 0 || version > newest()) {
    Fail(ErrorKind::kNotFound, "The table has no version ", version, ". Its newest is ", newest(), ".");
  }
  Segment segment;
  int64_t next = 0;
  if (auto later = checkpoints_.upper_bound(version); later != checkpoints_.begin()) {
    segment.checkpoint = (--later)->second;
    next = later->first + 1;
  }
  while (next <= version) {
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
