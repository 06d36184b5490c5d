#include "table/delta/replay.h"

#include <span>

#include "common/parallel.h"
#include "storage/path.h"

namespace lakedex::delta {
namespace {

// What one file of the log says.
struct Actions {
  std::vector<std::shared_ptr<const AddedFile>> added;
  // Names, with the ids of their vectors.
  std::vector<std::pair<std::string, std::string>> removed;
  std::vector<std::string> sidecars;
  // The whole actions. Only the newest count, so older ones may be beyond this reader.
  std::string metadata;
  std::string protocol;
  size_t count = 0;
  // For a compaction, whose first action on a file is its newest: the names, with vectors, that were met.
  std::optional<std::set<std::string>> met;

  void Add(std::string_view line) {
    const JsonDocument document(line);
    const Json action = document.root();
    if (!action.is_object()) Fail(ErrorKind::kCorrupt, "a line is not an action");
    ++count;
    if (const Json file = action[action["add"].is_null() ? "remove" : "add"]; met && !file.is_null()) {
      if (!met->insert(file["path"].String() + VectorRef::Of(file["deletionVector"]).id()).second) return;
    }
    // Some checkpoints have a struct of NULLs in place of a NULL.
    if (!action["add"].Members().empty()) added.push_back(std::make_shared<AddedFile>(AddedFile::Of(action["add"])));
    if (const Json remove = action["remove"]; !remove.is_null()) {
      removed.emplace_back(FileName(remove["path"].Text()), VectorRef::Of(remove["deletionVector"]).id());
    }
    if (!action["sidecar"]["path"].is_null()) sidecars.push_back(FileName(action["sidecar"]["path"].Text()));
    if (!action["metaData"].Members().empty()) metadata = line;
    if (!action["protocol"].Members().empty()) protocol = line;
  }
};

// Keeps only the fields that a reader needs.
void KeepOnly(std::vector<Field>& fields, const std::set<std::string_view>& names) {
  std::erase_if(fields, [&](const Field& field) { return !names.contains(field.name); });
}

std::vector<Field> CheckpointColumns(std::vector<Field> columns) {
  KeepOnly(columns, {"add", "metaData", "protocol", "sidecar"});
  for (Field& column : columns) {
    if (column.name != "add") continue;
    for (Field& child : column.children) {
      if (child.name == "stats_parsed") KeepOnly(child.children, {"numRecords"});
    }
    KeepOnly(column.children,
             {"path", "partitionValues", "size", "modificationTime", "stats", "stats_parsed", "deletionVector"});
    std::erase_if(column.children, [](const Field& child) { return child.is_nested() && child.children.empty(); });
  }
  if (columns.empty()) Fail(ErrorKind::kCorrupt, "it is not a checkpoint");
  return columns;
}

Actions ReadActions(const Io& io, const std::string& path) {
  io.host.CheckInterrupt();
  Actions actions;
  if (path.ends_with(".compacted.json")) actions.met.emplace();
  Parsing(path, [&] {
    if (path.ends_with(".parquet")) {
      const auto info = io.store.Stat(path);
      if (!info) Fail(ErrorKind::kCorrupt, "it is missing");
      if (info->size == 0) Fail(ErrorKind::kCorrupt, "it is empty");
      const DataFile file{
          .path = path, .bytes = info->size, .generation = static_cast<int64_t>(Fingerprint(info->version))};
      io.host.ReadAsJson(file, CheckpointColumns(io.host.Describe(file).columns),
                         [&](std::string_view row) { actions.Add(row); });
      return;
    }
    const std::string text = ReadingListed([&] { return io.store.Read(path); });
    for (const std::string_view line : Split(text, '\n')) {
      if (line.find_first_not_of(" \t\r") != std::string_view::npos) actions.Add(line);
    }
    if (actions.count == 0) Fail(ErrorKind::kCorrupt, "it is empty");
  });
  return actions;
}

void Summarize(Bucket& bucket) {
  constexpr size_t kBytesPerFile = sizeof(AddedFile) + 128;
  std::string identities;
  std::string rest;
  for (const auto& [name, file] : bucket.files) {
    identities +=
        Concat(name, "\n", file->bytes, " ", file->modified_ms, " ", file->rows ? Concat(*file->rows) : "", "\n");
    for (const auto& [column, value] : file->partition) PutString(identities, Concat(column, "=", value));
    rest += Concat(Fingerprint(file->statistics), file->vector.id());
    bucket.rows += file->rows.value_or(0);
    bucket.has_vectors = bucket.has_vectors || !file->vector.storage.empty();
    bucket.memory_bytes += kBytesPerFile + name.size() + file->statistics.size();
  }
  bucket.digest = Digest128(identities);
  bucket.full_digest = Digest128(bucket.digest + rest);
}

class Replayer {
 public:
  Replayer(const Io& io, const TableState& base) : io_(io), state_(base) {}

  // Several at a time, but not so many that their actions fill the memory.
  void Apply(std::span<const std::string> paths) {
    constexpr size_t kFilesAtOnce = 64;
    while (!paths.empty()) {
      std::vector<Actions> read(std::min(kFilesAtOnce, paths.size()));
      ParallelFor(ReadersFor(paths.front(), io_.host.threads()), read.size(),
                  [&](size_t i) { read[i] = ReadActions(io_, paths[i]); });
      for (size_t i = 0; i < read.size(); ++i) Apply(paths[i], std::move(read[i]));
      paths = paths.subspan(read.size());
    }
  }

  void StartFrom(const std::vector<std::string>& checkpoint) {
    try {
      Apply(checkpoint);
      if (protocol_.second.empty() || metadata_.second.empty()) {
        Fail(ErrorKind::kCorrupt, Quote(checkpoint.front()), " is damaged: it lacks the protocol or the schema");
      }
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kInterrupted) throw;
      throw UnusableCheckpoint();
    } catch (const std::exception&) {
      throw UnusableCheckpoint();  // the engine's reader has errors of its own
    }
  }

  TableState Finish(const std::string& last_path) {
    if (!state_.metadata && (protocol_.second.empty() || metadata_.second.empty())) {
      Fail(ErrorKind::kCorrupt, "The log up to ", Quote(last_path),
           " is damaged: it lacks the protocol or the schema.");
    }
    if (const auto& [path, line] = protocol_; !line.empty()) {
      Parsing(path, [&line = line] { RequireReadable(JsonDocument(line).root()["protocol"]); });
    }
    if (const auto& [path, line] = metadata_; !line.empty()) {
      state_.metadata =
          Parsing(path, [&line = line] { return std::make_shared<Metadata>(JsonDocument(line).root()["metaData"]); });
    }
    for (auto& [number, bucket] : changed_) {
      Summarize(bucket);
      state_.buckets[number] = bucket.files.empty() ? nullptr : std::make_shared<Bucket>(std::move(bucket));
    }
    return std::move(state_);
  }

 private:
  // The actions of one file have no order, so a file that is removed and added again is live.
  void Apply(const std::string& path, Actions actions) {
    for (const auto& [name, vector] : actions.removed) {
      auto& files = FilesBeside(name);
      const auto found = files.find(name);
      if (found != files.end() && found->second->vector.id() == vector) files.erase(found);
    }
    for (const auto& file : actions.added) {
      auto& files = FilesBeside(file->name);
      files.erase(file->name);
      files.emplace(file->name, file);
    }
    if (!actions.metadata.empty()) metadata_ = {path, std::move(actions.metadata)};
    if (!actions.protocol.empty()) protocol_ = {path, std::move(actions.protocol)};
    if (actions.sidecars.empty() || NameOf(ParentOf(path)) != "_delta_log") return;
    for (std::string& sidecar : actions.sidecars) sidecar = Concat(ParentOf(path), "/_sidecars/", NameOf(sidecar));
    Apply(actions.sidecars);
  }

  decltype(Bucket::files)& FilesBeside(std::string_view name) {
    const size_t number = TableState::BucketOf(name);
    const auto [bucket, added] = changed_.try_emplace(number);
    if (added && state_.buckets[number]) bucket->second.files = state_.buckets[number]->files;
    return bucket->second.files;
  }

  const Io& io_;
  TableState state_;
  std::map<size_t, Bucket> changed_;
  // A path, and an action from there.
  std::pair<std::string, std::string> metadata_;
  std::pair<std::string, std::string> protocol_;
};

}  // namespace

TableState Replay(const Io& io, const TableState& base, const LogFiles::Segment& segment) {
  Replayer replayer(io, base);
  if (!segment.checkpoint.empty()) replayer.StartFrom(segment.checkpoint);
  replayer.Apply(segment.commits);
  return replayer.Finish(segment.last());
}

}  // namespace lakedex::delta
