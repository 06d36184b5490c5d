#include "planner/reasons.h"

#include <algorithm>

#include "planner/pieces.h"

namespace lakedex {
namespace {

std::string QuotedKeys(const Definition& definition, const Schema& schema) {
  std::vector<std::string> names = NamesOf(definition.keys, &schema);
  for (std::string& name : names) name = Quote(name);
  return Join(names, ", ");
}

}  // namespace

bool IsSearchable(const Definition& definition, const std::function<bool(const Term&)>& is_known) {
  const Order order = definition.arrangement.order;
  const size_t count = order == Order::kCurve || order == Order::kSketches ? definition.keys.size() : 1;
  return std::ranges::any_of(std::span(definition.keys).first(count), is_known, &ColumnRef::term);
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

std::string NoFilterMessage(const Definition& definition, const Schema& schema) {
  const bool takes_any = definition.arrangement.order == Order::kCurve;
  return Concat("The query does not compare ",
                takes_any ? "any of its keys, " + QuotedKeys(definition, schema)
                          : "its leading key, " + Quote(NamesOf(definition.keys, &schema).front()),
                ", with constants by =, IN (…), <, > or LIKE, or join few rows on it. Filter on ",
                takes_any ? "one of them" : "that column", ", or index the one that the query filters.");
}

std::string NoSketchMessage(const Definition& definition, const Schema& schema) {
  return Concat("The query has no condition that its sketches of ", QuotedKeys(definition, schema),
                " can judge. Sketch the column that the query filters: bloom serves =, IN (…) and IS NULL, and minmax "
                "and values serve ranges too.");
}

std::string NothingCoveredMessage(const Definition& definition, bool shares_calendar) {
  if (!shares_calendar) {
    return Concat("It holds dates or timestamps that were read with another calendar: by the other engine, or with ",
                  "other rebase modes or another time zone. Run `lakedex refresh ", definition.name, "` here.");
  }
  const bool has_options = definition.format == "csv" || definition.format == "json";
  return Concat("It covers none of this snapshot's files. Run `lakedex refresh ", definition.name, "`.",
                has_options ? " If it is fresh, the query's options differ from the index's." : "");
}

}  // namespace lakedex
