#pragma once

#include "kinds/search/token_run.h"

namespace lakedex::search {

// One query, put to one run.
struct Lookup {
  const Run* run;
  const Query* query;
  // About how many ids it may read.
  uint64_t effort;

  // The answer. Nothing if that would take more effort.
  std::optional<Places> places;
  // Whether it left out a list that might have narrowed the answer.
  bool is_cut_short = false;
};

// Answers all of them together: with one round of requests for directories that are not cached, and one for blocks.
// Adds to `use` what it reads. Fails with kIndexDamaged.
void Answer(const Io& io, std::span<Lookup> lookups, PrunerUse& use);

// By file number.
std::map<uint32_t, Rows> RowsAt(const Io& io, const Run& run, const Places& places);

}  // namespace lakedex::search
