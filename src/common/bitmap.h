#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace lakedex {

// A set of row positions. Const calls may run on several threads at once.
class Bitmap {
 public:
  Bitmap();
  Bitmap(const Bitmap& other);
  Bitmap(Bitmap&& other) noexcept;
  Bitmap& operator=(Bitmap other) noexcept;
  ~Bitmap();

  // The portable 64-bit Roaring format, which deletion vectors use too.
  static Bitmap Deserialize(std::string_view bytes);
  std::string Serialize() const;

  // In any order, and perhaps repeated.
  static Bitmap Of(std::vector<uint64_t> positions);
  std::vector<uint64_t> ToVector() const;

  void Add(uint64_t position);
  void AddAll(const Bitmap& other);
  // From `begin` up to, but not including, `end`.
  void AddRange(uint64_t begin, uint64_t end);
  void RemoveAll(const Bitmap& other);
  void KeepOnly(const Bitmap& other);
  bool Contains(uint64_t position) const;
  bool ContainsAll(const Bitmap& other) const;
  // How many positions lie in [begin, end).
  uint64_t CountIn(uint64_t begin, uint64_t end) const;
  void ForEachIn(uint64_t begin, uint64_t end, const std::function<void(uint64_t)>& visit) const;
  uint64_t size() const;
  bool empty() const;
  size_t MemoryBytes() const;

 private:
  struct Roaring;
  std::unique_ptr<Roaring> roaring_;
};

}  // namespace lakedex
