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
  bool is_expected_to_give_up() const { return expected_rows_ > most_ * kMostRowsPerKey; }
  void Add(Vector& keys, idx_t count);
  void GiveUp() { gave_up_ = true; }
  // Nothing if there were too many.
  std::optional<ValueSet> Values();

 private:
  // Looking at many repeats would cost more than the index can save.
  static constexpr uint64_t kMostRowsPerKey = 16;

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

// A term of a scan that a join compares with its keys.
struct JoinedTerm {
  Term term;
  std::shared_ptr<JoinKeys> keys;
  // From those keys to the term's values, since a cast may stand between them. Nothing if it may have any.
  std::function<std::optional<ValueSet>(ValueSet)> values_for;
};

}  // namespace lakedex::duck
