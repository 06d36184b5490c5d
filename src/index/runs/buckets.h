#pragma once

#include "index/runs/key_ranges.h"

namespace lakedex {

// The bucket that Spark's hash partitioning gives a key. An int and a long hash differently, so a run's own types
// count.
int BucketOf(Key key, const Layout& layout);

// Turns ranges of the table's keys into ranges of a hash layout's, which start with the bucket. A whole key lies in one
// bucket, and anything else in all of them.
std::vector<KeyRange> InBuckets(KeyRanges ranges, const Layout& layout);

}  // namespace lakedex
