#pragma once

#include "table/snapshot.h"

namespace lakedex::delta {

bool IsAt(Store& store, const std::string& root);

// `root` is absolute.
std::shared_ptr<const Snapshot> Open(const Io& io, const std::string& root, const SnapshotChoice& choice);

}  // namespace lakedex::delta
