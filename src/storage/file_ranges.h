#pragma once

#include <atomic>
#include <mutex>

#include "common/buffer.h"
#include "storage/store.h"

namespace lakedex {

struct ByteRange {
  uint64_t offset = 0;
  uint64_t size = 0;

  uint64_t end() const { return offset + size; }
  bool Holds(const ByteRange& other) const { return offset <= other.offset && other.end() <= end(); }
};

// Reads parts of one file, near ones as one. Those of a remote file are requested together, and held in memory.
// Const calls may run on several threads at once. They fail as Store::ReadRange does.
class FileRanges {
 public:
  // What one thread has last read of one file.
  struct Window {
    Buffer buffer;
    ByteRange range;
  };

  // `store` must outlive it.
  FileRanges(Store& store, std::string path);

  bool is_remote() const { return is_remote_; }
  uint64_t bytes_read() const { return bytes_read_; }

  void Expect(const ByteRange& range) { expected_.push_back(range); }
  uint64_t ExpectedBytes() const;
  // Gets what the files expect in one round of requests.
  static void Fetch(std::span<FileRanges* const> files);
  void Fetch();

  // The result lasts until `window` is used again.
  std::string_view Read(const ByteRange& range, Window& window) const {
    return ReadAtLeast(range, range.size, window).substr(0, range.size);
  }
  // With whatever follows it in memory. If it has to read, it reads `ahead` bytes.
  std::string_view ReadAtLeast(const ByteRange& range, uint64_t ahead, Window& window) const;

 private:
  struct Joined {
    ByteRange range;
    // Empty for a local file, and until it is fetched.
    std::string bytes;
  };

  void Join();
  const Joined* Find(const ByteRange& range) const;

  Store& store_;
  std::string path_;
  bool is_remote_;
  std::vector<ByteRange> expected_;
  // By offset.
  std::vector<Joined> joined_;
  mutable std::once_flag opened_;
  mutable RangeReader reader_;
  mutable std::atomic<uint64_t> bytes_read_ = 0;
};

}  // namespace lakedex
