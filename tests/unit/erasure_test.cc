#include <catch.hpp>

#include <algorithm>

#include "maintenance/lookup.h"
#include "maintenance/place.h"
#include "support/scenarios.h"

namespace lakedex::testing {
namespace {

Lake LakeBefore(std::string_view scenario) {
  return std::ranges::find(Scenarios(), scenario, &Scenario::name)->lake;
}

uint64_t Entries(Lake& lake) {
  Process process(lake);
  uint64_t entries = 0;
  for (const RunRef& run : OpenIndex(process.work, "i").state.runs) entries += run.rows;
  return entries;
}

TEST_CASE("a purge that saw an older table never undoes the record of a later one") {
  for (size_t call = 0;; ++call) {
    Lake lake = LakeBefore("incremental refresh");
    Process slow(lake);
    slow.store.Interleave(call, [&] {
      lake.MoveTo("deleted");
      // Enough of them to free the number that the slow one is about to take.
      for (int purge = 0; purge < 3; ++purge) PurgeTable(Process(lake).work, Lake::Root());
    });
    Purge(slow.work, "i");
    if (!slow.store.has_struck()) break;
    CAPTURE(call);
    Refresh(Process(lake).work, "i", RefreshMode::kFull);
    REQUIRE(Entries(lake) == lake.Expected().size());
  }
}

TEST_CASE("a store that fails is never taken to lack a data file") {
  for (size_t call = 0;; ++call) {
    Lake lake = LakeBefore("optimize");
    const uint64_t entries = Entries(lake);
    Process process(lake);
    process.store.Inject(Fault::kRefused, call);
    try {
      Vacuum(process.work, "i", {});
    } catch (const Error&) {
      REQUIRE(process.store.has_struck());
    }
    CAPTURE(call, process.store.struck_path());
    REQUIRE(Entries(lake) == entries);
    if (!process.store.has_struck()) break;
  }
}

TEST_CASE("vacuum looks only for the data files that have left the table") {
  std::set<std::string> asked;
  for (size_t call = 0;; ++call) {
    Lake lake = LakeBefore("vacuum after an expiry");
    Process process(lake);
    process.store.Interleave(call, [] {});
    Vacuum(process.work, "i", {});
    if (!process.store.has_struck()) {
      REQUIRE(Entries(lake) == 80);
      break;
    }
    const std::string& path = process.store.struck_path();
    if (path.starts_with(Lake::Root()) && path.ends_with(".parquet")) asked.insert(path);
  }
  REQUIRE(asked.size() == 1);
}

TEST_CASE("vacuum frees a full disk") {
  Lake killed = LakeBefore("incremental refresh");
  killed.store.Write(FindIndex(Process(killed).work, "i").PathOf("0123456789abcdef-0-0.parquet"), "rows");
  Lake orphaned = LakeBefore("incremental refresh");
  orphaned.store.Write(Concat(Lake::kHome, "/indexes/01234567-0123456789abcdef/0123456789abcdef-0-0.parquet"), "rows");
  for (Lake lake : {LakeBefore("vacuum"), LakeBefore("vacuum of a deleted index"), LakeBefore("vacuum after an expiry"),
                    killed, orphaned}) {
    const std::vector<std::string> before = lake.HomeFiles();
    Process process(lake);
    process.store.FillUp();
    REQUIRE(Vacuum(process.work, "i", {.grace_seconds = 0}).files > 0);
    REQUIRE_FALSE(std::ranges::includes(lake.HomeFiles(), before));
    RequireUsable(lake);
  }
}

TEST_CASE("an erasure tells Azure's accounts apart, unless a URL names none") {
  const std::string one = "abfss://lake@one.dfs.example.test/events";
  REQUIRE(Overlap(one, "az://one.blob.example.test/lake/events/*.parquet"));
  REQUIRE_FALSE(Overlap(one, "az://two.blob.example.test/lake/events"));
  REQUIRE_FALSE(Overlap(one, "abfss://lake@two.dfs.example.test/events"));
  REQUIRE(Overlap(one, "az://lake/events"));
  REQUIRE(Overlap("az://lake/events", one));
  REQUIRE_FALSE(Overlap(one, "az://lake/orders"));
  REQUIRE_FALSE(Overlap(one, "az://pond/events"));
}

}  // namespace
}  // namespace lakedex::testing
