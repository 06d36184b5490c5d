#pragma once

#include "maintenance/engine.h"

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

// One for each damaged leaf or directory.
std::vector<std::string> ProblemsOf(const Io& io, std::span<const LeafCheck> leaves);

// Reads every byte of the version's files, past all caches, and compares it with its checksum. The workers of
// `engine` may read the leaves.
Damage CheckFiles(const Io& io, const Index& index, const IndexState& state, Engine* engine = nullptr);

}  // namespace lakedex
