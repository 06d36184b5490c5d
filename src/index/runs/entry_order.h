#pragma once

#include <memory>
#include <span>

#include "common/value_set.h"

namespace lakedex {

class KeySearch;
class Layout;
struct KeyRange;

// The order of a run's entries: by a number that a layout may put before the keys, then by the keys, then as in the
// table. This class itself puts no number there. Engines sort by what it says, and know no layout.
class EntryOrder {
 public:
  virtual ~EntryOrder() = default;

  // If it is not 0, the number is a bucket below this, which is stored as a first key.
  virtual int buckets() const { return 0; }
  virtual int BucketOf(std::span<const Scalar> /*key*/, const Layout& /*layout*/) const { return 0; }

  // If so, the number follows from the rank of each key among its column's values, and is not stored. The bounds of
  // blocks and leaves then hold for each key alone.
  virtual bool is_spatial() const { return false; }
  virtual int RankBits(size_t /*key_count*/) const { return 0; }
  // It may change `ranks`.
  virtual uint64_t PlaceOf(std::span<uint32_t> /*ranks*/) const { return 0; }

  // `ranges` are those of `predicate` for the index's keys. Both must outlive the search.
  virtual std::unique_ptr<KeySearch> Search(const Predicate& predicate, std::span<const KeyRange> ranges,
                                            const Layout& layout) const;

  bool follows_keys() const { return buckets() == 0 && !is_spatial(); }
};

}  // namespace lakedex
