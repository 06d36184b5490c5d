#pragma once

#include <deque>

#include "index/coverage.h"
#include "index/runs/key_search.h"
#include "planner/pieces.h"
#include "table/file_filter.h"

namespace lakedex {

// How one run serves a request.
struct RunScan {
  const RunCoverage* coverage = nullptr;
  std::unique_ptr<KeySearch> search;
  // For each column of the request. Empty if the run lacks it.
  std::vector<std::vector<Piece>> columns;
  // The primitive columns to load, sorted.
  std::vector<size_t> primitives;
  // Whether an entry's fate or values depend on the file that it points to.
  bool follows_pointers = false;
  // Whether some entries can only say which rows to read from the table.
  bool may_fetch = false;
};

struct BlockScan {
  // A position in IndexScan::runs.
  size_t run;
  Block block;
  KeyRanges ranges;
  bool whole;
  // Planning has read it, and it has nothing more to give.
  bool is_spent = false;
};

// Blocks of one leaf, for a worker that reads the leaf's directory itself.
struct LeafScan {
  struct Span {
    uint32_t first;
    uint32_t count;
  };

  // A position in IndexScan::runs.
  size_t run;
  size_t leaf;
  std::vector<Span> blocks;
  // Of those blocks.
  uint64_t rows = 0;
  // Estimates for the pages that are read.
  uint64_t stored_bytes = 0;
  uint64_t plain_bytes = 0;
};

// The rows that other parts of a plan deliver, by TakenKey of their data file. Null stands for all of a file's.
using TakenRows = std::map<std::string, std::shared_ptr<const Bitmap>>;
std::string TakenKey(const DataFile& file);

// The index's half of a hybrid scan. It is not moved, since its parts point to each other.
struct IndexScan {
  IndexScan(const Io& io, Index scanned, std::shared_ptr<const IndexState> version,
            std::shared_ptr<const Coverage> covers, std::shared_ptr<const Snapshot> table,
            std::shared_ptr<const ScanRequest> wanted);

  Index index;
  std::shared_ptr<const IndexState> state;
  std::shared_ptr<const Coverage> coverage;
  std::shared_ptr<const Snapshot> snapshot;
  std::shared_ptr<const ScanRequest> request;
  FileFilter filter;
  std::vector<KeyRange> ranges;
  // It leaves these out, if it follows pointers.
  TakenRows taken;
  std::vector<RunScan> runs;
  std::vector<BlockScan> blocks;
  // In the place of `blocks`, if those would pass the request's `most_listed_pages`.
  std::vector<LeafScan> leaves;
};

// Finds the entries of blocks that a query may see: in the key ranges, of files that the run owns, and not deleted.
// One for each thread.
class EntrySelector {
 public:
  struct File {
    enum class Use : uint8_t { kSkip, kServe, kFetch };

    Use use = Use::kSkip;
    DataFile file;
    FileDeletes deletes;
    // For each of deletes.equality, for each of its columns: the primitive column, or nothing for a partition value.
    std::vector<std::vector<std::optional<size_t>>> equality_primitives;
    // For kFetch: the positions that the entries seen so far point to.
    std::vector<uint64_t> to_fetch;
    // Its run's place in IndexScan::runs, and its number there.
    size_t run = 0;
    uint32_t number = 0;
  };

  // Both must outlive the selector.
  EntrySelector(const Io& io, const IndexScan& scan) : io_(io), scan_(scan), slots_(scan.runs.size()) {}

  // The next blocks to select are the kBlocksAtOnce from this place in the scan's.
  void Expect(size_t first);
  // The rows that the index serves by itself, in order. They and decoder() hold until the next call.
  std::vector<uint32_t>& Select(const BlockScan& block);
  BlockDecoder& decoder() { return decoder_; }
  // Only for a run that follows pointers. It has its path if the request needs paths.
  const DataFile& FileAt(uint32_t row) { return Resolve(decoder_.FileAt(row)).file; }
  std::deque<File>& files() { return files_; }

 private:
  File& Resolve(uint32_t number);
  File Describe(uint32_t number) const;
  bool Keeps(uint32_t row);
  bool IsDeletedByEquality(const File& file, uint32_t row);

  const Io& io_;
  const IndexScan& scan_;
  size_t run_ = 0;
  ReadAhead ahead_;
  Block loaded_;
  BlockDecoder decoder_;
  std::vector<uint32_t> rows_;
  // By run and file number: the file's place in `files_`, plus one.
  std::vector<std::vector<uint32_t>> slots_;
  std::deque<File> files_;
  std::string encoded_row_;
};

}  // namespace lakedex
