#pragma once

#include "table/snapshot.h"

namespace lakedex::hudi {

bool IsAt(Store& store, const std::string& root);

// A snapshot query on the table at the absolute `root`. Each data block of a log is a data file of its own, and the
// merge shows as position deletes. So an index covers a merge-on-read table as it does any other.
std::shared_ptr<const Snapshot> Open(const Io& io, const std::string& root, const SnapshotChoice& choice);

}  // namespace lakedex::hudi
