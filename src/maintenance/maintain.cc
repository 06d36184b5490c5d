#include <chrono>

#include "maintenance/inspect.h"
#include "maintenance/lookup.h"

namespace lakedex {
namespace {

bool NeedsRefresh(const Description& index, const Policy& policy) {
  // Without the figures, let the refresh report what is wrong.
  if (!index.freshness || index.freshness->lacks_maps) return true;
  if (policy.max_uncovered > 0) return index.freshness->pending_share() > policy.max_uncovered;
  return index.freshness->pending.files > 0 || index.freshness->table_snapshot != index.state->snapshot_id;
}

bool NeedsOptimize(const Description& index, const Policy& policy) {
  if (!index.freshness) return false;
  const Freshness& freshness = *index.freshness;
  return index.state->runs.size() > policy.max_runs ||
         (freshness.removed.files > 0 && freshness.removed.bytes >= freshness.covered.bytes);
}

}  // namespace

std::vector<Outcome> Maintain(const Workspace& work, const std::string& name, const Policy& policy) {
  CheckShare(policy.max_uncovered);
  std::vector<Outcome> outcomes;
  const bool is_active = OpenIndex(work, name).state.status == Status::kActive;
  std::optional<Error> failure;
  const auto attempt = [&](const auto& operation) {
    try {
      const auto start = std::chrono::steady_clock::now();
      Outcome outcome = operation();
      outcome.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
      if (outcome.changed) outcomes.push_back(std::move(outcome));
    } catch (const Error& error) {
      // Another watcher is doing the same, and the next round sees what is left.
      if (error.kind() == ErrorKind::kConflict) return;
      if (error.kind() == ErrorKind::kInterrupted) throw;
      // Vacuum matters most when a refresh cannot work: the disk is full, or the table's files are gone.
      if (!failure) failure = error;
    }
  };
  if (is_active && NeedsRefresh(Describe(work, name), policy)) {
    attempt([&] { return Refresh(work, name, RefreshMode::kIncremental); });
  }
  if (is_active && !failure && NeedsOptimize(Describe(work, name), policy))
    attempt([&] { return Optimize(work, name, policy.max_runs, false); });
  attempt([&] { return Vacuum(work, name, {policy.grace_seconds, false, VacuumOptions::Removal::kNever}); });
  if (!failure) return outcomes;
  std::string message = failure->what();
  for (const Outcome& done : outcomes) message += Concat(" The ", done.operation, " worked: ", done.message);
  Fail(failure->kind(), message);
}

}  // namespace lakedex
