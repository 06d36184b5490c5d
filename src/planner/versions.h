#pragma once

#include "index/coverage.h"

namespace lakedex {

struct IndexVersion {
  std::shared_ptr<const IndexState> state;
  std::shared_ptr<const Coverage> coverage;
};

// The retained version of an index that covers most of a snapshot. Only for a snapshot older than `head` can that
// be another version.
IndexVersion BestVersion(const Io& io, const Snapshot& snapshot, const Index& index,
                         const std::shared_ptr<const IndexState>& head);

}  // namespace lakedex
