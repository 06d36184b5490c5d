#include "maintenance/merge_plan.h"

#include <algorithm>

namespace lakedex {
namespace {

bool IsBelow(Key left, Key right) {
  return std::ranges::lexicographical_compare(left, right);
}

// A promoted key may hash to another bucket, or count in another unit.
bool HasOrderOf(const Layout& stored, const Layout& wanted) {
  const auto form = [](const Field& key) { return std::tuple(key.kind, PhysicalOf(key), key.scale); };
  return stored.order().buckets() == wanted.order().buckets() &&
         std::ranges::equal(stored.table_keys(), wanted.table_keys(), {}, form, form);
}

std::vector<MergeTask> CutBetweenLeaves(const RunHeader& run, uint64_t rows) {
  std::vector<MergeTask> tasks;
  uint64_t taken = 0;
  for (size_t leaf = 0; leaf < run.leaves.size(); taken += run.leaves[leaf++].rows) {
    if (tasks.empty() || taken >= rows) {
      tasks.push_back({.leaves = {{0, leaf, 0}}});
      taken = 0;
    }
    ++tasks.back().leaves.front().count;
  }
  return tasks;
}

// Each range starts at the first key of some leaf.
std::vector<MergeTask> CutIntoRanges(const EntrySource& source, uint64_t rows) {
  // Every task lists some leaves of every run.
  constexpr uint64_t kMostLists = 1'000'000;
  std::vector<std::pair<Key, uint64_t>> starts;
  uint64_t all_rows = 0;
  // A task reads the directories of a leaf of each run, however little of them it takes.
  uint64_t rows_across = 0;
  for (const EntrySource::OldRun& old : source.runs) {
    const RunHeader& run = old.run->header();
    for (size_t leaf = 0; leaf < run.leaves.size(); ++leaf)
      starts.emplace_back(run.bounds.First(leaf), run.leaves[leaf].rows);
    all_rows += old.run->ref().rows;
    rows_across += old.run->ref().rows / std::max<size_t>(1, run.leaves.size());
  }
  rows = std::max({rows, rows_across, all_rows / kMostLists * source.runs.size()});
  std::ranges::sort(starts, IsBelow, &std::pair<Key, uint64_t>::first);
  std::vector<MergeTask> tasks(1);
  uint64_t taken = 0;
  for (size_t i = 0; i < starts.size(); taken += starts[i++].second) {
    if (taken < rows || !IsBelow(starts[i - 1].first, starts[i].first)) continue;
    tasks.back().to = starts[i].first;
    tasks.push_back({.from = starts[i].first});
    taken = 0;
  }
  return tasks;
}

void AddLeaves(size_t run, const KeyBounds& bounds, std::vector<MergeTask>& tasks) {
  size_t first = 0;
  size_t end = 0;
  for (MergeTask& task : tasks) {
    while (first < bounds.size() && task.StartsAfter(bounds.Last(first))) ++first;
    while (end < bounds.size() && !task.EndsBefore(bounds.First(end))) ++end;
    if (first < end) task.leaves.push_back({run, first, end - first});
  }
}

}  // namespace

bool MergeTask::StartsAfter(Key key) const {
  return IsBelow(key, from);
}

bool MergeTask::EndsBefore(Key key) const {
  return !to.empty() && !IsBelow(key, to);
}

std::vector<MergeTask> PlanMerge(const EntrySource& source, uint64_t rows) {
  const auto keeps_order = [&](const EntrySource::OldRun& old) { return HasOrderOf(old.run->layout(), source.layout); };
  if (source.runs.empty() || !std::ranges::all_of(source.runs, keeps_order)) return {};
  if (source.runs.size() == 1) return CutBetweenLeaves(source.runs.front().run->header(), rows);
  if (source.layout.order().is_spatial()) return {};
  std::vector<MergeTask> tasks = CutIntoRanges(source, std::max<uint64_t>(rows, 1));
  for (size_t run = 0; run < source.runs.size(); ++run) AddLeaves(run, source.runs[run].run->header().bounds, tasks);
  return tasks;
}

}  // namespace lakedex
