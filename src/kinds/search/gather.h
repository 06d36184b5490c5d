#pragma once

#include "kinds/search/token_run.h"

namespace lakedex::search {

// What each task needs to write its share of a run's tokens, from pieces and from older runs.
struct GatherPlan {
  static constexpr uint64_t kDropped = UINT64_MAX;

  struct OldRun {
    Index index;
    RunRef ref;
    // For each of its spans, the first id in the new run.
    std::vector<uint64_t> first_ids;
  };

  size_t partitions = 1;
  // Those of the older runs, in their order. Then, from `first_fresh` on, those of the pieces, in ascending order.
  Spans spans;
  size_t first_fresh = 0;
  std::vector<OldRun> runs;

  std::string Encode() const;
  static GatherPlan Decode(std::string_view bytes);

  void Gather(const Io& io, size_t partition, std::string_view pieces, const ExchangeTasks::LeafSink& sink) const;
};

}  // namespace lakedex::search
