#pragma once

#include "planner/candidate.h"

namespace lakedex {

// What a plain scan takes from its data files, as far as some of their footers tell.
struct TableReading {
  // As cost::OfDataFiles takes it.
  double width = 0;
  // What the statistics of row groups do not rule out.
  double share_of_rows = 1;
  double share_of_files = 1;
  // The columns by which the rows are about sorted.
  std::set<Term> in_order;

  // Per row: what those operators lose if the rows come in the order of `leading_key`, or with null in none.
  double CostOfReordering(const Hashed& hashed, const Term* leading_key) const;
};

// Looks at up to `most` of the files, evenly spread. Gives nothing if it learns nothing.
std::optional<TableReading> ProbeFiles(const Io& io, const Schema& schema, const std::vector<FileScan>& files,
                                       const ScanRequest& request, size_t most);

// What a column takes in the data files for each row, before and after compression.
struct RowBytes {
  double plain = 0;
  double stored = 0;
};

// From the footers of at most `most` of the files. Nothing if they do not tell.
std::optional<RowBytes> ProbeBytes(const Io& io, const std::vector<FileScan>& files, const Field& column, size_t most);

}  // namespace lakedex
