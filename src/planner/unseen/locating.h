#pragma once

#include "planner/planner.h"
#include "planner/unseen/key_hash.h"

namespace lakedex::unseen {

// Whether the request is a lookup by the keys of an index that the plan uses, or that covers nothing any more.
bool MayLocate(const Io& io, const Home& home, const Snapshot& snapshot, const ScanRequest& request,
               const ScanPlan& plan);

// For a lookup by an index's keys: narrows the plan's files that the index has not seen, by locators in the cache.
// Where earlier lookups have read a file's keys, this one makes its locator. With a null `reader` it only foretells
// that.
void LocateRows(const Io& io, const Home& home, const Snapshot& snapshot, const ScanRequest& request, KeyReader* reader,
                ScanPlan& plan);

}  // namespace lakedex::unseen
