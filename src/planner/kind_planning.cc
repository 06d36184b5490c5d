#include "planner/kind_planning.h"

#include "planner/indexes.h"

namespace lakedex {

IndexVersion Inquiry::Version() const {
  IndexVersion version = BestVersion(io, *snapshot, index, head);
  RequireNoKnownDamage(io, index, *version.state);
  return version;
}

std::optional<Rejection> Inquiry::IfNothingCovered(const IndexVersion& version) const {
  if (version.coverage->covered.files > 0 || version.coverage->uncovered.files == 0) return std::nullopt;
  const bool shares_calendar = std::ranges::all_of(
      version.coverage->runs, [&](const RunCoverage& run) { return run.run->SharesCalendar(io.host); });
  return Rejection{index.name(), "NOTHING_COVERED", NothingCoveredMessage(io.host, definition(), shares_calendar)};
}

}  // namespace lakedex
