#pragma once

#include <span>

#include "index/runs/run.h"

namespace lakedex {

struct Block;

constexpr size_t kBlocksAtOnce = 32;

// Fetches blocks of remote leaves before they are loaded: near ones in one request, and all requests together.
// It keeps the last local leaf open.
class ReadAhead {
 public:
  // In the order of each leaf. A local block is passed over. With `keeps`, all the chunks of the leaf that it
  // lies in are fetched, and kept in the cache.
  void Expect(const Block& block, std::span<const size_t> primitives, bool keeps = false);
  // Fails with kIndexDamaged or kHomeUnreachable.
  void Fetch(const Io& io);
  // From what was fetched, else from the store.
  void Read(Store& store, const std::string& path, uint64_t offset, std::span<char> out);

 private:
  struct Stretch {
    std::string path;
    uint64_t start;
    uint64_t end;
    // The leaf's size if chunks are kept, else 0.
    uint64_t kept_size;
    std::string bytes;
  };

  static bool TakeKept(Cache& cache, Stretch& stretch);
  static void FetchAndKeep(const Io& io, Stretch& stretch);

  std::vector<Stretch> stretches_;
  std::string open_path_;
  RangeReader open_;
};

}  // namespace lakedex
