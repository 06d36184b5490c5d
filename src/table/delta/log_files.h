#pragma once

#include <map>
#include <set>

#include "storage/store.h"

namespace lakedex::delta {

// The files of _delta_log, by what their names say.
class LogFiles {
 public:
  // It leaves room to count on.
  static constexpr int64_t kHighestVersion = INT64_MAX / 16;

  // What to replay for one version, in order.
  struct Segment {
    std::vector<std::string> checkpoint;
    std::vector<std::string> commits;

    const std::string& last() const { return (commits.empty() ? checkpoint : commits).back(); }
  };

  struct Checkpoint {
    // Without parts, it is the empty table before the first commit.
    int64_t version = -1;
    std::vector<std::string> parts;
  };

  // Those of the versions from `first` to `last`, and perhaps later ones.
  LogFiles(Store& store, std::string folder, int64_t first, int64_t last);

  static std::string CommitPath(const std::string& folder, int64_t version);
  // For the name of a commit's file alone.
  static std::optional<int64_t> CommitVersion(std::string_view name);
  // What _last_checkpoint says, else 0. It may be out of date, or wrong.
  static int64_t LastCheckpoint(Store& store, const std::string& folder);

  // Negative if there is no file.
  int64_t newest() const;
  // Those that have all their parts, newest first.
  std::vector<Checkpoint> CheckpointsUpTo(int64_t version) const;
  Segment SegmentOf(const Checkpoint& start, int64_t version) const;

 private:
  std::string folder_;
  std::set<int64_t> commits_;
  // Oldest first. A version may have several.
  std::vector<Checkpoint> checkpoints_;
  // By first, then by last version.
  std::map<int64_t, std::map<int64_t, std::string>> compactions_;
};

}  // namespace lakedex::delta
