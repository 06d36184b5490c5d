#include "table/hudi/history.h"

#include <algorithm>

#include "common/json.h"
#include "common/parallel.h"

namespace lakedex::hudi {
namespace {

struct HistoryFile {
  DataFile file;
  std::string first;
  std::string last;
};

struct Completions {
  std::map<std::string, std::string> by_instant;

  size_t MemoryBytes() const { return by_instant.size() * 160; }
};

// The folder also holds files that were merged into others, or that a failed archival left.
std::vector<HistoryFile> HistoryFiles(Store& store, const std::string& folder) {
  constexpr std::string_view kManifest = "manifest_";
  int64_t newest = -1;
  for (const std::string& name : store.List(folder)) {
    if (name.starts_with(kManifest))
      newest = std::max(newest, ParseInteger(name.substr(kManifest.size())).value_or(-1));
  }
  if (newest < 0) return {};
  const std::string path = Concat(folder, "/", kManifest, newest);
  return Parsing(path, [&] {
    const JsonDocument manifest(ReadingListed([&] { return store.Read(path); }));
    std::vector<HistoryFile> files;
    for (const Json& entry : manifest.root()["files"].Items()) {
      // first_last_level.parquet
      const std::string name = entry["fileName"].String();
      const auto words = Split(name, '_');
      if (words.size() != 3 || name.find('/') != std::string::npos) {
        Fail(ErrorKind::kCorrupt, Quote(name), " is not the name of a file of archived instants");
      }
      const auto bytes = static_cast<uint64_t>(entry["fileLen"].Integer());
      DataFile file{.name = name, .path = Concat(folder, "/", name), .bytes = bytes};
      file.GuessRows();
      files.push_back({std::move(file), std::string(words[0]), std::string(words[1])});
    }
    return files;
  });
}

Completions ReadCompletions(Host& host, const DataFile& file) {
  std::vector<Field> columns;
  for (const char* name : {"instantTime", "completionTime"}) {
    columns.emplace_back(Field{.name = name, .kind = TypeKind::kString}).IdentifyBy(name);
  }
  Completions completions;
  host.ReadRows(file, columns, MissingColumnPolicy::kFill, [&](uint64_t /*position*/, std::span<const Scalar> row) {
    if (row[0].is_null()) Fail(ErrorKind::kCorrupt, "an archived action has no instant");
    completions.by_instant.emplace(row[0].bytes(), row[row[1].is_null() ? 0 : 1].bytes());
  });
  return completions;
}

}  // namespace

std::map<std::string, std::string> ArchivedCompletions(const Io& io, const std::string& folder,
                                                       const std::set<std::string>& instants) {
  if (instants.empty()) return {};
  std::vector<HistoryFile> files = HistoryFiles(io.store, folder);
  if (std::ranges::none_of(files, [&](const HistoryFile& one) { return one.first <= *instants.begin(); })) {
    Fail(ErrorKind::kCorrupt, "The archived timeline ", Quote(folder), " lacks the write ", *instants.begin(),
         ", so it is unknown whether a compaction took in its logs. Restore that folder, or compact and clean the "
         "table.");
  }
  std::erase_if(files, [&](const HistoryFile& one) {
    const auto wanted = instants.lower_bound(one.first);
    return wanted == instants.end() || *wanted > one.last;
  });
  std::vector<std::shared_ptr<const Completions>> read(files.size());
  ParallelFor(ReadersFor(folder), files.size(), [&](size_t i) {
    const DataFile& file = files[i].file;
    read[i] = io.cache.GetOrLoad<Completions>(Concat(file.bytes, file.path), [&] {
      return Parsing(file.path, [&] { return ReadCompletions(io.host, file); });
    });
  });
  std::map<std::string, std::string> found;
  for (const auto& completions : read) {
    for (const std::string& instant : instants) {
      if (const auto one = completions->by_instant.find(instant); one != completions->by_instant.end())
        found.insert(*one);
    }
  }
  return found;
}

}  // namespace lakedex::hudi
