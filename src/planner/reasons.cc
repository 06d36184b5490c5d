#include "planner/reasons.h"

#include <algorithm>

#include "planner/kind_planning.h"
#include "planner/pieces.h"

namespace lakedex {

std::string QuotedKeys(const Definition& definition, const Schema& schema) {
  std::vector<std::string> names = NamesOf(definition.keys, &schema);
  for (std::string& name : names) name = Quote(name);
  return Join(names, ", ");
}

bool IsSearchable(const Definition& definition, const std::function<bool(const Term&)>& is_known) {
  const size_t count = definition.kind->SearchableKeys(definition.keys.size());
  return std::ranges::any_of(std::span(definition.keys).first(count), is_known, &ColumnRef::term);
}

bool AwaitsKeys(const Definition& definition, const ScanRequest& request) {
  return IsSearchable(definition, [&](const Term& term) { return request.awaited.contains(term); });
}

bool IsFiltered(const Definition& definition, const ScanRequest& request) {
  return AwaitsKeys(definition, request) ||
         IsSearchable(definition, [&](const Term& term) { return request.predicate.contains(term); });
}

std::vector<std::string> LackedColumns(const Definition& definition, const Snapshot& snapshot,
                                       const ScanRequest& request) {
  const std::set<int> partition_sources = snapshot.PartitionSources();
  const FindStored find = [&](const Field& column) -> std::optional<size_t> {
    const Term term = column.term();
    for (const auto* refs : {&definition.keys, &definition.include}) {
      if (std::ranges::find(*refs, term, &ColumnRef::term) != refs->end()) return 0;
    }
    return std::nullopt;
  };
  std::vector<std::string> lacked;
  for (size_t i = 0; i < request.columns.size(); ++i) {
    if (!partition_sources.contains(request.columns[i]->id)) PiecesOf(request, i, snapshot.schema(), find, &lacked);
  }
  return lacked;
}

std::string LackMessage(std::vector<std::string> lacked) {
  constexpr size_t kListed = 5;
  const size_t count = lacked.size();
  lacked.resize(std::min(count, kListed));
  for (std::string& name : lacked) name = Concat("`", name, "`");
  return Concat("It lacks ", count == 1 ? "column " : "columns ", Join(lacked, ", "),
                count > kListed ? Concat(" and ", count - kListed, " more") : "", ": include ",
                count == 1 ? "it." : "them.");
}

Rejection UnfilteredRejection(const Definition& definition, const Snapshot& snapshot, const ScanRequest& request) {
  Rejection rejection = definition.kind->planning().Unsearched(definition, snapshot.schema());
  const std::vector<std::string> lacked = LackedColumns(definition, snapshot, request);
  rejection.message += lacked.empty() ? " Reading all of it looks no cheaper than reading the table."
                                      : " Nor can it stand in for the whole table. " + LackMessage(lacked);
  return rejection;
}

Rejection TooCommonRejection(std::string index) {
  return {std::move(index), "COSTLIER",
          "What the query looks for is in so many rows that reading the table looks cheaper."};
}

std::string NothingCoveredMessage(Host& host, const Definition& definition, bool shares_calendar) {
  const std::string refresh = host.Spell({Remedy::Step::kRefresh, definition.name});
  if (!shares_calendar) {
    return Concat("It holds dates or timestamps that were read with another calendar: by the other engine, or with ",
                  "other rebase modes or another time zone. Run ", refresh, " here.");
  }
  const bool has_options = definition.format == "csv" || definition.format == "json";
  return Concat("It covers none of this snapshot's files. Run ", refresh, ".",
                has_options ? " If it is fresh, the query's options differ from the index's." : "");
}

}  // namespace lakedex
