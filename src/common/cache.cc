#include "common/cache.h"

#include <algorithm>
#include <vector>

#include "common/text.h"

namespace lakedex {
namespace {

struct Family {
  std::vector<std::string> keys;

  size_t MemoryBytes() const {
    size_t bytes = 0;
    for (const std::string& key : keys) bytes += sizeof(std::string) + key.size();
    return bytes;
  }
};

}  // namespace

void Cache::GrowAny(Key key, size_t bytes) {
  const std::scoped_lock lock(mutex_);
  const auto found = by_key_.find(key);
  if (found == by_key_.end()) return;
  found->second->bytes += bytes;
  used_ += bytes;
  if (found->second->bytes > capacity_) Remove(found->second);
  ShrinkTo(capacity_);
}

// Of threads that add at the same moment, one's key may be lost, and is then dropped as any other.
void Cache::AddAnyToFamily(Key family, std::string member) {
  constexpr size_t kMostMembers = 8;
  std::string name = Concat(reinterpret_cast<uintptr_t>(family.type), " ", family.name);
  const auto known = Find<Family>(name);
  auto next = known ? std::make_shared<Family>(*known) : std::make_shared<Family>();
  {
    const std::scoped_lock lock(mutex_);
    std::erase_if(next->keys,
                  [&](const std::string& other) { return other == member || !by_key_.contains({family.type, other}); });
    if (next->keys.size() >= kMostMembers) {
      const auto least = std::ranges::min_element(
          next->keys, {}, [&](const std::string& other) { return by_key_.at({family.type, other})->last_use; });
      Remove(by_key_.at({family.type, *least}));
      next->keys.erase(least);
    }
  }
  next->keys.push_back(std::move(member));
  Put<Family>(std::move(name), std::move(next));
}

void Cache::EraseAny(Key key) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = by_key_.find(key); found != by_key_.end()) Remove(found->second);
}

void Cache::SetCapacity(size_t bytes) {
  const std::scoped_lock lock(mutex_);
  capacity_ = bytes;
  ShrinkTo(capacity_);
}

void Cache::Clear() {
  const std::scoped_lock lock(mutex_);
  ShrinkTo(0);
}

std::shared_ptr<const void> Cache::FindAny(Key key) {
  const std::scoped_lock lock(mutex_);
  const auto found = by_key_.find(key);
  if (found == by_key_.end()) return nullptr;
  std::list<Item>& list = ListOf(found->second->is_expendable);
  list.splice(list.begin(), list, found->second);
  found->second->last_use = ++uses_;
  return found->second->object;
}

void Cache::PutAny(const char* type, std::string name, std::shared_ptr<const void> object, size_t bytes,
                   bool is_expendable) {
  constexpr size_t kBookkeepingBytes = 192;
  bytes += name.size() + kBookkeepingBytes;
  const std::scoped_lock lock(mutex_);
  if (const auto found = by_key_.find({type, name}); found != by_key_.end()) Remove(found->second);
  const size_t room =
      is_expendable ? std::min(capacity_ / 2, capacity_ - (used_ - used_by_expendable_)) : capacity_.load();
  if (bytes > room) return;
  ShrinkTo(is_expendable ? used_ - used_by_expendable_ + room - bytes : room - bytes);
  std::list<Item>& list = ListOf(is_expendable);
  list.push_front({type, std::move(name), std::move(object), bytes, ++uses_, is_expendable});
  by_key_.emplace(Key{type, list.front().name}, list.begin());
  used_ += bytes;
  if (is_expendable) used_by_expendable_ += bytes;
}

void Cache::Remove(std::list<Item>::iterator item) {
  used_ -= item->bytes;
  if (item->is_expendable) used_by_expendable_ -= item->bytes;
  by_key_.erase({item->type, item->name});
  ListOf(item->is_expendable).erase(item);
}

void Cache::ShrinkTo(size_t bytes) {
  while (used_ > bytes) Remove(std::prev(ListOf(!expendable_.empty()).end()));
}

}  // namespace lakedex
