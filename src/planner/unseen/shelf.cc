#include "planner/unseen/shelf.h"

#include <algorithm>

namespace lakedex::unseen {
namespace {

struct CachedShelf {
  std::shared_ptr<Shelf> shelf;
  size_t bytes = 0;

  size_t MemoryBytes() const { return bytes; }
};

// A locator gives way to one that is wanted this many times as often.
constexpr uint64_t kLeastAdvantage = 64;
// Of the room, for the keys.
constexpr uint64_t kKeyShare = 8;

}  // namespace

std::shared_ptr<Shelf> Shelf::Of(Cache& cache) {
  return cache.GetOrLoad<CachedShelf>("", [&] { return CachedShelf{std::make_shared<Shelf>(cache)}; })->shelf;
}

uint64_t Shelf::BytesOfKey(std::string_view key) {
  constexpr uint64_t kBookkeepingBytes = 128;
  return key.size() + kBookkeepingBytes;
}

void Shelf::TellCache() {
  cache_.Put<CachedShelf>("",
                          std::make_shared<CachedShelf>(CachedShelf{shared_from_this(), key_bytes_ + locator_bytes_}));
}

void Shelf::Forget(uint64_t used_before, bool locators_too) {
  std::erase_if(entries_, [&](const Entries::value_type& one) {
    const auto& [key, entry] = one;
    if (entry.last_use >= used_before || (entry.bytes > 0 && !(entry.locator && locators_too))) return false;
    key_bytes_ -= BytesOfKey(key);
    locator_bytes_ -= entry.bytes;
    return true;
  });
}

std::vector<Shelf::Place> Shelf::Visit(std::span<const std::string> keys, bool is_trial) {
  constexpr uint64_t kLookupsToRemember = 1024;
  const std::scoped_lock lock(mutex_);
  const uint64_t now = now_ + 1;
  const uint64_t bytes_before = key_bytes_ + locator_bytes_;
  if (!is_trial) {
    now_ = now;
    // The cache has been made smaller.
    if (bytes_before > room()) Forget(now, true);
    // Without this, the small locators of files that are gone would take all the room for keys.
    const bool is_crowded = 2 * key_bytes_ > room() / kKeyShare;
    if (now % kLookupsToRemember == 0) Forget(now - kLookupsToRemember, is_crowded);
  }
  std::vector<Place> places;
  places.reserve(keys.size());
  for (const std::string& key : keys) {
    auto found = entries_.find(key);
    const bool is_new = found == entries_.end();
    places.push_back(is_new ? Place()
                            : Place{found->second.locator, found->second.misses, now - found->second.last_use});
    if (is_trial || (is_new && key_bytes_ + BytesOfKey(key) > room() / kKeyShare)) continue;
    if (is_new) {
      found = entries_.try_emplace(key).first;
      key_bytes_ += BytesOfKey(key);
    }
    found->second.last_use = now;
    found->second.misses += found->second.locator ? 0 : 1;
  }
  if (key_bytes_ + locator_bytes_ != bytes_before) TellCache();
  return places;
}

std::vector<Shelf::Entry*> Shelf::IdleLocators() {
  std::vector<Entry*> idle;
  for (auto& [key, entry] : entries_) {
    if (entry.locator && now_ - entry.last_use >= kLeastAdvantage) idle.push_back(&entry);
  }
  std::ranges::sort(idle, std::greater(), &Entry::last_use);
  return idle;
}

std::vector<bool> Shelf::Reserve(std::span<const Wish> wishes, bool is_trial) {
  const std::scoped_lock lock(mutex_);
  const uint64_t most = room() - (room() / kKeyShare);
  uint64_t used = locator_bytes_;
  std::optional<std::vector<Entry*>> idle;
  std::vector<bool> granted(wishes.size());
  for (size_t i = 0; i < wishes.size(); ++i) {
    const auto& [key, bytes, gap] = wishes[i];
    const auto found = entries_.find(std::string(key));
    if (found == entries_.end() || found->second.bytes > 0) continue;
    if (used + bytes > most && !idle) idle = IdleLocators();
    size_t kept = idle ? idle->size() : 0;
    uint64_t freed = 0;
    while (used - freed + bytes > most && kept > 0 && now_ - (*idle)[kept - 1]->last_use >= kLeastAdvantage * gap)
      freed += (*idle)[--kept]->bytes;
    if (used - freed + bytes > most) continue;
    for (; idle && idle->size() > kept; idle->pop_back()) {
      if (!is_trial) *idle->back() = {.last_use = idle->back()->last_use};
    }
    used = used - freed + bytes;
    granted[i] = true;
    if (!is_trial) found->second.bytes = bytes;
  }
  if (is_trial || used == locator_bytes_) return granted;
  locator_bytes_ = used;
  TellCache();
  return granted;
}

void Shelf::Settle(std::string_view key, std::shared_ptr<const Locator> locator, int64_t delay) {
  const std::scoped_lock lock(mutex_);
  Entry& entry = entries_.at(std::string(key));
  locator_bytes_ -= entry.bytes;
  // The rows of a text file were only guessed.
  const uint64_t bytes = locator ? Locator::BytesFor(locator->rows()) : 0;
  const bool is_kept = locator && (bytes <= entry.bytes || locator_bytes_ + bytes <= room() - (room() / kKeyShare));
  entry = is_kept ? Entry{std::move(locator), bytes, 0, now_} : Entry{nullptr, 0, -delay, now_};
  locator_bytes_ += entry.bytes;
  TellCache();
}

}  // namespace lakedex::unseen
