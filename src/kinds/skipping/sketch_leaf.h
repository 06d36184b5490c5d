#pragma once

#include "index/runs/run_writer.h"
#include "kinds/skipping/sketch.h"

namespace lakedex::skipping {

// The sketches of consecutive data files of a run. Their Bloom filters are cut into pages by hash, each with its part
// of every filter, so that one read tests a value against all the files. Reads fail with kIndexDamaged.
class SketchLeaf {
 public:
  static void Write(std::span<const FileSketches> files, uint64_t rows, RunWriter& run);

  // `run` must outlive the leaf.
  SketchLeaf(const Io& io, const Run& run, size_t leaf);

  // For each file, whether it may hold one of `wanted`. `hashes` is null, or has those of all the wanted values but
  // NULL, sorted. It adds what it looked at to `bytes`.
  std::vector<bool> MayHold(size_t key, const ValueSet& wanted, const std::vector<uint64_t>* hashes,
                            uint64_t& bytes) const;
  std::vector<FileSketches> ReadAll() const;

 private:
  struct Directory;
  struct Summary;

  std::shared_ptr<const Summary> SummaryOf(size_t key) const;
  // Where each file's first block would be in the page, if the page held its whole filter.
  std::vector<int64_t> OriginsIn(const Summary& summary, size_t key, size_t page) const;

  const Io& io_;
  const Run& run_;
  std::string path_;
  size_t files_;
  std::shared_ptr<const Directory> directory_;
};

}  // namespace lakedex::skipping
