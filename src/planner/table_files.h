#pragma once

#include "planner/candidate.h"

namespace lakedex {

// As far as the table says without a file list being read.
uint64_t ListedRows(const Io& io, const Snapshot& snapshot);

// The live data files that partitions and bounds do not rule out, in the table's order.
std::vector<FileScan> FilesOf(const Io& io, const Snapshot& snapshot, const Predicate& predicate);
// For files that an index has named, which come without bounds.
void DropOtherPartitions(const Io& io, const Snapshot& snapshot, const Predicate& predicate,
                         std::vector<FileScan>& scans);
// As FilesOf, among those that an index does not cover.
std::vector<FileScan> UncoveredFilesOf(const Io& io, const Snapshot& snapshot, const Coverage& coverage,
                                       const Predicate& predicate);

}  // namespace lakedex
