#include "planner/branches.h"

#include "planner/table_files.h"

namespace lakedex {
namespace {

// By the index's place, the alternatives that it is to find. Empty if one of them has no index.
std::map<size_t, std::vector<Predicate>> Assign(const std::vector<Inquiry>& indexes,
                                                const std::vector<Condition>& alternatives) {
  std::vector<size_t> complete;
  for (size_t i = 0; i < indexes.size(); ++i) {
    const Inquiry& one = indexes[i];
    if (one.definition().kind->stores_entries() &&
        LackedColumns(one.definition(), *one.snapshot, *one.request).empty()) {
      complete.push_back(i);
    }
  }
  std::map<size_t, std::vector<Predicate>> assigned;
  for (const Condition& alternative : alternatives) {
    const auto found = std::ranges::find_if(complete, [&](size_t i) {
      return IsSearchable(indexes[i].definition(), [&](const Term& key) { return alternative.all.contains(key); });
    });
    if (found == complete.end()) return {};
    assigned[*found].push_back(alternative.all);
  }
  return assigned;
}

// Nothing unless its entries are few, and are all that it takes.
std::optional<Candidate> CandidateFor(const Inquiry& inquiry, const std::vector<Predicate>& alternatives) {
  constexpr double kMostRows = 65'536;
  constexpr double kLeastRows = 2'048;
  constexpr double kLargestShare = 0.02;
  auto narrowed = std::make_shared<ScanRequest>(*inquiry.request);
  Restrict(narrowed->predicate, AnyOf(alternatives));
  narrowed->ends.reset();
  narrowed->needs_positions = true;
  if (!IsFiltered(inquiry.definition(), *narrowed)) return std::nullopt;
  const std::shared_ptr<const ScanRequest> request = std::move(narrowed);
  Offer offer = inquiry.definition().kind->planning().Judge(
      {inquiry.io, inquiry.index, inquiry.head, inquiry.snapshot, request, inquiry.options});
  auto* candidate = std::get_if<Candidate>(&offer);
  if (candidate == nullptr || candidate->path().may_fetch) return std::nullopt;
  const auto covered = static_cast<double>(candidate->scan().coverage->covered.rows);
  if (candidate->path().rows > std::clamp(covered * kLargestShare, kLeastRows, kMostRows)) return std::nullopt;
  return std::move(*candidate);
}

void NoteRows(const Io& io, const IndexScan& scan, TakenRows& taken) {
  std::map<const DataFile*, std::vector<uint64_t>> positions;
  EntrySelector selector(io, scan);
  for (const BlockScan& block : scan.blocks) {
    for (const uint32_t row : selector.Select(block)) {
      positions[&selector.FileAt(row)].push_back(selector.decoder().PositionAt(row));
    }
  }
  for (auto& [file, rows] : positions) {
    Rows& known = taken.try_emplace(TakenKey(*file), NoRows()).first->second;
    known = EitherOf(known, std::make_shared<Bitmap>(Bitmap::Of(std::move(rows))));
  }
}

// Returns false, and leaves the plan alone, if one of the indexes cannot do its part.
bool TryBranches(const std::vector<Inquiry>& indexes, const std::map<size_t, std::vector<Predicate>>& assigned,
                 const Pruning::Guard& guard, ScanPlan& plan) {
  const Inquiry& any = indexes.front();
  std::vector<Candidate> candidates;
  for (const auto& part : assigned) {
    std::optional<Candidate> candidate;
    guard(indexes[part.first].index, [&] { candidate = CandidateFor(indexes[part.first], part.second); });
    if (!candidate) return false;
    candidates.push_back(std::move(*candidate));
  }
  // A file that one of the indexes lacks is read for all of them.
  TakenRows taken;
  std::vector<FileScan> files;
  for (const Candidate& candidate : candidates) {
    TakenRows earlier = taken;
    for (FileScan& scan : UncoveredFilesOf(any.io, *any.snapshot, *candidate.scan().coverage, any.request->predicate)) {
      taken.emplace(TakenKey(*scan.file), nullptr);
      if (!earlier.contains(TakenKey(*scan.file))) files.push_back(std::move(scan));
    }
  }
  std::vector<std::unique_ptr<IndexScan>> branches;
  for (Candidate& candidate : candidates) {
    const Index index = candidate.scan().index;
    const size_t before = branches.size();
    const bool is_last = &candidate == &candidates.back();
    guard(index, [&] {
      std::vector<FileScan> none;
      std::unique_ptr<IndexScan> scan = std::move(candidate).Prepare(any.io, none);
      scan->taken = taken;
      if (!is_last) NoteRows(any.io, *scan, taken);
      branches.push_back(std::move(scan));
    });
    if (branches.size() == before) return false;
  }
  plan.branches = std::move(branches);
  plan.files = std::move(files);
  return true;
}

}  // namespace

void PlanBranches(const std::vector<Inquiry>& indexes, const Pruning::Guard& guard, ScanPlan& plan) {
  if (indexes.size() < 2) return;
  for (const std::vector<Condition>& alternatives : indexes.front().request->alternatives) {
    const auto assigned = Assign(indexes, alternatives);
    if (assigned.size() > 1 && TryBranches(indexes, assigned, guard, plan)) return;
  }
}

}  // namespace lakedex
