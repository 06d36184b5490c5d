#include "table/iceberg/numbered_files.h"

#include <algorithm>
#include <utility>

#include "common/parallel.h"
#include "table/iceberg/metadata.h"

namespace lakedex::iceberg {
namespace {

using TableUuid = CachedText<struct TableUuidTag>;

constexpr size_t kAtEachEnd = 8;
constexpr size_t kListed = 32;

using Numbered = std::pair<int64_t, std::string>;

// Empty if the file does not say, or cannot be read: an old file need not be intact.
std::string UuidOf(const Io& io, const std::string& path) {
  const auto file = io.store.Stat(path);
  if (!file) return "";
  const auto read = [&]() -> TableUuid {
    constexpr uint64_t kHeadBytes = 2048;
    constexpr std::string_view kMember = "\"table-uuid\"";
    constexpr size_t kUuidLetters = 36;
    try {
      const std::string head = io.store.ReadRange(path, 0, std::min(file->size, kHeadBytes));
      const size_t member = head.find(kMember);
      const size_t quote = member == std::string::npos ? member : head.find('"', member + kMember.size());
      if (quote != std::string::npos && head.find('"', quote + 1) == quote + 1 + kUuidLetters) {
        return {AsciiLower(head.substr(quote + 1, kUuidLetters))};
      }
      return {TableMetadata(io.store, path).uuid()};
    } catch (const Error&) {
      return {};
    }
  };
  return io.cache.GetOrLoad<TableUuid>(Concat(path, file->version), read)->text;
}

// Reading every file of a long history would take too long. A second table shows at an end of the numbers, or by
// repeating one.
void RequireOneTable(const Io& io, const std::string& folder, const std::vector<Numbered>& files) {
  constexpr size_t kMostRepeats = 16;
  std::vector<std::string> names;
  size_t repeats = 0;
  for (size_t i = 0; i + 1 < files.size(); ++i) {
    const bool repeated = files[i].first == files[i + 1].first || (i > 0 && files[i].first == files[i - 1].first);
    if (i >= kAtEachEnd && i + kAtEachEnd < files.size() && (!repeated || ++repeats > kMostRepeats)) continue;
    names.push_back(files[i].second);
  }
  if (names.empty()) return;
  names.push_back(files.back().second);
  std::vector<std::string> uuids(names.size());
  ParallelFor(ReadersFor(folder), names.size(),
              [&](size_t i) { uuids[i] = UuidOf(io, Concat(folder, "/", names[i])); });
  for (size_t i = 0; i < names.size(); ++i) {
    if (uuids[i].empty() || uuids.back().empty() || uuids[i] == uuids.back()) continue;
    throw AmbiguousFolder(Concat(Quote(folder), " holds the metadata of two tables: ", names[i], " and ", names.back(),
                                 " have different UUIDs. Give the metadata file that you mean."),
                          std::nullopt);
  }
}

// `files` is sorted.
void RequireNoTie(const std::string& folder, const std::vector<Numbered>& files) {
  const size_t count = files.size();
  if (count < 2 || files[count - 2].first != files.back().first) return;
  throw AmbiguousFolder(
      Concat("Cannot tell the table's current state from ", Quote(folder), ": ", files[count - 2].second, " and ",
             files.back().second, " have the same number. Give the metadata file that you mean."),
      files.back().first);
}

// How the names of this file's number and of the next one start, in the order of their bytes.
std::pair<std::string, std::string> StartsAround(const std::string& name) {
  const std::string own = name.substr(0, name.find_first_of("-."));
  const std::string digits = std::to_string(static_cast<uint64_t>(MetadataNumber(name).value_or(0)) + 1);
  const size_t padding =
      std::max<size_t>(own.starts_with('v') ? 1 : 0, own.size() - std::min(own.size(), digits.size()));
  const std::string next = own.substr(0, padding) + digits;
  return std::minmax(own, next);
}

}  // namespace

size_t NewestFile::MemoryBytes() const {
  return sizeof(NewestFile) + ((first_names.size() + 1) * (sizeof(std::string) + name.size()));
}

bool IsCommitByName(std::string_view name) {
  return name.starts_with('v') && name.find('-') == std::string_view::npos && MetadataNumber(name);
}

NewestFile HighestNumbered(const Io& io, const std::string& folder, const std::string& earlier) {
  constexpr size_t kManyNames = 1000;
  std::vector<std::string> names = io.store.List(folder);
  const bool goes_on = names.size() > kManyNames && std::ranges::find(names, earlier) != names.end();
  const int64_t checked_below = goes_on ? MetadataNumber(earlier).value_or(0) : 0;
  NewestFile newest{.is_certain = true};
  std::vector<Numbered> files;
  for (std::string& name : names) {
    const int64_t number = MetadataNumber(name).value_or(-1);
    if (number < 0) continue;
    newest.is_certain = newest.is_certain && IsCommitByName(name);
    // A table that is made anew in the same folder starts at the lowest numbers.
    if (number >= checked_below || std::cmp_less(number, kAtEachEnd)) files.emplace_back(number, std::move(name));
  }
  if (files.empty()) return {};
  std::ranges::sort(files);
  RequireOneTable(io, folder, files);
  RequireNoTie(folder, files);
  newest.name = files.back().second;
  newest.first_names.resize(std::min(files.size(), kListed));
  std::ranges::sort(files, {}, &Numbered::second);
  for (size_t i = 0; i < newest.first_names.size(); ++i) newest.first_names[i] = std::move(files[i].second);
  return newest;
}

std::string HighestOfTable(const Io& io, const std::string& folder, const std::string& uuid) {
  std::vector<Numbered> all;
  for (std::string& name : io.store.List(folder)) {
    if (const auto number = MetadataNumber(name)) all.emplace_back(*number, std::move(name));
  }
  std::ranges::sort(all, std::greater());
  std::vector<Numbered> highest;
  for (const Numbered& file : all) {
    if (!highest.empty() && file.first < highest.front().first) break;
    if (UuidOf(io, Concat(folder, "/", file.second)) == uuid) highest.push_back(file);
  }
  RequireNoTie(folder, highest);
  return highest.empty() ? "" : highest.front().second;
}

std::optional<MetadataFile> NewestSince(const Io& io, const std::string& folder, const NewestFile& known) {
  std::vector<StoredFile> files;
  if (!known.first_names.empty()) files = io.store.ListFiles(folder, {.limit = kListed});
  const auto is_strange = [&](const StoredFile& file) {
    return MetadataNumber(file.name) && !std::ranges::binary_search(known.first_names, file.name);
  };
  if (std::ranges::any_of(files, is_strange)) return std::nullopt;
  for (std::string name = known.name;; files.clear()) {
    const auto starts = StartsAround(name);
    const auto reaches = [&] { return files.size() < kListed || files.back().name >= starts.second + "/"; };
    if (files.empty() || !reaches()) {
      const std::string prefix(starts.first.begin(), std::ranges::mismatch(starts.first, starts.second).in1);
      files = io.store.ListFiles(folder, {.after = starts.first, .limit = kListed, .prefix = prefix});
    }
    if (!reaches()) return std::nullopt;
    const int64_t number = MetadataNumber(name).value_or(0);
    std::erase_if(files, [&](const StoredFile& file) { return MetadataNumber(file.name) < number; });
    if (files.size() == 1 && files[0].name == name) return MetadataFile{files[0].path, files[0].info.version};
    const auto next = std::ranges::find_if(files, [&](const StoredFile& file) {
      return IsCommitByName(file.name) && MetadataNumber(file.name).value_or(0) - 1 == number;
    });
    if (!known.is_certain || next == files.end()) return std::nullopt;
    name = next->name;
  }
}

}  // namespace lakedex::iceberg
