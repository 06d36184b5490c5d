#pragma once

#include "index/index.h"

namespace lakedex {

// What is wrong with one version of an index.
struct Damage {
  std::vector<std::string> problems;
  // Of the runs, the page maps and the cover that have them.
  std::set<std::string, std::less<>> stems;

  void Add(const std::string& stem, std::string problem);
  // Takes the damaged parts out of `state`.
  void RemoveFrom(IndexState& state) const;
};

// Reads every byte of the version's files, past all caches, and compares it with its checksum.
Damage CheckFiles(const Io& io, const Index& index, const IndexState& state);

}  // namespace lakedex
