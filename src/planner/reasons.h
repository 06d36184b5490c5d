#pragma once

#include "index/state.h"
#include "planner/request.h"
#include "table/snapshot.h"

namespace lakedex {

// Why an index does not serve a scan. The codes are stable.
struct Rejection {
  // Empty for NO_INDEX.
  std::string index;
  std::string code;
  std::string message;
};

// Whether the index can look up values of a term that `is_known` accepts.
bool IsSearchable(const Definition& definition, const std::function<bool(const Term&)>& is_known);
// Whether a join will give it such values; and whether that or a filter does.
bool AwaitsKeys(const Definition& definition, const ScanRequest& request);
bool IsFiltered(const Definition& definition, const ScanRequest& request);

// The names of what the request needs and the index does not store. Partition columns count as stored.
std::vector<std::string> LackedColumns(const Definition& definition, const Snapshot& snapshot,
                                       const ScanRequest& request);

// The messages, each with its remedy.
std::string LackMessage(std::vector<std::string> lacked);
std::string NothingCoveredMessage(Host& host, const Definition& definition, bool shares_calendar);
// For an index of entries that a query would have to read whole.
Rejection UnfilteredRejection(const Definition& definition, const Snapshot& snapshot, const ScanRequest& request);
Rejection TooCommonRejection(std::string index);
std::string QuotedKeys(const Definition& definition, const Schema& schema);

}  // namespace lakedex
