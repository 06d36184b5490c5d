#pragma once

#include <cstddef>
#include <memory>

namespace lakedex {

// Memory that is used again and again, and never cleared.
class Buffer {
 public:
  // It may lose what it held.
  char* Reserve(size_t size) {
    if (size > capacity_) {
      bytes_.reset();
      capacity_ = 0;
      bytes_ = std::make_unique_for_overwrite<char[]>(size);  // NOLINT(modernize-avoid-c-arrays)
      capacity_ = size;
    }
    return bytes_.get();
  }

  char* data() const { return bytes_.get(); }
  size_t capacity() const { return capacity_; }

 private:
  std::unique_ptr<char[]> bytes_;  // NOLINT(modernize-avoid-c-arrays)
  size_t capacity_ = 0;
};

}  // namespace lakedex
