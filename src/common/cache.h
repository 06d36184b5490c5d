#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

namespace lakedex {

// A text in the cache. `Meaning` is any type that tells these texts from others.
template <typename Meaning>
struct CachedText {
  std::string text;

  size_t MemoryBytes() const { return text.size(); }
};

// Keeps immutable objects up to a total size, and drops the least recently used. Thread-safe.
// Each type has keys of its own, so no key can give an object of another type. A type has `size_t MemoryBytes() const`.
class Cache {
 public:
  static constexpr size_t kDefaultCapacity = size_t{256} << 20;

  template <typename T>
  std::shared_ptr<const T> Find(std::string_view key) {
    return std::static_pointer_cast<const T>(FindAny(KeyOf<T>(key)));
  }

  template <typename T>
  std::shared_ptr<const T> Put(std::string key, std::shared_ptr<const T> object) {
    PutAny(&kTypeTag<T>, std::move(key), object, object->MemoryBytes());
    return object;
  }

  // For what is large and cheap to load again. Such objects take at most half of the cache, and push out no others.
  template <typename T>
  void PutExpendable(std::string key, const std::shared_ptr<const T>& object) {
    PutAny(&kTypeTag<T>, std::move(key), object, object->MemoryBytes(), true);
  }

  // `load` returns a T. Threads that miss at the same moment each load their own.
  template <typename T, typename Load>
  std::shared_ptr<const T> GetOrLoad(std::string key, const Load& load) {
    if (auto found = Find<T>(key)) return found;
    return Put<T>(std::move(key), std::shared_ptr<const T>(new T(load())));
  }

  // For an object that loads parts of itself later: counts `bytes` more for the one under `key`.
  template <typename T>
  void Grow(std::string_view key, size_t bytes) {
    GrowAny(KeyOf<T>(key), bytes);
  }
  // For objects that supersede each other, as a table's snapshots do. Adds `key` to a family, and drops all but the
  // most recently used few of its members. Call it when the key's object is loaded.
  template <typename T>
  void AddToFamily(std::string_view family, std::string key) {
    AddAnyToFamily(KeyOf<T>(family), std::move(key));
  }
  template <typename T>
  void Erase(std::string_view key) {
    EraseAny(KeyOf<T>(key));
  }
  size_t capacity() const { return capacity_; }
  void SetCapacity(size_t bytes);
  void Clear();

 private:
  // Only its address matters.
  template <typename T>
  static inline char kTypeTag = 0;  // NOLINT(readability-identifier-naming)

  struct Key {
    const char* type;
    std::string_view name;

    bool operator==(const Key&) const = default;
  };

  struct KeyHash {
    size_t operator()(const Key& key) const { return std::hash<std::string_view>()(key.name); }
  };

  struct Item {
    const char* type;
    std::string name;
    std::shared_ptr<const void> object;
    size_t bytes;
    uint64_t last_use;
    bool is_expendable;
  };

  template <typename T>
  static Key KeyOf(std::string_view name) {
    return {&kTypeTag<T>, name};
  }

  std::shared_ptr<const void> FindAny(Key key);
  void PutAny(const char* type, std::string name, std::shared_ptr<const void> object, size_t bytes,
              bool is_expendable = false);
  void GrowAny(Key key, size_t bytes);
  void AddAnyToFamily(Key family, std::string member);
  void EraseAny(Key key);
  void Remove(std::list<Item>::iterator item);
  void ShrinkTo(size_t bytes);
  std::list<Item>& ListOf(bool is_expendable) { return is_expendable ? expendable_ : newest_first_; }

  std::mutex mutex_;
  std::atomic<size_t> capacity_ = kDefaultCapacity;
  size_t used_ = 0;
  size_t used_by_expendable_ = 0;
  uint64_t uses_ = 0;
  std::list<Item> newest_first_;
  std::list<Item> expendable_;
  std::unordered_map<Key, std::list<Item>::iterator, KeyHash> by_key_;
};

}  // namespace lakedex
