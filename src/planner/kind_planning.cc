#include "planner/kind_planning.h"

#include "planner/indexes.h"

namespace lakedex {

IndexVersion Inquiry::Version() const {
  IndexVersion version = BestVersion(io, *snapshot, index, head);
  RequireNoKnownDamage(io, index, *version.state);
  return version;
}

std::optional<Rejection> Inquiry::IfWholeFilesAreNeeded() const {
  if (!request->source_column.empty()) {
    return Rejection{index.name(), "SOURCE_COLUMN",
                     Concat("The query reads ", Quote(request->source_column), ", which only the table can give.")};
  }
  if (request->needs_order) {
    return Rejection{index.name(), "ROW_ORDER",
                     "The query numbers, pairs or samples rows in the table's order. Give its window an ORDER BY, take "
                     "a bernoulli sample with no seed, or use an index that only rules out files."};
  }
  return std::nullopt;
}

std::optional<Rejection> Inquiry::IfNothingCovered(const IndexVersion& version) const {
  if (version.coverage->covered.files > 0 || version.coverage->uncovered.files == 0) return std::nullopt;
  const bool shares_calendar = std::ranges::all_of(
      version.coverage->runs, [&](const RunCoverage& run) { return run.run->SharesCalendar(io.host); });
  return Rejection{index.name(), "NOTHING_COVERED", NothingCoveredMessage(io.host, definition(), shares_calendar)};
}

}  // namespace lakedex
