#pragma once

#include "fetch/located_rows.h"

namespace lakedex {

// Reads some of the located rows, and makes an excerpt of them.
class PageReading {
 public:
  // Tells `file` which ranges to expect. `io` and `located` must outlive it.
  PageReading(const Io& io, const LocatedRows& located, std::span<const uint64_t> positions,
              std::unique_ptr<FileRanges> file);

  FileRanges& file() const { return *file_; }
  // Fails as parquet::ChunkReader does.
  std::string Excerpt(size_t threads);

 private:
  struct GroupRows {
    const LocatedRows::Group* group;
    std::vector<uint64_t> rows;
  };

  // Of one chunk.
  struct DictionaryUse {
    std::shared_ptr<const parquet::Dictionary> cached;
    bool is_to_keep = false;
  };

  // Neighbouring columns that one thread reads.
  struct Batch {
    size_t first = 0;
    size_t end = 0;
    // About the bytes to unpack.
    uint64_t work = 0;
  };

  // Returns the work.
  uint64_t Expect(const parquet::ChunkMap& chunk, std::span<const uint64_t> rows, DictionaryUse& dictionary);
  DictionaryUse FindDictionary(const parquet::ChunkMap& chunk) const;
  std::string KeyOf(const parquet::ChunkMap& chunk) const { return Concat(chunk.start, " ", located_.key); }
  void ReadColumn(size_t place, parquet::Scratch& scratch, parquet::ColumnRows& out) const;

  const Io& io_;
  const LocatedRows& located_;
  uint64_t row_count_;
  std::unique_ptr<FileRanges> file_;
  std::vector<GroupRows> groups_;
  // Column after column, one for each of `groups_`.
  std::vector<DictionaryUse> dictionaries_;
  std::vector<Batch> batches_;
};

}  // namespace lakedex
