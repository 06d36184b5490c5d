#include <catch.hpp>

#include "common/parallel.h"
#include "support/lake.h"

namespace lakedex::testing {
namespace {

void OptimizeUnlessOvertaken(const Workspace& work) {
  try {
    Optimize(work, "i", 1);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kConflict) throw;
  }
}

}  // namespace

// Most of its worth is under the thread sanitizer.
TEST_CASE("threads that share one cache get exact answers while others maintain the index") {
  constexpr size_t kReaders = 3;
  constexpr int kRounds = 15;
  Lake lake;
  Process(lake).Create();
  for (const char* stage : {"appended", "deleted"}) {
    lake.MoveTo(stage);
    const Rows expected = lake.Expected();
    Cache cache;
    // So small that entries are dropped while they are in use.
    cache.SetCapacity(8'000);
    TextEngine engine(lake.store);
    KnownDamage known_damage;
    const Workspace work{{lake.store, cache, engine, known_damage}, engine, Home(std::string(Lake::kHome))};
    std::atomic<int> wrong = 0;
    std::atomic<int> served = 0;
    ParallelFor(kReaders + 2, kReaders + 2, [&](size_t thread) {
      for (int round = 0; round < kRounds; ++round) {
        if (thread < kReaders) {
          const Answer answer = QueryIn(work);
          wrong += answer.rows == expected ? 0 : 1;
          served += answer.used_index ? 1 : 0;
        } else if (thread == kReaders) {
          Refresh(work, "i", round % 2 == 0 ? RefreshMode::kIncremental : RefreshMode::kFull);
        } else {
          OptimizeUnlessOvertaken(work);
        }
      }
    });
    CHECK(wrong == 0);
    CHECK(served == kReaders * kRounds);
    CHECK(Verify(work, "i", false).problems.empty());
  }
}

}  // namespace lakedex::testing
