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

// The names of what the request needs and the index does not store. Partition columns count as stored.
std::vector<std::string> LackedColumns(const Definition& definition, const Snapshot& snapshot,
                                       const ScanRequest& request);

// The messages, each with its remedy.
std::string LackMessage(std::vector<std::string> lacked);
std::string NoFilterMessage(const Definition& definition, const Schema& schema);
std::string NoSketchMessage(const Definition& definition, const Schema& schema);
std::string NothingCoveredMessage(const Definition& definition, bool shares_calendar);

}  // namespace lakedex
