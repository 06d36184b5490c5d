#include "planner/advisor/timing.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace lakedex::advisor {
namespace {

// Threads do not share work evenly, and they share the memory.
constexpr double kSlowdown = 1.35;
constexpr double kLargeHashTable = 50'000;

// Beside its expressions.
double CostOfStep(const Step& step, std::span<const double> inputs, double rows) {
  using enum Step::Kind;
  const auto columns = static_cast<double>(step.columns);
  switch (step.kind) {
    case kOtherSource:
      return rows * 0.002 * std::max(1.0, columns);
    case kGroup:
      if (step.keys.empty()) return 0;
      return (inputs[0] * (0.004 * static_cast<double>(step.keys.size()) + (rows > kLargeHashTable ? 0.03 : 0))) +
             (rows * (0.04 + (0.01 * columns)));
    case kSort:
      return inputs[0] * (0.08 + (0.015 * columns));
    case kTop:
      return inputs[0] * 0.003;
    case kJoin:
      return (inputs[0] * (inputs[1] > kLargeHashTable ? 0.02 : 0.006)) + (inputs[1] * 0.05) + (rows * 0.002 * columns);
    case kProduct:
      return inputs[0] * inputs[1] * 0.002;
    default:
      return 0;
  }
}

double CostOfPlanning(const Workload::Query& query) {
  constexpr double kPerQuery = 250;
  constexpr double kPerStep = 50;
  constexpr double kPerPairOfSteps = 4;
  constexpr double kPerExpression = 6;
  const auto steps = static_cast<double>(query.steps.size());
  return kPerQuery + (steps * (kPerStep + (steps * kPerPairOfSteps))) +
         (static_cast<double>(query.expressions) * kPerExpression);
}

// lakedex keeps a table's metadata in memory, and DuckDB's readers of Iceberg and Delta read it for each query.
double CostOfOpening(const ScanModel& scan, uint64_t table_files, bool is_plain) {
  constexpr double kPerScan = 200;
  constexpr double kPerListedFile = 8;
  constexpr double kPerLog = 3'000;
  constexpr double kPerManifest = 500;
  constexpr double kPerStatistic = 1.5;
  const std::string& format = scan.shape->snapshot->info().format;
  const auto files = static_cast<double>(table_files);
  if (FileFormatNamed(format)) return kPerScan + (files * kPerListedFile);
  if (!is_plain || !scan.shape->has_other_reader) return kPerScan;
  const auto columns = static_cast<double>(scan.shape->snapshot->schema().columns.size());
  const double log = kPerLog + (format == "delta" ? 0 : static_cast<double>(scan.groups) * kPerManifest);
  return log + (files * (kPerListedFile + (columns * kPerStatistic)));
}

}  // namespace

const Step* ScanUnder(const Workload::Query& query, const Step& step) {
  if (step.inputs.size() != 1) return nullptr;
  const Step& below = query.steps[step.inputs.front()];
  return below.kind == Step::Kind::kScan ? &below : below.kind == Step::Kind::kPass ? ScanUnder(query, below) : nullptr;
}

Timer::Timer(const Model& model, const Selection& best, size_t threads)
    : model_(model),
      threads_(static_cast<double>(threads)),
      pace_(kSlowdown / threads_),
      filter_costs_(model.scans().size()),
      needed_(model.scans().size(), 1) {
  for (size_t place = 0; place < model.scans().size(); ++place) {
    const ScanModel& scan = model.scans()[place];
    rows_.push_back(scan.rows_out);
    if (best.winners[place] == Selection::kNoIndex) continue;
    const double share = model.Through(best.indexes[best.winners[place]].design, scan).share_of_rows;
    rows_.back() = std::min(rows_.back(), share * static_cast<double>(scan.files.rows));
  }
  for (const Workload::Query& query : model.workload().queries) work_above_.push_back(WorkOf(query));
}

double Timer::ShareOf(size_t scan) const {
  return rows_[scan] / std::max(1.0, static_cast<double>(model_.SampleOf(model_.scans()[scan]).table().rows));
}

double Timer::GroupsOf(const Step& step, double rows) const {
  constexpr double kValuesOfExpression = 100;
  double groups = 1;
  for (const auto& key : step.keys) {
    const Sample::Column* column = key ? model_.SampleOf(model_.scans()[key->first]).Find(key->second) : nullptr;
    groups = std::min(groups * (column == nullptr ? kValuesOfExpression : column->distinct), 1e18);
  }
  return std::max(1.0, groups * ShareHit(rows, groups));
}

const Step* Timer::EndsUnder(const Workload::Query& query, const Step& step) const {
  if (step.kind != Step::Kind::kTop && step.kind != Step::Kind::kGroup) return nullptr;
  const Step* scan = ScanUnder(query, step);
  return scan != nullptr && model_.scans()[scan->scan].shape->ends ? scan : nullptr;
}

double Timer::WorkOf(const Workload::Query& query) {
  using enum Step::Kind;
  constexpr double kShareOfFilter = 0.3;
  constexpr double kPerResultValue = 0.008;
  constexpr double kLeastRowsRead = 60'000;
  std::vector<double> rows;
  std::vector<double> costs;
  for (const Step& step : query.steps) {
    std::vector<double> inputs;
    inputs.reserve(step.inputs.size());
    for (const size_t input : step.inputs) inputs.push_back(rows[input]);
    const double all = std::accumulate(inputs.begin(), inputs.end(), 0.0);
    const Step* below = step.inputs.empty() ? nullptr : &query.steps[step.inputs.front()];
    // The scan's rows are already those that such a filter leaves.
    const bool filters_scan = step.kind == kFilter && below != nullptr && below->kind == kScan;
    double out = all;
    if (step.kind == kScan) out = rows_[step.scan];
    if (step.kind == kOtherSource) out = step.most_rows;
    if (step.kind == kFilter && !filters_scan) out *= kShareOfFilter;
    if (step.kind == kGroup) out = GroupsOf(step, all);
    if (step.kind == kJoin || step.kind == kProduct) out = inputs[0];
    rows.push_back(std::min(out, step.most_rows));
    const double of_step = CostOfStep(step, inputs, rows.back());
    const Step* source = step.kind == kScan ? &step : filters_scan ? below : EndsUnder(query, step);
    if (source != nullptr) filter_costs_[source->scan] += step.cost_per_row + (of_step / std::max(1.0, all));
    costs.push_back(source != nullptr ? 0 : (all * step.cost_per_row) + of_step);
    if (step.kind != kLimit) continue;
    // The pipeline below it ends early.
    for (size_t at = step.inputs.front();; at = query.steps[at].inputs.front()) {
      const Step& feeding = query.steps[at];
      if (feeding.kind == kGroup || feeding.kind == kSort || feeding.kind == kTop) break;
      const double share = std::min(1.0, step.most_rows * threads_ / std::max(1.0, all));
      costs[at] *= share;
      if (feeding.kind == kScan) {
        const auto listed = static_cast<double>(model_.scans()[feeding.scan].files.rows);
        needed_[feeding.scan] = std::min(1.0, share + (kLeastRowsRead * threads_ / std::max(1.0, listed)));
      }
      if (feeding.inputs.empty()) break;
    }
  }
  // One thread hands over the result.
  const double values = rows.empty() ? 0 : rows.back() * static_cast<double>(query.steps.back().columns);
  return std::accumulate(costs.begin(), costs.end(), values * kPerResultValue * threads_);
}

// DuckDB's reader decodes the other columns only where a row passes the filters, and skips through a row group as far
// as the last such row.
double Timer::CostOfPlainScan(size_t place) const {
  constexpr double kRowsPerVector = 2048;
  constexpr double kRowsPerGroup = 500'000;
  constexpr double kShareForPassing = 0.2;
  const ScanModel& scan = model_.scans()[place];
  const double rows = static_cast<double>(scan.files.rows) * scan.reading.share_of_rows;
  const double passing = std::min(static_cast<double>(model_.SampleOf(scan).table().rows) * scan.share,
                                  scan.shape->joins.empty() ? rows_[place] : rows);
  const double groups = std::max(static_cast<double>(scan.files.files), rows / kRowsPerGroup);
  const double decoded =
      std::max(kShareForPassing * ShareHit(passing, groups), ShareHit(passing, rows / kRowsPerVector));
  return scan.plain_cost - cost::OfDataFiles({0, static_cast<uint64_t>(rows * (1 - decoded))}, 0, scan.late_width);
}

void Timer::AddScan(const Selection& selection, size_t place, Timing& timing) const {
  // An index is searched, and its first blocks are read, before a LIMIT gets any row.
  constexpr double kLeastShareOfIndex = 0.24;
  constexpr double kShareOfFetch = 0.6;
  const ScanModel& scan = model_.scans()[place];
  const size_t winner = selection.winners[place];
  const double filtering = filter_costs_[place] * static_cast<double>(scan.files.rows) * scan.reading.share_of_rows;
  timing.fixed += CostOfOpening(scan, model_.SampleOf(scan).table().files, winner == Selection::kNoIndex);
  if (winner == Selection::kNoIndex) {
    timing.scans += (CostOfPlainScan(place) + filtering) * needed_[place] * pace_;
    return;
  }
  const double cost = selection.costs[place] * (selection.indexes[winner].Covers(scan) ? 1 : kShareOfFetch);
  const double share = cost < scan.plain_cost ? cost / scan.plain_cost : 1;
  timing.scans += (cost + (filtering * share)) * std::max(needed_[place], kLeastShareOfIndex) * pace_;
}

Timing Timer::Of(const Selection& selection, size_t query) const {
  const Workload::Query& own = model_.workload().queries[query];
  Timing timing{.fixed = CostOfPlanning(own), .above = work_above_[query] * pace_};
  for (size_t place = 0; place < model_.scans().size(); ++place) {
    const ScanModel& scan = model_.scans()[place];
    if (scan.shape->query != query) continue;
    AddScan(selection, place, timing);
    // A recorded query has only its scans.
    if (own.steps.empty()) timing.above += scan.other_cost * pace_;
  }
  return timing;
}

}  // namespace lakedex::advisor
