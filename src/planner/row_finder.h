#pragma once

#include <map>
#include <unordered_map>

#include "planner/pruner.h"

namespace lakedex {

// A pruner that looks up the rows that may pass a test, and so can name their files without a list of the table's.
class RowFinder : public Pruner {
 public:
  // What one run has for one test, by file number. Nothing if that is too much to read.
  using Hits = std::optional<std::map<uint32_t, Rows>>;

  struct Found {
    // By test, then as in the coverage. A run that owns no file has an empty map.
    std::vector<std::vector<Hits>> hits;
    // Whether more effort would have ruled out more.
    bool is_cut_short = false;
    PrunerUse use;
  };

  RowFinder(Index index, IndexVersion version, bool is_forced)
      : Pruner(std::move(index), std::move(version)), is_forced_(is_forced) {}

  RowFinder* finder() final { return this; }
  PrunerUse Judge(const Io& io, std::span<const KeyTest> tests, std::span<FileScan> files, Verdicts& verdicts) final;

  // Spends little, whatever the table's size. Gives the number of rows for each test, or nothing where it cannot tell.
  std::vector<std::optional<uint64_t>> Count(const Io& io, std::span<const KeyTest> tests);
  // After Count: the covered files with a row for one of these tests. Nothing if they are so many that the table's own
  // statistics should have their say.
  std::optional<std::vector<FileScan>> FilesFor(const Io& io, const Snapshot& snapshot, std::span<const size_t> tests);

 protected:
  // For each test it may read about `effort` row numbers of each run, in the order of the coverage.
  virtual Found Find(const Io& io, std::span<const KeyTest> tests, const std::vector<uint64_t>& effort) const = 0;

 private:
  // A run's place in the coverage, and a file's number in the run.
  using Place = std::pair<size_t, uint32_t>;

  // With an effort that is small beside a scan of so many rows.
  void Search(const Io& io, std::span<const KeyTest> tests, uint64_t rows);
  std::optional<Place> PlaceOf(const Io& io, const FileScan& scan) const;

  bool is_forced_;
  std::optional<Found> found_;
  uint64_t searched_for_rows_ = 0;
  // Those that FilesFor gave.
  std::map<std::shared_ptr<const DataFile>, Place> named_;
};

}  // namespace lakedex
