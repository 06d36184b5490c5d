#pragma once

#include "duckdb/entries/entry_reader.h"

namespace lakedex::duck {

// The number that an EntryOrder puts before the keys. Thread-safe.
class Placement {
 public:
  // For a spatial order it reads the source's keys, to rank values by their quantiles: skew then makes no difference.
  Placement(ClientContext& context, const Io& io, const EntrySource& source);

  bool is_needed() const { return !layout_.order().follows_keys(); }
  LogicalType type() const { return layout_.order().buckets() > 0 ? LogicalType::INTEGER : LogicalType::UBIGINT; }
  // `entries` is as an EntryReader gives it, and `places` is flat.
  void Compute(DataChunk& entries, Vector& places) const;

 private:
  void Sample(ClientContext& context, const Io& io, const EntrySource& source);
  void Rank(size_t key, Vector& values, idx_t count, std::vector<uint32_t>& ranks) const;

  const Layout& layout_;
  // By key: one less than there are ranks, in order. The first `values_[key]` are not NULL.
  std::deque<Vector> quantiles_;
  std::vector<uint32_t> values_;
};

}  // namespace lakedex::duck
