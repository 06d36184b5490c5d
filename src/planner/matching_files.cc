#include "planner/matching_files.h"

#include <algorithm>

#include "planner/table_files.h"

namespace lakedex {
namespace {

void AddTestedIds(const Condition& condition, std::set<int>& ids) {
  for (const auto& [term, values] : condition.all) ids.insert(term.id);
  for (const Clue& clue : condition.clues) ids.insert(clue.term.id);
  for (const std::vector<Condition>& alternatives : condition.any) {
    for (const Condition& one : alternatives) AddTestedIds(one, ids);
  }
}

bool HasOnlyDeletedRows(const Io& io, const Snapshot& snapshot, const FileScan& scan) {
  if (!scan.only) return false;
  Bitmap live = *scan.only;
  if (const auto deleted = snapshot.DeletesOf(io, *scan.file).positions) live.RemoveAll(*deleted);
  return live.empty();
}

}  // namespace

std::vector<std::shared_ptr<const DataFile>> MatchingFiles(const Io& io, const Home& home,
                                                           const std::shared_ptr<const Snapshot>& snapshot,
                                                           Condition condition, PlanOptions options) {
  // The caller's reader is likely slower than the planner assumes, and so few entries are soon read.
  constexpr uint64_t kFewRows = 1'000'000;
  std::set<int> tested;
  AddTestedIds(condition, tested);
  options.force = (options.force || ListedRows(io, *snapshot) <= kFewRows) && !condition.empty();
  options.has_branches = false;
  auto request = std::make_shared<ScanRequest>(ScanRequest{.predicate = std::move(condition.all),
                                                           .alternatives = std::move(condition.any),
                                                           .clues = std::move(condition.clues),
                                                           .stops_early = true,
                                                           .rereads_rows = true});
  for (const int id : tested) request->columns.push_back(snapshot->schema().Find(id));

  const ScanPlan plan = PlanScan(io, home, snapshot, request, options);
  const bool keeps_entries =
      plan.index && !(plan.index->leaves.empty() && std::ranges::all_of(plan.index->blocks, &BlockScan::is_spent));
  std::vector<std::shared_ptr<const DataFile>> files;
  for (const FileScan& scan : keeps_entries ? FilesOf(io, *snapshot, request->predicate) : plan.files) {
    if (!HasOnlyDeletedRows(io, *snapshot, scan)) files.push_back(scan.file);
  }
  std::ranges::sort(files, {}, &DataFile::path);
  files.erase(std::ranges::unique(files, {}, &DataFile::path).begin(), files.end());
  return files;
}

}  // namespace lakedex
