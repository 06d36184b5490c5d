#pragma once

#include <array>
#include <mutex>

#include "duckdb/compat/api.h"

namespace lakedex::duck {

// Keeps DuckDB's sort within the memory limit when entries are wide. The sort leaves a fixed share to the readers,
// whatever their pages take, and each thread of its merge holds a slice of a fixed number of entries.
class SortMemory {
 public:
  struct Merge {
    size_t threads;
    // Whether even one slice is too large, so that the sort must merge a chunk at a time.
    bool by_chunks;
  };

  struct Totals {
    uint64_t entries = 0;
    uint64_t bytes = 0;

    void Add(const Totals& more) {
      entries += more.entries;
      bytes += more.bytes;
    }
  };

  explicit SortMemory(ClientContext& context);

  // Before the sort gets them. On several threads at once.
  void Add(DataChunk& entries);
  Totals Total();
  // Once the readers have ended.
  Merge PlanMerge(size_t threads);

 private:
  // By the number of bits of an entry's size.
  using Histogram = std::array<Totals, 65>;

  void ReserveForReaders();
  uint64_t BytesOfWidest(uint64_t entries) const;

  ClientContext& context_;
  uint64_t limit_;
  std::mutex mutex_;
  Histogram sizes_;
  db::unique_ptr<db::TemporaryMemoryState> for_readers_;
};

}  // namespace lakedex::duck
