#pragma once

#include "planner/index_scan.h"
#include "planner/versions.h"

namespace lakedex::covering {

// For a request with ends: reads a sorted index from those ends until it has seen enough live rows, and returns the
// request with a predicate that stops there. If the index cannot tell, or only with much reading, returns null.
std::shared_ptr<const ScanRequest> NarrowToEnds(const Io& io, const Index& index, const IndexVersion& version,
                                                const std::shared_ptr<const Snapshot>& snapshot,
                                                const ScanRequest& request);

bool HasEnds(const Definition& definition, const ScanRequest& request);

}  // namespace lakedex::covering
