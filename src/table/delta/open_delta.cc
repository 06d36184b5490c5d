#include "table/delta/open_delta.h"

#include <algorithm>
#include <utility>

#include "common/calendar.h"
#include "storage/path.h"
#include "table/delta/delta_snapshot.h"

namespace lakedex::delta {
namespace {

// A snapshot, with the last file of the log that it was read from.
struct Opened {
  std::shared_ptr<const DeltaSnapshot> snapshot;
  std::string last_path;
  std::string last_version;

  bool IsStillThere(Store& store) const { return store.Stat(last_path).value_or(FileInfo()).version == last_version; }
  size_t MemoryBytes() const { return snapshot->MemoryBytes(); }
};

// Of the commits that a log has.
struct CommitTimes {
  std::vector<int64_t> versions;
  // Those of their files, each taken as after the one before.
  std::vector<int64_t> times_ms;

  size_t MemoryBytes() const { return versions.size() * 2 * sizeof(int64_t); }
};

class TableLog {
 public:
  TableLog(const Io& io, const std::string& root) : io_(io), root_(root), folder_(root + "/_delta_log") {
    if (io.host.has_local_delta_partitions()) zone_ = io.host.time_zone();
    if (zone_ == "UTC") zone_.clear();
  }

  // Logs are cleaned from the oldest file on, so while the known file is there, so is every later commit.
  std::shared_ptr<const DeltaSnapshot> Newest() const {
    constexpr size_t kMostProbes = 16;
    const std::string key = Concat("newest delta ", zone_, " ", root_);
    const auto known = io_.cache.Find<Opened>(key);
    if (known && known->IsStillThere(io_.store)) {
      int64_t version = known->snapshot->info().id.value();
      LogFiles::Segment segment;
      while (segment.commits.size() < kMostProbes && io_.store.Stat(LogFiles::CommitPath(folder_, version + 1))) {
        segment.commits.push_back(LogFiles::CommitPath(folder_, ++version));
      }
      if (segment.commits.empty()) return known->snapshot;
      if (segment.commits.size() < kMostProbes) return Keep(key, Advance(known->snapshot->state(), version, segment));
    }
    return Keep(key, Load(std::nullopt));
  }

  std::shared_ptr<const DeltaSnapshot> At(int64_t version) const {
    const std::string key = Concat("old delta ", version, " ", zone_, " ", root_);
    const auto known = io_.cache.Find<Opened>(key);
    if (known && known->IsStillThere(io_.store)) return known->snapshot;
    if (version < 0 || version > LogFiles::kHighestVersion) FailNoVersion(version, Newest()->info().id.value());
    Opened opened = Load(version);
    io_.cache.AddToFamily<Opened>(root_, key);
    return Keep(key, std::move(opened));
  }

  int64_t VersionAsOf(int64_t millis) const {
    const auto newest = Newest();
    const auto commits = CommitsUpTo(*newest);
    const std::vector<int64_t>& versions = commits->versions;
    const auto timed =
        std::ranges::lower_bound(versions, newest->state().metadata->first_timed_version.value_or(INT64_MAX));
    const auto later =
        std::partition_point(timed, versions.end(), [&](int64_t version) { return TimeInCommit(version) <= millis; });
    if (later != timed) return *std::prev(later);
    const auto times = std::span(commits->times_ms).first(timed - versions.begin());
    const auto earlier = std::ranges::upper_bound(times, millis) - times.begin();
    if (earlier == 0) Fail(ErrorKind::kNotFound, "The table has no version as of ", FormatIsoMillis(millis), ".");
    return versions[earlier - 1];
  }

 private:
  [[noreturn]] static void FailNoVersion(int64_t version, int64_t newest) {
    Fail(ErrorKind::kNotFound, "The table has no version ", version, ". Its newest is ", newest, ".");
  }

  std::shared_ptr<const DeltaSnapshot> Keep(const std::string& key, Opened opened) const {
    return io_.cache.Put<Opened>(key, std::make_shared<Opened>(std::move(opened)))->snapshot;
  }

  Opened Advance(const TableState& base, int64_t version, const LogFiles::Segment& segment) const {
    const std::string& last_path = segment.last();
    const auto last = io_.store.Stat(last_path);
    if (!last) Fail(ErrorKind::kStorage, Quote(last_path), " was removed while the table was being read. Try again.");
    TableState state = Replay(io_, base, segment);
    SnapshotInfo info{.table_id = state.metadata->id,
                      .root = root_,
                      .format = "delta",
                      .metadata_path = folder_,
                      .id = version,
                      .timestamp_ms = last->modified_ms,
                      .cache_key = Concat("delta ", version, " ", zone_, " ", last_path, last->version)};
    return {std::make_shared<DeltaSnapshot>(std::move(info), std::move(state), zone_), last_path, last->version};
  }

  // Lists the log from where a checkpoint should be, and from ever further back until one of them can be read.
  Opened Load(std::optional<int64_t> wanted) const {
    int64_t span = 256;
    int64_t first = wanted ? std::max<int64_t>(0, *wanted - span) : LogFiles::LastCheckpoint(io_.store, folder_);
    std::set<std::string> tried;
    std::exception_ptr damage;
    for (;; first = std::max<int64_t>(0, first - span), span *= 8) {
      const LogFiles log(io_.store, folder_, first, wanted.value_or(LogFiles::kHighestVersion));
      if (log.newest() < 0) {
        if (first == 0)
          Fail(ErrorKind::kNotFound, Quote(root_), " is not a Delta table: it has no commit in _delta_log.");
        span = std::exchange(first, 0);
        continue;
      }
      const int64_t version = wanted.value_or(log.newest());
      if (version > log.newest()) FailNoVersion(version, log.newest());
      for (const LogFiles::Checkpoint& start : log.CheckpointsUpTo(version)) {
        if (!tried.insert(start.parts.front()).second) continue;
        try {
          return Advance({}, version, SegmentAfter(damage, log, start, version));
        } catch (const UnusableCheckpoint& unusable) {
          if (damage) RethrowIfOfStore(unusable);
          if (!damage) damage = unusable.nested_ptr();
        }
      }
      if (first == 0) return Advance({}, version, SegmentAfter(damage, log, {}, version));
    }
  }

  // If the log has no way around a damaged checkpoint, that is the error to give.
  static LogFiles::Segment SegmentAfter(const std::exception_ptr& damage, const LogFiles& log,
                                        const LogFiles::Checkpoint& start, int64_t version) {
    try {
      return log.SegmentOf(start, version);
    } catch (const Error&) {
      if (damage) std::rethrow_exception(damage);
      throw;
    }
  }

  // A store that is down would fail for each checkpoint in turn, and slowly.
  static void RethrowIfOfStore(const UnusableCheckpoint& unusable) {
    try {
      unusable.rethrow_nested();
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kStorage) throw;
    } catch (const std::exception&) {
      return;
    }
  }

  // Each commit's time depends on all before it, so this lists the whole log: a remote one once for each new version.
  std::shared_ptr<const CommitTimes> CommitsUpTo(const Snapshot& newest) const {
    const auto list = [&] {
      CommitTimes commits;
      int64_t time = INT64_MIN;
      const auto is_commit = [](std::string_view name) { return LogFiles::CommitVersion(name).has_value(); };
      for (const StoredFile& file : io_.store.ListFiles(folder_, {is_commit})) {
        commits.versions.push_back(LogFiles::CommitVersion(file.name).value());
        commits.times_ms.push_back(time = std::max(time + 1, file.info.modified_ms));
      }
      return commits;
    };
    if (!IsRemote(root_)) return std::make_shared<CommitTimes>(list());
    const std::string key = "commit times " + newest.info().cache_key;
    auto commits = io_.cache.Find<CommitTimes>(key);
    if (commits && !commits->versions.empty() && io_.store.Stat(LogFiles::CommitPath(folder_, commits->versions[0]))) {
      return commits;
    }
    io_.cache.AddToFamily<CommitTimes>(root_, key);
    return io_.cache.Put<CommitTimes>(key, std::make_shared<CommitTimes>(list()));
  }

  int64_t TimeInCommit(int64_t version) const {
    const std::string path = LogFiles::CommitPath(folder_, version);
    const std::string text = io_.store.Read(path);
    return Parsing(path, [&] {
      return JsonDocument(Split(text, '\n').front()).root()["commitInfo"]["inCommitTimestamp"].Integer();
    });
  }

  const Io& io_;
  std::string root_;
  std::string folder_;
  // In which partition values without one are taken. Empty for UTC.
  std::string zone_;
};

}  // namespace

bool IsAt(Store& store, const std::string& root) {
  const std::string log = root + "/_delta_log";
  return IsRemote(root) ? !store.ListFiles(log, {.limit = 4}).empty() : store.Stat(log).has_value();
}

std::shared_ptr<const Snapshot> Open(const Io& io, const std::string& root, const SnapshotChoice& choice) {
  if (choice.ref) Fail(ErrorKind::kUsage, "A Delta table has no branches or tags. Give a version as the snapshot.");
  const TableLog log(io, root);
  if (!choice.id && !choice.as_of_ms) return log.Newest();
  return log.At(choice.id ? *choice.id : log.VersionAsOf(*choice.as_of_ms));
}

}  // namespace lakedex::delta
