#include "parquet/scratch.h"

#include <mutex>

namespace lakedex::parquet {
namespace {

constexpr size_t kMostIdle = 8;
constexpr size_t kLargestKeptBuffer = 4 << 20;

struct Pool {
  Pool() { idle.reserve(kMostIdle); }

  std::mutex mutex;
  std::vector<std::unique_ptr<Scratch>> idle;
};

// It outlives the static objects, since an engine's threads may still be reading.
Pool& ThePool() {
  static auto* const pool = new Pool();
  return *pool;
}

}  // namespace

Scratch::Lease Scratch::Borrow() {
  Pool& pool = ThePool();
  const std::scoped_lock lock(pool.mutex);
  if (pool.idle.empty()) return Lease(new Scratch());
  Lease lease(pool.idle.back().release());
  pool.idle.pop_back();
  return lease;
}

void Scratch::GiveBack::operator()(Scratch* scratch) const {
  std::unique_ptr<Scratch> owned(scratch);
  for (FileRanges::Window* window : {&scratch->stored_page, &scratch->stored_dictionary}) {
    window->range = {};
    if (window->buffer.capacity() > kLargestKeptBuffer) window->buffer = {};
  }
  scratch->page.Trim(kLargestKeptBuffer);
  scratch->dictionary.Trim(kLargestKeptBuffer);
  Pool& pool = ThePool();
  const std::scoped_lock lock(pool.mutex);
  if (pool.idle.size() < kMostIdle) pool.idle.push_back(std::move(owned));
}

}  // namespace lakedex::parquet
