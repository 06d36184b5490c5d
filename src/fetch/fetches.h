#pragma once

#include <deque>

#include "fetch/page_reading.h"

namespace lakedex {

// Where to cut a file's positions so that each portion takes bounded memory: the end of each. `width` is about the
// bytes of a row's wanted values.
std::vector<size_t> CutIntoPortions(const DataFile& file, std::span<const uint64_t> positions, double width);

// All that one scan fetches by page. The requests for many remote files go out together: one round for their maps, and
// one for their pages. Once all is added, it is thread-safe.
class Fetches {
 public:
  struct Portion {
    std::vector<uint64_t> positions;
    // Has the rows in that order. Nothing if the engine must read them from the file.
    std::optional<std::string> excerpt;
  };

  // Both must outlive it.
  Fetches(const Io& io, const ColumnChoice& columns) : io_(io), columns_(columns) {}

  // Returns its number.
  size_t Add(RowsToFetch rows, std::vector<size_t> portion_ends);
  // Either kPages, or the reason against it.
  FetchWay WayOf(size_t fetch);
  // Once for each portion.
  Portion Take(size_t fetch, size_t portion);
  // Since the last call.
  uint64_t TakeBytesRead() { return bytes_read_.exchange(0); }

 private:
  struct Fetch {
    RowsToFetch rows;
    std::vector<size_t> portion_ends;
    size_t wave = 0;
    LocatedRows located;
    std::unique_ptr<PageReading> first_portion;
    std::atomic<size_t> taken = 0;

    std::span<const uint64_t> PositionsOf(size_t portion) const;
  };

  // Files that are located, and whose first portions are requested, at the same time.
  struct Wave {
    size_t first = 0;
    size_t count = 0;
    std::mutex mutex;
    bool has_begun = false;
  };

  void Begin(const Wave& wave);

  const Io& io_;
  const ColumnChoice& columns_;
  std::deque<Fetch> fetches_;
  std::deque<Wave> waves_;
  size_t portions_ = 0;
  std::atomic<uint64_t> bytes_read_ = 0;
};

}  // namespace lakedex
