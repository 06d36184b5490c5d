#pragma once

#include <optional>
#include <string>
#include <vector>

#include "index/home.h"
#include "maintenance/engine.h"

namespace lakedex {

// The operations that change indexes. Any number of them may run at once, in any processes. One that fails or is killed
// has either happened or not, except that a build keeps the batches that it committed.

struct Workspace {
  static constexpr uint64_t kDefaultBatchRows = 250'000'000;

  Io io;
  Engine& engine;
  Home home;
  uint64_t batch_rows = kDefaultBatchRows;
};

struct Outcome {
  std::string name;
  int64_t version = 0;
  bool changed = false;
  // Data files indexed by a build, leaves replaced by optimize and purge, or files removed by vacuum.
  uint64_t files = 0;
  // Written, or freed by vacuum.
  uint64_t bytes = 0;
  std::string operation;
  std::string message;
  // The deleted rows that a purge erased, or would.
  uint64_t rows = 0;
  // How long it took, as a step of Maintain.
  double seconds = 0;
};

struct CreateOptions {
  std::string name;
  std::string source;
  KindRequest kind;
  std::string format;
  std::string partitions;
  bool if_not_exists = false;
  bool replace = false;
  ReaderOptions reader_options;
};

Outcome Create(const Workspace& work, const CreateOptions& options);

enum class RefreshMode : uint8_t { kIncremental, kFull, kQuick };
// A `source` tells the index where its table is now.
Outcome Refresh(const Workspace& work, const std::string& name, RefreshMode mode, const std::string& source = "");

// Leaves at most `most_runs` runs; within that, merges those of like size. 1 merges all. With `maps_fully` it also
// finds the pages that builds have left unmapped.
Outcome Optimize(const Workspace& work, const std::string& name, size_t most_runs = SIZE_MAX, bool maps_fully = true);

Outcome Delete(const Workspace& work, const std::string& name);
Outcome Restore(const Workspace& work, const std::string& name);

constexpr double kDefaultGraceSeconds = 24 * 60 * 60;

struct VacuumOptions {
  // When a deleted index is removed for good. Until then it is vacuumed as an active one is.
  enum class Removal : uint8_t { kAtOnce, kAfterGrace, kNever };

  double grace_seconds = kDefaultGraceSeconds;
  bool dry_run = false;
  Removal removal = Removal::kAtOnce;
};

Outcome Vacuum(const Workspace& work, const std::string& name, const VacuumOptions& options);

Outcome Purge(const Workspace& work, const std::string& name, bool dry_run = false);
// Every index of the table, and of whatever else was indexed in its place. It fails unless all of them are purged.
std::vector<Outcome> PurgeTable(const Workspace& work, const std::string& source, bool dry_run = false);

struct Verification {
  std::string name;
  std::vector<std::string> problems;
  std::vector<std::string> repaired;
};

Verification Verify(const Workspace& work, const std::string& name, bool repair);

struct Policy {
  static constexpr size_t kDefaultMaxRuns = 8;

  // The share of the table's bytes that may wait for a refresh. At 0, every commit to the table brings one.
  double max_uncovered = 0;
  size_t max_runs = kDefaultMaxRuns;
  double grace_seconds = kDefaultGraceSeconds;
};

// Refreshes, optimizes and vacuums as far as the policy asks, and returns what changed something. A deleted
// index is only vacuumed, and stays restorable.
std::vector<Outcome> Maintain(const Workspace& work, const std::string& name, const Policy& policy);

}  // namespace lakedex
