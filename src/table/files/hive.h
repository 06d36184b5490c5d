#pragma once

#include "table/data_file.h"

namespace lakedex::files {

// A column that the names of folders give.
struct Partition {
  Field column;
  // One for each file.
  std::vector<Scalar> values;
};

// The partitions of lakedex's own sources, on every engine. If all paths have key=value folders with the same keys,
// each key is one. Its column is a date or a long if all its values are, else a string.
std::vector<Partition> HivePartitions(const std::vector<std::string>& paths);

}  // namespace lakedex::files
