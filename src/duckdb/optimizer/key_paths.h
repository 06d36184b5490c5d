#pragma once

#include "duckdb/base/conversions.h"

namespace lakedex::duck {

// A scan whose rows count for nothing above a join unless the join wants their key.
struct KeyPath {
  db::LogicalGet* get;
  Converted key;
  // Whether the scan is in the join's own pipeline, and so is sure to start after the join's build side has ended.
  bool streams;
};

// Follows `key`, an expression on the rows of `op`, down to lakedex's scans.
std::vector<KeyPath> PathsOfKey(db::LogicalOperator& op, const Expression& key);

}  // namespace lakedex::duck
