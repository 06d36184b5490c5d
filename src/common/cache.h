#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

namespace lakedex {

struct CachedText {
  std::string text;

  size_t MemoryBytes() const { return text.size(); }
};

// Keeps immutable objects up to a total size, and drops the least recently used. Thread-safe.
// A key starts with a word that names the type of its object, and a type has `size_t MemoryBytes() const`.
class Cache {
 public:
  static constexpr size_t kDefaultCapacity = size_t{256} << 20;

  template <typename T>
  std::shared_ptr<const T> Find(std::string_view key) {
    return std::static_pointer_cast<const T>(FindAny(key));
  }

  template <typename T>
  std::shared_ptr<const T> Put(std::string key, std::shared_ptr<const T> object) {
    PutAny(std::move(key), object, object->MemoryBytes());
    return object;
  }

  // `load` returns a T. Threads that miss at the same moment each load their own.
  template <typename T, typename Load>
  std::shared_ptr<const T> GetOrLoad(std::string key, const Load& load) {
    if (auto found = Find<T>(key)) return found;
    return Put<T>(std::move(key), std::shared_ptr<const T>(new T(load())));
  }

  // For an object that loads parts of itself later: counts `bytes` more for the one under `key`.
  void Grow(std::string_view key, size_t bytes);
  // For objects that supersede each other, as a table's snapshots do. Adds `key` to a family, and drops all but the
  // most recently used few of its members. Call it when the key's object is loaded.
  void AddToFamily(std::string_view family, std::string key);
  void Erase(std::string_view key);
  size_t capacity() const { return capacity_; }
  void SetCapacity(size_t bytes);
  void Clear();

 private:
  struct Item {
    std::string key;
    std::shared_ptr<const void> object;
    size_t bytes;
    uint64_t last_use;
  };

  std::shared_ptr<const void> FindAny(std::string_view key);
  void PutAny(std::string key, std::shared_ptr<const void> object, size_t bytes);
  void Remove(std::list<Item>::iterator item);
  void ShrinkTo(size_t bytes);

  std::mutex mutex_;
  std::atomic<size_t> capacity_ = kDefaultCapacity;
  size_t used_ = 0;
  uint64_t uses_ = 0;
  std::list<Item> newest_first_;
  std::unordered_map<std::string_view, std::list<Item>::iterator> by_key_;
};

}  // namespace lakedex
