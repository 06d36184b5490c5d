#include "maintenance/optimize.h"

#include <algorithm>

#include "maintenance/build.h"
#include "maintenance/holdings.h"
#include "maintenance/lookup.h"

namespace lakedex {
namespace {

struct Merge {
  std::vector<const RunCoverage*> inputs;
  // Runs that own nothing any more.
  std::vector<const RunCoverage*> dropped;
};

uint64_t LiveRows(const RunCoverage* run) {
  return static_cast<uint64_t>(Int128{run->run->ref().rows} * run->owned / run->files.size());
}

Merge ChooseMerge(const Io& io, const Snapshot& snapshot, const Coverage& coverage, std::span<const Field> columns,
                  size_t most_runs) {
  Merge merge;
  std::vector<const RunCoverage*> mergeable;
  std::optional<LiveFiles> live;
  for (const RunCoverage& run : coverage.runs) {
    if (IsForeign(io.host, *run.run, snapshot)) {
      // It serves the other engine for as long as the table has one of its files.
      if (!live) live.emplace(io, snapshot);
      bool serves = false;
      for (uint32_t file = 0; !serves && file < run.files.size(); ++file) {
        serves = live->Find(run.run->File(io, file)) != nullptr;
      }
      if (!serves) merge.dropped.push_back(&run);
    } else if (run.owned == 0) {
      merge.dropped.push_back(&run);
    } else if (std::ranges::all_of(columns,
                                   [&](const Field& column) { return run.run->FindColumn(column).has_value(); })) {
      mergeable.push_back(&run);
    }
  }
  std::ranges::stable_sort(mergeable, {}, LiveRows);
  std::vector<uint64_t> sizes;
  std::ranges::transform(mergeable, std::back_inserter(sizes), LiveRows);
  const size_t small = RunsToMerge(sizes, most_runs);
  for (size_t i = 0; i < mergeable.size(); ++i) {
    const RunCoverage& run = *mergeable[i];
    const bool worth_cleaning = most_runs == 1 ? run.owned < run.files.size() : run.owned * 2 <= run.files.size();
    if (i < small || worth_cleaning) merge.inputs.push_back(&run);
  }
  // In the order of the table, so that a group's files keep consecutive numbers.
  std::ranges::sort(merge.inputs);
  return merge;
}

Outcome OptimizeOpened(const Workspace& work, const NamedIndex& opened, size_t most_runs, bool maps_fully) {
  const auto& [index, state] = opened;
  const auto snapshot = OpenTableOf(work.io, state.definition);
  EntrySource source{state.definition.LayoutIn(snapshot->schema())};
  const Coverage coverage = Coverage::Compute(work.io, *snapshot, index, state, Need::kKeys);
  const Merge merge = ChooseMerge(work.io, *snapshot, coverage, source.layout.table_columns(), most_runs);
  const Mapped usual = UsualMapping(state.definition);
  const Mapped wanted = maps_fully && usual != Mapped::kNo ? Mapped::kFully : usual;
  const bool merges = !merge.inputs.empty() || !merge.dropped.empty();
  if (!merges && !LacksMaps(state, *Coverage::Of(work.io, *snapshot, index, state, Need::kAllColumns), wanted)) {
    return {index.name(), state.version, false, 0, 0, "optimize", "Nothing to do: no runs are worth merging."};
  }

  Transaction transaction(work.io, index, state);
  for (const RunCoverage* input : merge.inputs) AddOwnedFiles(work.io, *input, source);
  work.engine.ExpectRows(TotalsOf(source.files).rows);
  const auto merged = source.files.empty() ? std::nullopt : std::optional(WriteRun(work, transaction, source));
  source = {};  // its list of files may be large
  std::set<std::string, std::less<>> gone;
  uint64_t leaves = 0;
  for (const auto* runs : {&merge.inputs, &merge.dropped}) {
    for (const RunCoverage* run : *runs) {
      gone.insert(run->run->ref().stem);
      leaves += run->run->ref().leaves;
    }
  }
  Mapper mapper(work, transaction, wanted);
  transaction.Commit("optimize", [&](IndexState& next) {
    RequirePresent(next);
    if (std::erase_if(next.runs, [&](const RunRef& run) { return gone.contains(run.stem); }) != gone.size()) {
      Fail(ErrorKind::kConflict, "Another process replaced runs of ", Quote(index.name()),
           " meanwhile. Nothing is lost; try again if need be.");
    }
    if (merged) next.runs.push_back(*merged);
    ++next.version;
    const auto newest = OpenTableOf(work.io, next.definition);
    mapper.Complete(*newest, WriteCover(work.io, transaction, *newest, next), next);
    return true;
  });
  const IndexState& now = transaction.state();
  return {index.name(),
          now.version,
          true,
          leaves,
          transaction.committed_bytes(),
          "optimize",
          !merges ? "Mapped the pages of its data files. No runs are worth merging."
                  : Concat("Merged ", Count(merge.inputs.size(), "run"), " and dropped ", merge.dropped.size(),
                           "; it now has ", now.runs.size(), ".")};
}

}  // namespace

size_t RunsToMerge(const std::vector<uint64_t>& sizes, size_t most_runs) {
  size_t count = sizes.size() > most_runs ? sizes.size() - most_runs + 1 : 0;
  uint64_t smaller = 0;
  for (size_t i = 0; i < sizes.size(); smaller += sizes[i++]) {
    if (i > 0 && sizes[i] <= 2 * smaller) count = std::max(count, i + 1);
  }
  return count;
}

Outcome Optimize(const Workspace& work, const std::string& name, size_t most_runs, bool maps_fully) {
  const NamedIndex opened = OpenActiveIndex(work, name);
  return AdvisingRepair(work, opened.index, [&] { return OptimizeOpened(work, opened, most_runs, maps_fully); });
}

}  // namespace lakedex
