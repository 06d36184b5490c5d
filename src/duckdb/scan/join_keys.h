#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "common/value_set.h"
#include "duckdb/compat/api.h"

namespace lakedex::duck {

// The distinct keys of a hash join's build side, which has run by the time that a scan on its probe side starts.
// DuckDB itself hands a scan only the least and the greatest, unless they are very few. Thread-safe.
class JoinKeys {
 public:
  // It gives up past `most` keys. NULL counts only if it `matches_null`.
  JoinKeys(size_t most, uint64_t expected_rows, bool matches_null)
      : most_(most), expected_rows_(expected_rows), matches_null_(matches_null) {}

  // A condition that is always true, and adds the values of `key` to `keys`.
  static db::unique_ptr<Expression> Collector(std::shared_ptr<JoinKeys> keys, db::unique_ptr<Expression> key);

  bool is_expected_to_fit() const { return expected_rows_ <= most_; }
  void Add(Vector& keys, idx_t count);
  // Nothing if there were too many.
  std::optional<ValueSet> Values();

 private:
  size_t most_;
  uint64_t expected_rows_;
  bool matches_null_;
  std::atomic<bool> gave_up_ = false;
  std::mutex mutex_;
  uint64_t rows_ = 0;
  std::vector<Scalar> values_;
  // Open addressing: places in `values_`, plus one.
  std::vector<uint32_t> slots_;
  std::vector<db::hash_t> hashes_;
};

}  // namespace lakedex::duck
