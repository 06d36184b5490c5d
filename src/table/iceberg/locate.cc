#include "table/iceberg/locate.h"

#include <array>
#include <chrono>
#include <thread>

#include "common/calendar.h"
#include "common/parallel.h"
#include "storage/azure_url.h"
#include "storage/path.h"
#include "storage/s3/s3_store.h"
#include "table/iceberg/numbered_files.h"

namespace lakedex::iceberg {
namespace {

using HintedPath = CachedText<struct HintedPathTag>;

constexpr std::array kEndings = {".metadata.json", ".gz.metadata.json", ".metadata.json.gz"};

bool NamesMetadataFile(std::string_view source) {
  return source.ends_with(".json") || source.ends_with(".json.gz");
}

bool HasMetadata(Store& store, const std::string& folder) {
  const auto is_metadata = [](const std::string& name) { return MetadataNumber(name).has_value(); };
  return store.Stat(folder + "/version-hint.text") || std::ranges::any_of(store.List(folder), is_metadata);
}

[[noreturn]] void FailNotATable(const std::string& source) {
  Fail(ErrorKind::kNotFound, Quote(source),
       " is not an Iceberg table: there is no numbered metadata file. Give the folder ",
       "that holds 'metadata', or a .metadata.json file.");
}

// Finds the current file among a table's metadata.
class MetadataFolder {
 public:
  MetadataFolder(const Io& io, std::string source, std::string folder, bool may_guess)
      : io_(io), source_(std::move(source)), folder_(std::move(folder)), may_guess_(may_guess) {}

  MetadataFile Local(const FileInfo& info) const {
    if (auto hinted = Hinted()) return {*hinted};
    auto newest = io_.cache.Find<NewestFile>(Key());
    if (!newest || newest->folder_version.empty() || newest->folder_version != info.version) {
      // A second change within one tick of the file system's clock leaves the folder's version as it is.
      const int64_t tick_ms = info.modified_ms % 1000 == 0 ? 2100 : 25;
      const bool settled = NowMillis() - info.modified_ms > tick_ms;
      NewestFile listed = HighestNumbered(io_, folder_, newest ? newest->name : "");
      if (settled) listed.folder_version = info.version;
      newest = Remember(std::move(listed));
    }
    return Accept(*newest);
  }

  // Each question costs a request.
  MetadataFile Remote() const {
    if (const auto known = io_.cache.Find<NewestFile>(Key()); known && (known->is_certain || may_guess_)) {
      if (auto file = NewestSince(io_, folder_, *known)) {
        NewestFile newest = *known;
        newest.name = NameOf(file->path);
        if (newest.name != known->name) Remember(std::move(newest));
        return *file;
      }
    }
    io_.cache.Erase<NewestFile>(Key());
    const auto hinted = Hinted();
    if (!hinted) {
      NewestFile listed = HighestNumbered(io_, folder_);
      MetadataFile file = Accept(listed);
      Remember(std::move(listed));
      return file;
    }
    const std::string name(NameOf(*hinted));
    if (IsCommitByName(name) && (s3::IsS3Path(folder_) || IsAzurePath(folder_))) Remember({name, true});
    return {*hinted};
  }

 private:
  std::string Key() const { return "newest iceberg " + folder_; }

  std::shared_ptr<const NewestFile> Remember(NewestFile newest) const {
    return io_.cache.Put<NewestFile>(Key(), std::make_shared<NewestFile>(std::move(newest)));
  }

  MetadataFile Accept(const NewestFile& newest) const {
    if (newest.name.empty()) FailNotATable(source_);
    if (newest.is_certain || may_guess_) return {Concat(folder_, "/", newest.name)};
    Fail(ErrorKind::kUsage, "Only its catalog knows the current state of ", Quote(source_),
         ", and the highest-numbered metadata file, ", newest.name, ", could be of a commit that failed. ",
         "ATTACH the catalog and give the table's name, or give the metadata file that the catalog names ",
         "(table.metadata_location in PyIceberg). To accept the guess, SET lakedex_guess_version = true, ",
         "or set LAKEDEX_GUESS_VERSION=1.");
  }

  std::optional<std::string> Hinted() const {
    const std::string hint = folder_ + "/version-hint.text";
    auto path = ThroughHint(io_, hint, "", [&] { return NamedByHint(hint); });
    // A writer changes the hint after its commit, and may fail to.
    while (path && IsCommitByName(NameOf(*path))) {
      const auto next = CommitAfter(MetadataNumber(NameOf(*path)).value_or(0));
      if (!next) break;
      path = next;
    }
    return path;
  }

  std::optional<std::string> CommitAfter(uint64_t number) const {
    const auto path = [&](size_t i) { return Concat(folder_, "/v", number + 1, kEndings.at(i)); };
    std::array<bool, kEndings.size()> exists{};
    ParallelFor(ReadersFor(folder_), exists.size(),
                [&](size_t i) { exists.at(i) = io_.store.Stat(path(i)).has_value(); });
    const auto* found = std::ranges::find(exists, true);
    return found == exists.end() ? std::nullopt : std::optional(path(found - exists.begin()));
  }

  // Empty for an empty hint.
  std::string NamedByHint(const std::string& path) const {
    std::string hint = io_.store.Read(path);
    std::erase_if(hint, [](char letter) { return static_cast<uint8_t>(letter) <= ' '; });
    if (hint.empty()) return "";
    for (const char* ending : {kEndings[0], kEndings[1], kEndings[2], ""}) {
      for (const char* prefix : {"/v", "/"}) {
        std::string named = Concat(folder_, prefix, hint, ending);
        if (hint.find('/') == std::string::npos && io_.store.Stat(named)) return named;
      }
    }
    // The hint may lag so far that its file has expired.
    if (const auto number = ParseInteger(hint)) {
      const NewestFile newest = HighestNumbered(io_, folder_);
      if (newest.is_certain && MetadataNumber(newest.name) > number) return Concat(folder_, "/", newest.name);
    }
    Fail(ErrorKind::kNotFound, Quote(path), " names the version ", Quote(hint),
         ", which has no metadata file. Correct the hint, or give the metadata file.");
  }

  const Io& io_;
  std::string source_;
  std::string folder_;
  bool may_guess_;
};

MetadataFile CurrentMetadata(const Io& io, const std::string& source, bool may_guess) {
  std::string folder = source + "/metadata";
  if (IsRemote(source)) {
    if (NamesMetadataFile(source)) return {source};
    return MetadataFolder(io, source, NameOf(source) == "metadata" ? source : folder, may_guess).Remote();
  }
  auto info = io.store.Stat(folder);
  if (!info || !info->is_folder) {
    folder = source;
    info = io.store.Stat(source);
  }
  if (!info) Fail(ErrorKind::kNotFound, "There is no table at ", Quote(source), ": the path does not exist.");
  if (info->is_folder) return MetadataFolder(io, source, folder, may_guess).Local(*info);
  if (!NamesMetadataFile(source)) FailNotATable(source);
  return {source};
}

MetadataFile CurrentMetadataOf(const Io& io, const std::string& source, bool may_guess, const std::string& table_id) {
  try {
    return CurrentMetadata(io, source, may_guess);
  } catch (const AmbiguousFolder& doubt) {
    if (!may_guess || table_id.empty() || doubt.tied_number) throw;
    const std::string folder = NameOf(source) == "metadata" ? source : source + "/metadata";
    const std::string name = HighestOfTable(io, folder, table_id);
    if (name.empty()) throw;
    return {Concat(folder, "/", name)};
  }
}

}  // namespace

// A hint says nothing of the version of the file that it names: a table that is made anew repeats both.
std::optional<std::string> ThroughHint(const Io& io, const std::string& hint, std::string_view rule,
                                       const std::function<std::string()>& resolve) {
  const auto info = io.store.Stat(hint);
  if (!info) return std::nullopt;
  const std::string key = Concat("hint ", rule, hint, info->version);
  if (const auto known = IsRemote(hint) ? io.cache.Find<HintedPath>(key) : nullptr) return known->text;
  std::string path = resolve();
  if (path.empty()) return std::nullopt;
  if (IsRemote(hint)) io.cache.Put<HintedPath>(key, std::make_shared<HintedPath>(HintedPath{path}));
  return path;
}

bool IsAt(Store& store, const std::string& root) {
  return HasMetadata(store, root + "/metadata") || (NameOf(root) == "metadata" && HasMetadata(store, root));
}

std::shared_ptr<const Snapshot> Open(const Io& io, const std::string& path, const Source& source,
                                     const SnapshotChoice& choice) {
  // Some writers make the metadata file under its final name, so a reader can meet one that is half written.
  constexpr int kAttempts = 20;
  constexpr int64_t kBeingWrittenMs = 1000;
  for (int attempt = 1;; ++attempt) {
    const MetadataFile file = CurrentMetadataOf(io, path, source.may_guess_version, source.table_id);
    try {
      return OpenMetadata(io, file, choice, PathRule::kFollowMoves);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kCorrupt || file.path == path || attempt == kAttempts) throw;
      if (const auto info = io.store.Stat(file.path); info && NowMillis() - info->modified_ms > kBeingWrittenMs) throw;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

}  // namespace lakedex::iceberg
