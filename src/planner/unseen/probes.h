#pragma once

#include "index/definition.h"
#include "planner/request.h"

namespace lakedex::unseen {

// Some keys of an index, and the hashes of the values that a query wants them to have.
struct Probe {
  std::vector<Field> keys;
  std::vector<uint32_t> hashes;
  // Names all that decides which values a file gives for the keys.
  std::string name;
};

// Each row that the request admits matches one of them. None if it does not look up these indexes' keys by value.
// Earlier indexes are preferred.
std::vector<Probe> ProbesOf(const ScanRequest& request, const Schema& schema,
                            std::span<const Definition* const> indexes);

}  // namespace lakedex::unseen
