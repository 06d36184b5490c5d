#include "index/arrangement.h"

#include "common/error.h"

namespace lakedex {

void Arrangement::RequireValid(size_t key_count) const {
  if (order == Order::kHash && (buckets < 1 || buckets > kMostBuckets)) {
    Fail(ErrorKind::kCorrupt, "it has ", buckets, " buckets");
  }
  if (order == Order::kCurve && key_count > kMostCurveKeys) Fail(ErrorKind::kCorrupt, "it has too many keys");
  const bool has_rate = false_positive_rate >= kLowestRate && false_positive_rate <= kHighestRate;
  if (!has_rate) Fail(ErrorKind::kCorrupt, "its false-positive rate is not valid");
}

}  // namespace lakedex
