#include "planner/advisor/obstacle.h"

#include <algorithm>
#include <cmath>

namespace lakedex::advisor {
namespace {

std::string ObstacleOfScan(const ScanModel& scan, double share_of_rows, bool is_filtered) {
  const ScanShape& shape = *scan.shape;
  const std::string table = Quote(shape.snapshot->info().root);
  if (shape.needs_table) return Concat("It needs the row ids or the order of ", table, ", which only the table has.");
  const bool is_searched = !scan.lookups.empty() || !shape.clues.empty() || !shape.alternatives.empty();
  if (!is_searched && (is_filtered || shape.other_filters > 0)) {
    return Concat("No index can search for its filter on ", table,
                  ". Compare a column itself with constants, or look for a longer substring.");
  }
  if (!is_searched)
    return Concat("It reads every row of ", table, ": no filter or join narrows it to a column's values.");
  const double read = scan.reading.share_of_rows;
  if (read < 1 && read < 4 * share_of_rows) return Concat("The statistics of ", table, " already lead to its rows.");
  if (scan.lookups.empty())
    return Concat("What it looks for in ", table,
                  " is too common or too short to search for, or is in an OR with something that is.");
  return Concat("It wants about ", Percent(share_of_rows), " of the rows of ", table,
                ", which a scan reads about as fast as an index.");
}

}  // namespace

std::string ObstacleOf(const Model& model, const Timer& timer, const Selection& before, const Selection& after,
                       size_t query) {
  constexpr double kMinorShare = 0.4;
  std::optional<size_t> largest;
  for (size_t place = 0; place < model.scans().size(); ++place) {
    if (model.scans()[place].shape->query == query && (!largest || after.costs[place] > after.costs[*largest]))
      largest = place;
  }
  if (!largest) return "";
  const Timing timing = timer.Of(before, query);
  const size_t present = before.winners[*largest];
  const bool is_minor = timing.scans < kMinorShare * timing.total();
  const auto wanted = after.wanted_bytes.find(query);
  if (wanted != after.wanted_bytes.end() && !is_minor && after.winners[*largest] == present) {
    return Concat("An index of about ", HumanBytes(std::llround(wanted->second)),
                  " would help, but the budget has no room for it.");
  }
  if (present != Selection::kNoIndex)
    return Concat("The index ", Quote(before.indexes[present].name), " serves it already.");
  if (is_minor && timing.fixed > timing.above)
    return "It reads so little already that most of its time goes to planning it and to opening its tables.";
  if (is_minor) {
    return Concat("Only about ", Percent(timing.scans / timing.total()),
                  " of its time goes to reading lake tables. The rest is joins, aggregates, sorts and other work that "
                  "no index spares.");
  }
  const Workload::Query& own = model.workload().queries[query];
  const bool is_filtered = std::ranges::any_of(own.steps, [&](const Step& step) {
    const Step* scan = step.kind == Step::Kind::kFilter ? ScanUnder(own, step) : nullptr;
    return scan != nullptr && scan->scan == *largest;
  });
  return ObstacleOfScan(model.scans()[*largest], timer.ShareOf(*largest), is_filtered);
}

}  // namespace lakedex::advisor
