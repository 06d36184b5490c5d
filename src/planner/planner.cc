#include "planner/planner.h"

#include <algorithm>

#include "planner/cost.h"
#include "planner/ends.h"
#include "planner/table_files.h"
#include "planner/table_probe.h"
#include "storage/recheck.h"

namespace lakedex {
namespace {

class Planner {
 public:
  Planner(const Io& io, const Home& home, const std::shared_ptr<const Snapshot>& snapshot,
          const std::shared_ptr<const ScanRequest>& request, const PlanOptions& options)
      : io_(io), home_(home), snapshot_(snapshot), request_(request), options_(options) {}

  // Gives nothing if an index looks damaged, unless this is the last attempt.
  std::optional<ScanPlan> Plan(bool is_last_attempt) {
    is_last_attempt_ = is_last_attempt;
    std::vector<Candidate> candidates;
    const std::vector<Index> indexes = IndexesOf(io_, home_, snapshot_->info().table_id);
    for (const Index& index : indexes) Guarded(index, [&] { Consider(index, candidates); });
    if (indexes.empty()) {
      plan_.rejections.push_back({"", "NO_INDEX",
                                  Concat("The home ", Quote(home_.path()), " has no index of ",
                                         Quote(snapshot_->info().root), ". Create one, or use the home that has it.")});
    }
    skipping_.emplace(*request_, std::move(skipping_members_));
    std::ranges::stable_sort(candidates, {}, [&](const Candidate& one) {
      constexpr double kForUsefulOrder = 0.8;
      const Definition& definition = one.scan().state->definition;
      const Term& leading = definition.keys.front().term;
      const bool has_useful_order =
          definition.arrangement.order == Order::kSorted &&
          (request_->hashed.grouped.contains(leading) || request_->hashed.probed.contains(leading));
      return (one.total_cost() * (has_useful_order ? kForUsefulOrder : 1)) +
             (IsFiltered(definition, *one.scan().request) ? 0 : cost::kSlack);
    });
    for (Candidate& candidate : candidates) {
      const Index index = candidate.scan().index;
      Guarded(index, [&] { Try(index, candidate); });
    }
    if (!plan_.index && !met_damage_ && (options_.lists_table || !skipping_->members().empty()))
      Take(std::move(AllFiles()));
    if (met_damage_) return std::nullopt;
    AccountForSkipping();
    return std::move(plan_);
  }

 private:
  struct Files {
    std::vector<FileScan> scans;
    std::vector<SketchUse> sketches;
  };

  bool IsRejected(const Index& index) const {
    return std::ranges::find(plan_.rejections, index.name(), &Rejection::index) != plan_.rejections.end();
  }

  void Reject(const Index& index, std::string code, std::string message) {
    if (IsRejected(index)) return;
    plan_.rejections.push_back({index.name(), std::move(code), std::move(message)});
  }

  template <typename Step>
  void Guarded(const Index& index, const Step& step) {
    try {
      step();
    } catch (const Error& error) {
      if (!IsIndexTrouble(error)) throw;
      if (error.kind() == ErrorKind::kHomeUnreachable) {
        WarnOfHome(io_, home_, error);
        Reject(index, "UNREACHABLE", error.what());
        return;
      }
      if (!is_last_attempt_) {
        met_damage_ = true;
        Recheck::MakeDue(io_.cache, home_.path());
        Recheck::MakeDue(io_.cache, index.folder());
        return;
      }
      const std::string message = Concat(error.what(), " ", index.RepairAdvice());
      io_.host.Warn(error.what(), Concat("Queries do not use the index ", Quote(index.name()), ". ", message));
      Reject(index, "DAMAGED", message);
    }
  }

  std::shared_ptr<const IndexState> HeadOf(const Index& index) const {
    try {
      return index.RecentHead(io_);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kUnsupported) throw;
      Fail(ErrorKind::kIndexDamaged, error.what());
    }
  }

  bool IsAllowed(const Index& index) const {
    const auto names = [&](const std::vector<std::string>& list) {
      return std::ranges::find(list, AsciiLower(index.name())) != list.end();
    };
    return !names(options_.exclude) && (options_.only.empty() || names(options_.only));
  }

  void Consider(const Index& index, std::vector<Candidate>& candidates) {
    if (!options_.enabled) {
      return Reject(index, "DISABLED", "Indexes are off. Set lakedex_enabled, and do not set LAKEDEX_ENABLED=0.");
    }
    if (!IsAllowed(index)) return Reject(index, "EXCLUDED", "lakedex_only or lakedex_exclude rules it out.");
    const auto head = HeadOf(index);
    const Definition& definition = head->definition;
    const Schema& schema = snapshot_->schema();
    if (head->status != Status::kActive) {
      return Reject(index, "DELETED", Concat("It is deleted. Run `lakedex restore ", index.name(), "`."));
    }
    if (!definition.HasKeysIn(schema)) {
      return Reject(index, "KEY_CHANGED",
                    "This snapshot lacks one of its keys, or has it with a type that a key cannot have. Index the "
                    "columns that it has.");
    }
    if (definition.arrangement.is_skipping()) return ConsiderSkipping(index, head);
    if (!request_->source_column.empty()) {
      return Reject(index, "SOURCE_COLUMN",
                    Concat("The query reads ", Quote(request_->source_column), ", which only the table can give."));
    }
    if (request_->needs_order) {
      return Reject(index, "ROW_ORDER",
                    "The query numbers, pairs or samples rows in the table's order. Give its window an ORDER BY, take "
                    "a bernoulli sample with no seed, or use a skipping index.");
    }
    const bool has_ends = HasEnds(definition, *request_);
    if (!IsFiltered(definition, *request_) && !has_ends && !MayServeWhole(definition)) {
      return RejectUnfiltered(index, definition);
    }
    const auto version = VersionOf(index, head);
    if (!version) return;
    auto request = has_ends ? NarrowToEnds(io_, index, *version, snapshot_, *request_) : nullptr;
    if (!request) request = request_;
    if (!IsFiltered(definition, *request) && !MayServeWhole(definition)) return RejectUnfiltered(index, definition);
    candidates.emplace_back(
        io_, std::make_unique<IndexScan>(io_, index, version->state, version->coverage, snapshot_, std::move(request)),
        Awaits(definition));
  }

  void ConsiderSkipping(const Index& index, const std::shared_ptr<const IndexState>& head) {
    if (!Skipping::Concerns(head->definition, *request_) && !Awaits(head->definition)) {
      return Reject(index, "NO_SKETCH", NoSketchMessage(head->definition, snapshot_->schema()));
    }
    if (auto version = VersionOf(index, head)) skipping_members_.push_back({index, std::move(*version)});
  }

  std::optional<CoveringVersion> VersionOf(const Index& index, const std::shared_ptr<const IndexState>& head) {
    CoveringVersion version = BestVersion(io_, *snapshot_, index, head);
    RequireNoKnownDamage(io_, index, *version.state);
    if (version.coverage->covered.files > 0 || version.coverage->uncovered.files == 0) return version;
    const bool shares_calendar = std::ranges::all_of(
        version.coverage->runs, [&](const RunCoverage& run) { return run.run->SharesCalendar(io_.host); });
    Reject(index, "NOTHING_COVERED", NothingCoveredMessage(head->definition, shares_calendar));
    return std::nullopt;
  }

  bool Awaits(const Definition& definition) const {
    return IsSearchable(definition, [&](const Term& term) { return request_->awaited.contains(term); });
  }

  bool IsFiltered(const Definition& definition, const ScanRequest& request) const {
    return Awaits(definition) ||
           IsSearchable(definition, [&](const Term& term) { return request.predicate.contains(term); });
  }

  // The table answers a count from its metadata, and a LIMIT from its first file.
  bool MayServeWhole(const Definition& definition) const {
    const bool is_quick = request_->columns.empty() || (request_->stops_early && request_->predicate.empty());
    return (options_.force || !is_quick) && LackedColumns(definition, *snapshot_, *request_).empty();
  }

  void RejectUnfiltered(const Index& index, const Definition& definition) {
    const std::vector<std::string> lacked = LackedColumns(definition, *snapshot_, *request_);
    Reject(index, "NO_KEY_FILTER",
           Concat(NoFilterMessage(definition, snapshot_->schema()), " ",
                  lacked.empty() ? "Reading all of it looks no cheaper than reading the table."
                                 : "Nor can it stand in for the whole table. " + LackMessage(lacked)));
  }

  void Try(const Index& index, Candidate& candidate) {
    if (plan_.index) {
      return Reject(index, "COSTLIER", Concat("The index ", Quote(plan_.index->index.name()), " looks cheaper."));
    }
    const IndexScan& scan = candidate.scan();
    const Definition& definition = scan.state->definition;
    Files files = Skip(UncoveredFilesOf(io_, *snapshot_, *scan.coverage, scan.request->predicate));
    if (!options_.force && !IsFiltered(definition, *scan.request)) {
      if (!PaysWhole(candidate, files.scans)) return RejectUnfiltered(index, definition);
    } else if (!options_.force && !Pays(candidate, files.scans)) {
      return RejectCostlier(index, candidate);
    }
    const bool awaits = Awaits(definition);
    plan_.index = std::move(candidate).Prepare(io_, files.scans);
    if (awaits) plan_.awaiting.push_back(index.name());
    Take(std::move(files));
  }

  void RejectCostlier(const Index& index, const Candidate& candidate) {
    const std::string cause =
        Concat("Reading the table looks cheaper than the ", candidate.estimated_rows(), " or so entries that match. ");
    const auto lacked = LackedColumns(candidate.scan().state->definition, *snapshot_, *request_);
    if (!lacked.empty()) return Reject(index, "LACKS_COLUMN", cause + LackMessage(lacked));
    Reject(index, "COSTLIER",
           Concat(cause,
                  candidate.may_fetch()
                      ? "Include the columns that the query and the table's equality deletes need, or set"
                      : "To use it anyway, set",
                  " lakedex_force."));
  }

  bool Pays(const Candidate& candidate, const std::vector<FileScan>& uncovered) {
    // Finding out which files a plain scan would read has a cost too, and a lookup is usually far below it.
    if (candidate.index_cost() <= cost::kSlack + cost::OfListing(snapshot_->Groups(io_).size())) return true;
    const auto reading = Probe(candidate);
    const double width = reading ? reading->width * reading->share_of_rows : Width();
    const double replaced = CostOf(AllFiles().scans, width) - CostOf(uncovered, width);
    // At worst, a fetch reads all that the plain scan does.
    return IndexCost(candidate, reading) + std::min(candidate.fetch_cost(), replaced) <=
           cost::kSlack + (replaced * (1 + cost::kSlackShare));
  }

  bool PaysWhole(const Candidate& candidate, const std::vector<FileScan>& uncovered) {
    // Statistics within the data files may spare a filtered scan most of its values.
    constexpr double kShareOfValues = 0.25;
    if (candidate.may_fetch()) return false;
    const bool is_filtered = !request_->predicate.empty() || !request_->alternatives.empty();
    const auto reading = Probe(candidate);
    const double width =
        reading ? reading->width * reading->share_of_rows : Width() * (is_filtered ? kShareOfValues : 1);
    const double replaced = is_filtered ? CostOf(AllFiles().scans, width) - CostOf(uncovered, width)
                                        : CostOf(candidate.scan().coverage->covered, width);
    return IndexCost(candidate, reading) + cost::kSlack < replaced * cost::kWholeShare;
  }

  double IndexCost(const Candidate& candidate, const std::optional<TableReading>& reading) const {
    if (!reading || candidate.may_fetch()) return candidate.index_cost();
    const Definition& definition = candidate.scan().state->definition;
    const Term* leading = definition.arrangement.order == Order::kSorted ? &definition.keys.front().term : nullptr;
    return candidate.index_cost() +
           (static_cast<double>(candidate.estimated_rows()) * reading->CostOfReordering(request_->hashed, leading));
  }

  double Width() const { return cost::WidthOf(*request_, snapshot_->schema()); }

  // If the scan is large enough to pay for a look at some of the data files' footers.
  std::optional<TableReading> Probe(const Candidate& candidate) {
    constexpr double kAffordableShare = 0.2;
    constexpr double kMostFiles = 16;
    constexpr size_t kFewestFiles = 4;
    const double affordable = candidate.index_cost() * kAffordableShare / CostOf(FileTotals{1}, 0);
    const auto most = static_cast<size_t>(std::min(affordable, kMostFiles));
    if (most < std::min<uint64_t>(kFewestFiles, candidate.scan().coverage->covered.files)) return std::nullopt;
    return ProbeFiles(io_, snapshot_->schema(), AllFiles().scans, *request_, most);
  }

  double CostOf(const FileTotals& files, double width) const {
    return cost::OfDataFiles(files, snapshot_->schema().columns.size(), width);
  }

  double CostOf(const std::vector<FileScan>& files, double width) const {
    FileTotals totals;
    for (const FileScan& scan : files) totals.Add(*scan.file);
    return CostOf(totals, width);
  }

  Files Skip(std::vector<FileScan> scans) {
    const auto guard = [&](const Index& index, const std::function<void()>& step) { Guarded(index, step); };
    std::vector<SketchUse> sketches = skipping_.value().Prune(io_, guard, scans);
    return {std::move(scans), std::move(sketches)};
  }

  Files& AllFiles() {
    if (!all_files_) all_files_ = Skip(FilesOf(io_, *snapshot_, request_->predicate));
    return *all_files_;
  }

  void Take(Files files) {
    plan_.files = std::move(files.scans);
    plan_.sketches = std::move(files.sketches);
  }

  void AccountForSkipping() {
    const Skipping& skipping = skipping_.value();
    for (size_t member = 0; member < skipping.members().size(); ++member) {
      const auto& [index, version] = skipping.members()[member];
      if (std::ranges::find(plan_.sketches, index.name(), &SketchUse::index) != plan_.sketches.end()) continue;
      if (plan_.index) {
        Reject(index, "COSTLIER", Concat("The index ", Quote(plan_.index->index.name()), " finds the rows itself."));
      } else if (Awaits(version.state->definition)) {
        plan_.awaiting.push_back(index.name());
      } else if (skipping.Uses(member)) {
        Reject(index, "COSTLIER", "The table's own statistics rule out all the files that it covers.");
      } else {
        Reject(index, "NO_SKETCH", "An OR in the query has a side that no sketch can judge. Sketch its column too.");
      }
    }
  }

  const Io& io_;
  const Home& home_;
  const std::shared_ptr<const Snapshot>& snapshot_;
  const std::shared_ptr<const ScanRequest>& request_;
  const PlanOptions& options_;
  std::vector<Skipping::Member> skipping_members_;
  std::optional<Skipping> skipping_;
  std::optional<Files> all_files_;
  ScanPlan plan_;
  bool is_last_attempt_ = false;
  bool met_damage_ = false;
};

}  // namespace

ScanPlan PlanScan(const Io& io, const Home& home, const std::shared_ptr<const Snapshot>& snapshot,
                  const std::shared_ptr<const ScanRequest>& request, const PlanOptions& options) {
  // Files also go missing when a purge, a vacuum or a replacement has just made another version the newest.
  for (bool is_last_attempt = false;; is_last_attempt = true) {
    if (auto plan = Planner(io, home, snapshot, request, options).Plan(is_last_attempt)) return std::move(*plan);
  }
}

}  // namespace lakedex
