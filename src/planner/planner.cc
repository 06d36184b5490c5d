#include "planner/planner.h"

#include <algorithm>

#include "planner/branches.h"
#include "planner/choice.h"
#include "planner/cost.h"
#include "planner/fetching.h"
#include "planner/kind_planning.h"
#include "planner/rejections.h"
#include "planner/table_files.h"

namespace lakedex {
namespace {

std::shared_ptr<const IndexState> HeadOf(const Io& io, const Index& index) {
  try {
    return index.RecentHead(io);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kUnsupported) throw;
    Fail(ErrorKind::kIndexDamaged, error.what());
  }
}

bool IsAllowed(const Index& index, const PlanOptions& options) {
  const auto names = [&](const std::vector<std::string>& list) {
    return std::ranges::find(list, AsciiLower(index.name())) != list.end();
  };
  return !names(options.exclude) && (options.only.empty() || names(options.only));
}

FileTotals TotalsOf(const std::vector<FileScan>& files) {
  FileTotals totals;
  for (const FileScan& scan : files) totals.Add(FileTotals{1, RowsToRead(scan)});
  return totals;
}

// Collects the indexes' offers, and takes the best entries that pay, and all pruners.
class Planner {
 public:
  Planner(const Io& io, const Home& home, const std::shared_ptr<const Snapshot>& snapshot,
          const std::shared_ptr<const ScanRequest>& request, const PlanOptions& options, bool is_last_attempt)
      : io_(io),
        home_(home),
        snapshot_(snapshot),
        request_(request),
        options_(options),
        rejections_(io, home, is_last_attempt) {}

  // Gives nothing if an index looks damaged, unless this is the last attempt.
  std::optional<ScanPlan> Plan() && {
    const std::vector<Index> indexes = IndexesOf(io_, home_, snapshot_->info().table_id);
    for (const Index& index : indexes) rejections_.Guard(index, [&] { Consider(index); });
    const bool has_lookup =
        std::ranges::any_of(candidates_, [](const Candidate& one) { return one.path().is_filtered; });
    if (options_.has_branches && !has_lookup) PlanBranches(inquiries_, Guard(), plan_);
    if (!plan_.branches.empty()) return std::move(*this).WithBranches();
    pruning_ = Pruning(*snapshot_, *request_, options_.force, std::move(pruners_));
    std::ranges::stable_sort(candidates_, {}, [&](const Candidate& one) {
      return Rank(one.path(), request_->hashed, cost::OfDataFiles(one.scan().coverage->uncovered, columns(), Width()));
    });
    for (Candidate& candidate : candidates_) {
      const Index index = candidate.scan().index;
      rejections_.Guard(index, [&] { Try(index, candidate); });
    }
    const bool lists_table = options_.lists_table || !pruning_.pruners().empty();
    if (!plan_.index && !rejections_.needs_another_attempt() && lists_table) Take(std::move(AllFiles()));
    if (rejections_.needs_another_attempt()) return std::nullopt;
    for (const auto& pruner : pruning_.pruners()) AccountFor(*pruner);
    plan_.fetched_columns = ColumnsToFetch(io_, *snapshot_, *request_, plan_.files);
    plan_.rejections = std::move(rejections_).Take();
    std::erase_if(plan_.rejections, [&](const Rejection& one) { return IsUsedToPrune(one.index); });
    if (indexes.empty()) {
      plan_.rejections.push_back({"", "NO_INDEX",
                                  Concat("The home ", Quote(home_.path()), " has no index of ",
                                         Quote(snapshot_->info().root), ". Create one, or use the home that has it.")});
    }
    return std::move(plan_);
  }

 private:
  struct Files {
    std::vector<FileScan> scans;
    std::vector<PrunerUse> pruners;
  };

  std::optional<ScanPlan> WithBranches() && {
    if (rejections_.needs_another_attempt()) return std::nullopt;
    for (const Inquiry& inquiry : inquiries_) {
      rejections_.Add(inquiry.index, "COSTLIER", "Other indexes have all the rows of the query's OR.");
    }
    plan_.rejections = std::move(rejections_).Take();
    for (const auto& branch : plan_.branches) {
      std::erase_if(plan_.rejections, [&](const Rejection& one) { return one.index == branch->index.name(); });
    }
    return std::move(plan_);
  }

  // `index` must outlive the planning.
  void Consider(const Index& index) {
    if (!options_.enabled) {
      return rejections_.Add(
          index, "DISABLED",
          Concat("Indexes are off. Set ", Setting("enabled"), ", and do not set LAKEDEX_ENABLED=0."));
    }
    if (!IsAllowed(index, options_)) {
      return rejections_.Add(index, "EXCLUDED", Concat(Setting("only"), " or ", Setting("exclude"), " rules it out."));
    }
    const auto& head = heads_.emplace_back(HeadOf(io_, index));
    if (head->status != Status::kActive) {
      return rejections_.Add(
          index, "DELETED", Concat("It is deleted. Run ", io_.host.Spell({Remedy::Step::kRestore, index.name()}), "."));
    }
    if (!head->definition.HasKeysIn(snapshot_->schema())) {
      return rejections_.Add(index, "KEY_CHANGED",
                             "This snapshot lacks one of its keys, or has it with a type that a key cannot have. Index "
                             "the columns that it has.");
    }
    const Inquiry& inquiry = inquiries_.emplace_back(io_, index, head, snapshot_, request_, options_);
    Offer offer = head->definition.kind->planning().Judge(inquiry);
    if (auto pruner = head->definition.kind->planning().JudgeInOr(inquiry)) pruners_.push_back(std::move(pruner));
    if (auto* rejection = std::get_if<Rejection>(&offer)) rejections_.Add(index, std::move(*rejection));
    if (auto* candidate = std::get_if<Candidate>(&offer)) candidates_.push_back(std::move(*candidate));
    if (auto* pruner = std::get_if<std::unique_ptr<Pruner>>(&offer)) pruners_.push_back(std::move(*pruner));
  }

  void Try(const Index& index, Candidate& candidate) {
    if (plan_.index) {
      return rejections_.Add(index, "COSTLIER",
                             Concat("The index ", Quote(plan_.index->index.name()), " looks cheaper."));
    }
    const IndexScan& scan = candidate.scan();
    Files files = Prune(UncoveredFilesOf(io_, *snapshot_, *scan.coverage, scan.request->predicate));
    if (!options_.force && !Pays(candidate.path(), PlainScanBeside(candidate, files.scans))) {
      return rejections_.Add(index, WhyCostlier(candidate));
    }
    const bool awaits = AwaitsKeys(scan.state->definition, *request_);
    std::vector<FileScan> fetched;
    plan_.index = std::move(candidate).Prepare(io_, fetched);
    AddFetched(std::move(fetched), files);
    if (awaits) plan_.awaiting.push_back(index.name());
    Take(std::move(files));
  }

  // Other indexes may rule out some of the rows that entries point to.
  void AddFetched(std::vector<FileScan> fetched, Files& files) {
    constexpr uint64_t kFewRows = 4;
    uint64_t rows = 0;
    for (const FileScan& scan : fetched) rows += scan.only->size();
    for (PrunerUse& use : rows > kFewRows ? pruning_.Prune(io_, Guard(), fetched, true) : std::vector<PrunerUse>()) {
      std::erase_if(files.pruners, [&](const PrunerUse& earlier) { return earlier.index == use.index; });
      files.pruners.push_back(std::move(use));
    }
    std::ranges::move(fetched, std::back_inserter(files.scans));
  }

  PlainScan PlainScanBeside(const Candidate& candidate, const std::vector<FileScan>& uncovered) {
    const bool is_filtered =
        !request_->predicate.empty() || !request_->alternatives.empty() || !request_->clues.empty();
    const FileTotals& covered = candidate.scan().coverage->covered;
    const auto replaced = [&, is_whole = !is_filtered && !candidate.path().is_filtered]() -> FileTotals {
      if (is_whole) return covered;
      const FileTotals all = TotalsOf(AllFiles().scans);
      const FileTotals kept = TotalsOf(uncovered);
      return {all.files - std::min(all.files, kept.files), all.rows - std::min(all.rows, kept.rows)};
    };
    const auto probe = [this](size_t most) {
      return ProbeFiles(io_, snapshot_->schema(), AllFiles().scans, *request_, most);
    };
    return {request_->hashed, is_filtered, snapshot_->Groups(io_).size(), columns(), Width(), covered.files,
            replaced,         probe};
  }

  Rejection WhyCostlier(const Candidate& candidate) const {
    const Definition& definition = candidate.scan().state->definition;
    const EntryPath& path = candidate.path();
    if (!path.is_filtered) return UnfilteredRejection(definition, *snapshot_, *request_);
    const std::string cause = Concat("Reading the table looks cheaper than the ", static_cast<uint64_t>(path.rows),
                                     " or so entries that match. ");
    const auto lacked = LackedColumns(definition, *snapshot_, *request_);
    if (!lacked.empty()) return {definition.name, "LACKS_COLUMN", cause + LackMessage(lacked)};
    return {definition.name, "COSTLIER",
            Concat(cause,
                   path.may_fetch ? "Include the columns that the query and the table's equality deletes need, or set "
                                  : "To use it anyway, set ",
                   Setting("force"), ".")};
  }

  bool IsUsedToPrune(const std::string& index) const {
    return std::ranges::find(plan_.pruners, index, &PrunerUse::index) != plan_.pruners.end();
  }

  void AccountFor(Pruner& pruner) {
    const Index& index = pruner.index();
    if (IsUsedToPrune(index.name()) || (plan_.index && plan_.index->index.name() == index.name())) return;
    if (plan_.index) {
      rejections_.Add(index, "COSTLIER",
                      Concat("The index ", Quote(plan_.index->index.name()), " finds the rows itself."));
    } else if (AwaitsKeys(pruner.version().state->definition, *request_)) {
      plan_.awaiting.push_back(index.name());
    } else if (pruning_.Uses(pruner)) {
      rejections_.Add(
          index, pruner.finder() == nullptr
                     ? Rejection{"", "COSTLIER", "The table's own statistics rule out all the files that it covers."}
                     : TooCommonRejection(index.name()));
    } else {
      rejections_.Add(index, pruner.InUnjudgedOr());
    }
  }

  Files Prune(std::vector<FileScan> scans) {
    std::vector<PrunerUse> uses = pruning_.Prune(io_, Guard(), scans);
    return {std::move(scans), std::move(uses)};
  }

  Files& AllFiles() {
    if (!all_files_) all_files_ = Prune(pruning_.FilesToPrune(io_, Guard()));
    return *all_files_;
  }

  void Take(Files files) {
    plan_.files = std::move(files.scans);
    plan_.pruners = std::move(files.pruners);
  }

  Pruning::Guard Guard() { return std::bind_front(&Rejections::Guard, &rejections_); }
  size_t columns() const { return snapshot_->schema().columns.size(); }
  double Width() const { return cost::WidthOf(*request_, snapshot_->schema()); }
  std::string Setting(std::string name) const { return io_.host.Spell({Remedy::Step::kSetting, std::move(name)}); }

  const Io& io_;
  const Home& home_;
  const std::shared_ptr<const Snapshot>& snapshot_;
  const std::shared_ptr<const ScanRequest>& request_;
  const PlanOptions& options_;
  Rejections rejections_;
  std::deque<std::shared_ptr<const IndexState>> heads_;
  std::vector<Inquiry> inquiries_;
  std::vector<Candidate> candidates_;
  // Until `pruning_` takes them.
  std::vector<std::unique_ptr<Pruner>> pruners_;
  Pruning pruning_;
  std::optional<Files> all_files_;
  ScanPlan plan_;
};

}  // namespace

std::vector<const IndexScan*> ScanPlan::IndexScans() const {
  if (index) return {index.get()};
  std::vector<const IndexScan*> scans;
  std::ranges::transform(branches, std::back_inserter(scans), &std::unique_ptr<IndexScan>::get);
  return scans;
}

ScanPlan PlanScan(const Io& io, const Home& home, const std::shared_ptr<const Snapshot>& snapshot,
                  const std::shared_ptr<const ScanRequest>& request, const PlanOptions& options) {
  // Files also go missing when a purge, a vacuum or a replacement has just made another version the newest.
  for (bool is_last_attempt = false;; is_last_attempt = true) {
    if (auto plan = Planner(io, home, snapshot, request, options, is_last_attempt).Plan()) return std::move(*plan);
  }
}

}  // namespace lakedex
