#include "support/scenarios.h"

#include <catch.hpp>

#include <algorithm>

#include "maintenance/lookup.h"
#include "maintenance/removal.h"
#include "storage/path.h"

namespace lakedex::testing {
namespace {

Lake After(Lake lake, const std::function<void(Process&)>& operation, const std::string& next_stage) {
  {
    Process process(lake);
    operation(process);
  }
  lake.MoveTo(next_stage);
  return lake;
}

Lake WithDamagedLeaf(Lake lake) {
  const auto paths = lake.HomeFiles();
  const auto leaf = std::ranges::find_if(paths, [](const std::string& path) { return path.ends_with(".parquet"); });
  lake.store.files.at(*leaf).bytes.back() ^= 1;
  return lake;
}

std::vector<Scenario> MakeScenarios() {
  const auto create = [](Process& process) { process.Create(); };
  const auto create_in_batches = [](Process& process) {
    process.work.batch_rows = 1;
    process.Create();
  };
  const auto refresh = [](RefreshMode mode) { return [mode](Process& process) { Refresh(process.work, "i", mode); }; };
  const auto optimize = [](Process& process) { Optimize(process.work, "i", 1); };
  const auto remove = [](Process& process) { Delete(process.work, "i"); };
  const auto vacuum = [](Process& process) { Vacuum(process.work, "i", {.grace_seconds = 0}); };

  const Lake empty;
  const Lake stale = After(empty, create, "appended");
  const Lake two_runs = After(stale, refresh(RefreshMode::kIncremental), "deleted");
  const Lake merged = After(two_runs, optimize, "deleted");
  const Lake deleted = After(two_runs, remove, "deleted");
  Lake expired = two_runs;
  expired.RemoveDroppedFile();
  return {{"create", empty, create},
          {"create in batches", empty, create_in_batches},
          {"replace", stale, [](Process& process) { process.Create(true); }},
          {"incremental refresh", stale, refresh(RefreshMode::kIncremental)},
          {"full refresh", two_runs, refresh(RefreshMode::kFull)},
          {"quick refresh", two_runs, refresh(RefreshMode::kQuick)},
          {"optimize", two_runs, optimize},
          {"delete", two_runs, remove},
          {"restore", deleted, [](Process& process) { Restore(process.work, "i"); }},
          {"vacuum", merged, vacuum},
          {"vacuum of a deleted index", deleted, vacuum},
          {"vacuum after an expiry", expired, vacuum},
          {"purge", two_runs, [](Process& process) { Purge(process.work, "i"); }},
          {"repair", WithDamagedLeaf(two_runs), [](Process& process) { Verify(process.work, "i", true); }},
          {"maintain", stale, [](Process& process) { Maintain(process.work, "i", {0, 1, 0}); }}};
}

bool HasIndex(const Process& process) {
  try {
    OpenIndex(process.work, "i");
    return true;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNotFound) throw;
    return false;
  }
}

}  // namespace

const std::vector<Scenario>& Scenarios() {
  static const std::vector<Scenario> kScenarios = MakeScenarios();
  return kScenarios;
}

void RequireUsable(Lake& lake) {
  Process process(lake);
  REQUIRE(process.Query().rows == lake.Expected());
  REQUIRE(Join(process.engine.warnings, "\n").empty());
  if (!HasIndex(process)) process.Create();
  Restore(process.work, "i");
  REQUIRE(Join(Verify(process.work, "i", false).problems, "\n").empty());

  Refresh(process.work, "i", RefreshMode::kIncremental);
  Vacuum(process.work, "i", {.grace_seconds = 0});
  const Answer answer = Process(lake).Query();
  REQUIRE(answer.rows == lake.Expected());
  REQUIRE(answer.used_index);
  REQUIRE(answer.data_files == 0);

  const auto [index, state] = OpenIndex(process.work, "i");
  for (const std::string& path : lake.HomeFiles()) {
    CAPTURE(path);
    if (path.starts_with(process.work.home.indexes_folder())) REQUIRE(path.starts_with(index.folder()));
    if (IsEntryFile(NameOf(path))) REQUIRE(state.Stems().contains(StemOf(NameOf(path))));
  }
}

}  // namespace lakedex::testing
