#pragma once

#include "common/cache.h"
#include "planner/unseen/locator.h"

namespace lakedex::unseen {

// A cache's locators, and how often lookups have missed the others. It takes up to half of the cache. Unlike the cache,
// it refuses a newcomer unless the room has long been unused: a table with more keys than fit keeps the locators that
// it has, and has none made in vain. Thread-safe.
class Shelf : public std::enable_shared_from_this<Shelf> {
 public:
  struct Place {
    std::shared_ptr<const Locator> locator;
    // The earlier lookups that found none, and how many lookups ago the last of them was.
    int64_t misses = 0;
    uint64_t gap = 0;
  };

  struct Wish {
    std::string_view key;
    uint64_t bytes = 0;
    uint64_t gap = 0;
  };

  // The result must not outlive `cache`.
  static std::shared_ptr<Shelf> Of(Cache& cache);
  explicit Shelf(Cache& cache) : cache_(cache) {}

  uint64_t room() const { return cache_.capacity() / 2; }
  // One lookup. With `is_trial`, this and Reserve change nothing, and say what would happen.
  std::vector<Place> Visit(std::span<const std::string> keys, bool is_trial);
  // Says which wishes get their room. No other lookup gets the same until it is settled.
  std::vector<bool> Reserve(std::span<const Wish> wishes, bool is_trial);
  // Ends a reservation. Without a locator, so many more lookups must miss it before the next.
  void Settle(std::string_view key, std::shared_ptr<const Locator> locator, int64_t delay);

 private:
  struct Entry {
    std::shared_ptr<const Locator> locator;
    // Of the locator, or reserved for it.
    uint64_t bytes = 0;
    int64_t misses = 0;
    uint64_t last_use = 0;
  };

  using Entries = std::unordered_map<std::string, Entry>;

  static uint64_t BytesOfKey(std::string_view key);
  void Forget(uint64_t used_before, bool locators_too);
  // Those that a newcomer might replace, the longest unused last.
  std::vector<Entry*> IdleLocators();
  void TellCache();

  Cache& cache_;
  std::mutex mutex_;
  Entries entries_;
  // Counts the lookups.
  uint64_t now_ = 0;
  uint64_t key_bytes_ = 0;
  uint64_t locator_bytes_ = 0;
};

}  // namespace lakedex::unseen
