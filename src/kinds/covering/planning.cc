#include "kinds/covering/covering.h"
#include "kinds/covering/ends.h"
#include "planner/choice.h"

namespace lakedex::covering {
namespace {

bool MayServeWhole(const Inquiry& inquiry) {
  const ScanRequest& request = *inquiry.request;
  const bool is_quick = IsQuickOnTable(!request.columns.empty(), request.stops_early, !request.predicate.empty());
  return (inquiry.options.force || !is_quick) &&
         LackedColumns(inquiry.definition(), *inquiry.snapshot, request).empty();
}

}  // namespace

Offer Covering::Judge(const Inquiry& inquiry) const {
  const auto& [io, index, head, snapshot, asked, options] = inquiry;
  const Definition& definition = head->definition;
  if (auto rejection = inquiry.IfWholeFilesAreNeeded()) return std::move(*rejection);
  const bool has_ends = HasEnds(definition, *asked);
  if (!IsFiltered(definition, *asked) && !has_ends && !MayServeWhole(inquiry)) {
    return UnfilteredRejection(definition, *snapshot, *asked);
  }
  const IndexVersion version = inquiry.Version();
  if (auto rejection = inquiry.IfNothingCovered(version)) return std::move(*rejection);
  auto request = has_ends ? NarrowToEnds(io, index, version, snapshot, *asked) : nullptr;
  if (!request) request = asked;
  if (!IsFiltered(definition, *request) && !MayServeWhole(inquiry))
    return UnfilteredRejection(definition, *snapshot, *asked);
  return Candidate(
      io, std::make_unique<IndexScan>(io, index, version.state, version.coverage, snapshot, std::move(request)));
}

Rejection Covering::Unsearched(const Definition& definition, const Schema& schema) const {
  return {definition.name, "NO_KEY_FILTER",
          Concat("The query does not compare ",
                 is_spatial() ? "any of its keys, " + QuotedKeys(definition, schema)
                              : "its leading key, " + Quote(NamesOf(definition.keys, &schema).front()),
                 ", with constants by =, IN (…), <, > or LIKE, or join few rows on it. Filter on ",
                 is_spatial() ? "one of them" : "that column", ", or index the one that the query filters.")};
}

}  // namespace lakedex::covering
