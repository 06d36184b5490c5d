#include "kinds/covering/covering.h"
#include "planner/plan_files.h"
#include "planner/row_finder.h"

namespace lakedex::covering {
namespace {

bool CanSearch(const Definition& definition, const KeyTest& test) {
  return test.values != nullptr && test.key < definition.kind->SearchableKeys(definition.keys.size()) &&
         *test.term == definition.keys[test.key].term;
}

class EntryFinder final : public RowFinder {
 public:
  EntryFinder(const Inquiry& inquiry, IndexVersion version)
      : RowFinder(inquiry.index, std::move(version), inquiry.options.force), snapshot_(inquiry.snapshot) {}

  bool CanJudge(const KeyTest& test) const override { return CanSearch(version().state->definition, test); }

  Rejection InUnjudgedOr() const override {
    const Definition& definition = version().state->definition;
    return definition.kind->planning().Unsearched(definition, snapshot_->schema());
  }

 private:
  Found Find(const Io& io, std::span<const KeyTest> tests, const std::vector<uint64_t>& effort) const override {
    constexpr double kEffortPerEntry = 8;
    Found found{.use = {index().name()}};
    double most = 0;
    for (const uint64_t own : effort) most += static_cast<double>(own) / kEffortPerEntry;
    for (const KeyTest& test : tests) {
      const auto request = std::make_shared<ScanRequest>(
          ScanRequest{.needs_positions = true, .predicate = {{*test.term, *test.values}}});
      Candidate candidate(
          io, std::make_unique<IndexScan>(io, index(), version().state, version().coverage, snapshot_, request));
      const bool fits = candidate.path().rows <= most;
      found.is_cut_short = found.is_cut_short || !fits;
      found.hits.push_back(fits ? HitsOf(io, std::move(candidate), found.use) : std::vector<Hits>(effort.size()));
    }
    return found;
  }

  std::vector<Hits> HitsOf(const Io& io, Candidate candidate, PrunerUse& use) const {
    ScanPlan plan;
    plan.index = std::move(candidate).Prepare(io, plan.files);
    plan.files.clear();
    PlanFiles read;
    read.Add(plan);
    use.files.insert(use.files.end(), read.index_files.begin(), read.index_files.end());
    use.bytes += read.bytes;

    const IndexScan& scan = *plan.index;
    std::map<std::pair<size_t, uint32_t>, std::vector<uint64_t>> positions;
    EntrySelector selector(io, scan);
    for (const BlockScan& block : scan.blocks) {
      for (const uint32_t row : selector.Select(block))
        positions[{block.run, selector.decoder().FileAt(row)}].push_back(selector.decoder().PositionAt(row));
    }
    for (EntrySelector::File& file : selector.files()) {
      if (!file.to_fetch.empty()) positions[{file.run, file.number}] = std::move(file.to_fetch);
    }
    std::vector<Hits> hits(scan.coverage->runs.size(), Hits(std::in_place));
    for (auto& [place, rows] : positions) {
      const auto run = scan.runs[place.first].coverage - scan.coverage->runs.data();
      hits[run].value()[place.second] = std::make_shared<Bitmap>(Bitmap::Of(std::move(rows)));
    }
    return hits;
  }

  std::shared_ptr<const Snapshot> snapshot_;
};

}  // namespace

std::unique_ptr<Pruner> Covering::JudgeInOr(const Inquiry& inquiry) const {
  const Definition& definition = inquiry.definition();
  if (!Pruning::ConcernsInOr(definition, *inquiry.request,
                             [&](const KeyTest& test) { return CanSearch(definition, test); }) ||
      IsFiltered(definition, *inquiry.request) || inquiry.IfWholeFilesAreNeeded()) {
    return nullptr;
  }
  IndexVersion version = inquiry.Version();
  return inquiry.IfNothingCovered(version) ? nullptr : std::make_unique<EntryFinder>(inquiry, std::move(version));
}

}  // namespace lakedex::covering
