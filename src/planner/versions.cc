#include "planner/versions.h"

namespace lakedex {
namespace {

// A refresh only adds runs, so the versions worth a look are the last ones before runs were replaced. Of those, the two
// on either side of the snapshot's time have the most of its files.
std::vector<std::shared_ptr<const IndexState>> VersionsNear(const Io& io, int64_t time_ms, const Index& index,
                                                            const IndexState& head) {
  std::vector<std::shared_ptr<const IndexState>> near;
  for (int64_t number = head.last_with_other_runs; number >= head.retained_from;
       number = near.back()->last_with_other_runs) {
    if (near.size() == 2) near.erase(near.begin());
    near.push_back(index.Entry(io, number));
    if (near.back()->snapshot_time_ms < time_ms) break;
  }
  return near;
}

}  // namespace

IndexVersion BestVersion(const Io& io, const Snapshot& snapshot, const Index& index,
                         const std::shared_ptr<const IndexState>& head) {
  IndexVersion best{head, Coverage::Of(io, snapshot, index, *head, Need::kKeys)};
  const SnapshotInfo& info = snapshot.info();
  if (best.coverage->uncovered.files == 0 || info.timestamp_ms > head->time_ms) return best;
  try {
    for (auto& state : VersionsNear(io, info.timestamp_ms, index, *head)) {
      auto coverage = Coverage::Of(io, snapshot, index, *state, Need::kKeys);
      if (coverage->uncovered.bytes < best.coverage->uncovered.bytes) best = {std::move(state), std::move(coverage)};
    }
  } catch (const Error& error) {
    // A vacuum may be removing the old version right now, and the newest still serves.
    if (!IsIndexTrouble(error)) throw;
  }
  return best;
}

}  // namespace lakedex
