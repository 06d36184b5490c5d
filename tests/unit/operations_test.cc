#include <catch.hpp>

#include "operations/registry.h"
#include "storage/backoff.h"
#include "support/lake.h"

namespace lakedex::testing {
namespace {

TEST_CASE("an unknown operation is refused, and so is a missing parameter") {
  Lake lake;
  const Process process(lake);
  REQUIRE_THROWS_WITH(FindOperation("optimise_index"), Catch::Contains("Did you mean 'optimize_index'?"));
  REQUIRE_THROWS_WITH(FindOperation("optimize_index").Run(process.work, {}), "The index name must not be NULL.");
}

TEST_CASE("an operation gives each column the type that it declares") {
  Lake lake;
  const Process process(lake);
  const Record arguments = Record().Set("name", "i").Set("source", Lake::Root()).Set("keys", Texts{"id"});
  for (const char* name :
       {"create_index", "indexes", "describe_index", "history", "status", "verify_index", "purge_index"}) {
    const Operation& operation = FindOperation(name);
    const Records rows = operation.Run(process.work, arguments);
    REQUIRE(rows.size() == 1);
    for (const Attribute& column : operation.columns) {
      INFO(name << " " << column.name);
      const Datum* value = rows.front().Find(column.name);
      REQUIRE((value == nullptr || value->index() == static_cast<size_t>(column.type)));
    }
  }
}

TEST_CASE("a pause doubles while failures go on, and ends") {
  using std::chrono::seconds;
  Backoff backoff;
  const Backoff::Clock::time_point start;
  backoff.NoteFailure("home", "Down.", start);
  REQUIRE_THROWS_WITH(backoff.RequireReady("home", start + seconds(4)),
                      Catch::StartsWith("Down.") && Catch::Contains("5 s"));
  REQUIRE_NOTHROW(backoff.RequireReady("another", start));
  REQUIRE_NOTHROW(backoff.RequireReady("home", start + seconds(5)));
  backoff.NoteFailure("home", "Down.", start + seconds(6));
  REQUIRE_THROWS_WITH(backoff.RequireReady("home", start + seconds(15)), Catch::Contains("10 s"));
  backoff.NoteFailure("home", "Down.", start + seconds(1000));
  REQUIRE_NOTHROW(backoff.RequireReady("home", start + seconds(1005)));
}

TEST_CASE("the cache keeps the keys of each type apart") {
  using One = CachedText<struct OneTag>;
  using Other = CachedText<struct OtherTag>;
  Cache cache;
  cache.Put<One>("key", std::make_shared<One>(One{"one"}));
  REQUIRE(cache.Find<Other>("key") == nullptr);
  cache.Put<Other>("key", std::make_shared<Other>(Other{"other"}));
  cache.Erase<Other>("key");
  REQUIRE(cache.Find<One>("key")->text == "one");
}

}  // namespace

}  // namespace lakedex::testing
