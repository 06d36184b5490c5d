#pragma once

#include "fetch/located_rows.h"
#include "planner/cost.h"
#include "planner/index_scan.h"

namespace lakedex {

// A data file to read: all its live rows, or those at `only`.
struct FileScan {
  std::shared_ptr<const DataFile> file;
  std::shared_ptr<const Bitmap> only;
  StoredMap map;
};

// A scan through an index's entries, in the costs of planner/cost.h.
struct EntryPath {
  double index_cost = 0;
  // Of the data files that entries only point to.
  double fetch_cost = 0;
  // The entries that the query gets.
  double rows = 0;
  // Whether a filter or a join narrows the keys.
  bool is_filtered = false;
  bool may_fetch = false;
  // If the entries come in its order.
  const Term* leading_key = nullptr;
  // What `fetch_cost` is for.
  cost::Fetch fetch;
};

// An index whose entries could serve a request, looked into just far enough to tell its cost.
class Candidate {
 public:
  // If a join will give its keys, it looks for none.
  Candidate(const Io& io, std::unique_ptr<IndexScan> scan);

  const IndexScan& scan() const { return *scan_; }
  const EntryPath& path() const { return path_; }

  // Lists the blocks or the leaves, checks as much as it can afford before a row leaves, and adds the rows to fetch to
  // `files`.
  std::unique_ptr<IndexScan> Prepare(const Io& io, std::vector<FileScan>& files) &&;

 private:
  struct LeafHit {
    LeafScan scan;
    Hit leaf;
    cost::Blocks totals;
    // These two are looked up later for a whole leaf, and for those past a bound on memory.
    std::shared_ptr<const LeafDirectory> directory;
    std::vector<Hit> blocks;
  };

  void FindBlocks(const Io& io, LeafHit& hit) const;
  void Survey(const Io& io);
  uint64_t PagesOf(const LeafHit& hit) const;
  void ListLeaves(const Io& io);
  void ListBlocks(const Io& io);
  void Preload(const Io& io);
  void Check(const Io& io, const std::vector<BlockScan*>& blocks) const;
  void PreloadFiles(const Io& io, const std::vector<BlockScan*>& blocks);
  void FindRowsToFetch(const Io& io, std::vector<FileScan>& files);

  std::unique_ptr<IndexScan> scan_;
  std::vector<LeafHit> leaves_;
  EntryPath path_;
};

}  // namespace lakedex
