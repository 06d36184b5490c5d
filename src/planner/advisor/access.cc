#include <algorithm>
#include <cmath>

#include "index/runs/key_ranges.h"
#include "planner/advisor/model.h"
#include "planner/cost.h"

namespace lakedex::advisor {
namespace {

// The share of `places` that at least one of `throws` falls into.
double ShareHit(double throws, double places) {
  return -std::expm1(-throws / std::max(places, 1.0));
}

struct Reach {
  // Of the blocks, and of the rows.
  double read = 1;
  double wanted = 1;
  bool is_filtered = false;
};

Reach InOrder(const Design& design, const ScanModel& scan, double blocks) {
  Lookup all;
  size_t points = 0;
  for (; points < design.keys.size(); ++points) {
    const auto found = scan.lookups.find(design.keys[points]);
    if (found == scan.lookups.end()) break;
    const Lookup& next = found->second;
    if (all.ranges * next.ranges > std::max({double{kMostCombinations}, all.ranges, next.ranges})) break;
    all = {all.share * next.share, all.share * next.span, all.ranges * next.ranges, true};
    if (!next.has_only_points) break;
  }
  if (!all.has_only_points) {
    if (design.order != Order::kSorted || scan.shape->ends != design.keys.front()) return {};
    const double share = std::min(1.0, 2 / (blocks * scan.share));
    return {share, share, true};
  }
  if (design.order == Order::kHash && points < design.keys.size()) all.ranges *= Arrangement::kDefaultBuckets;
  const double span = design.order == Order::kHash ? 1 : std::min(1.0, all.span + (1 / blocks));
  return {all.share + (std::max(0.0, span - all.share) * ShareHit(all.ranges, blocks * span)), all.share, true};
}

Reach OnCurve(const Design& design, const ScanModel& scan, double blocks) {
  constexpr double kBlocksAcrossAnEdge = 1.5;
  const double side = std::pow(blocks, 1 / static_cast<double>(design.keys.size()));
  Reach reach;
  for (const Term& key : design.keys) {
    const auto found = scan.lookups.find(key);
    if (found == scan.lookups.end()) continue;
    const Lookup& lookup = found->second;
    const double span = std::min(1.0, lookup.span + (kBlocksAcrossAnEdge / side));
    const double hit = ShareHit(lookup.ranges * kBlocksAcrossAnEdge, side * span);
    reach.read *= lookup.share + (std::max(0.0, span - lookup.share) * hit);
    reach.is_filtered = true;
  }
  reach.wanted = reach.read;
  return reach;
}

// Of the files that the plain scan reads, those that no sketch rules out.
double FilesPassed(const Design& design, const ScanModel& scan, const Sample& sample) {
  const auto files = static_cast<double>(scan.files.files);
  double passed = files;
  for (size_t key = 0; key < design.keys.size(); ++key) {
    const auto found = scan.lookups.find(design.keys[key]);
    if (found == scan.lookups.end()) continue;
    const Lookup& lookup = found->second;
    const double runs = lookup.share * static_cast<double>(scan.files.rows) / sample.Find(found->first)->repeats;
    const double holding = std::max(lookup.share, ShareHit(runs, files));
    const double by_bounds = std::max(scan.reading.share_of_files, holding / std::max(runs, 1.0));
    const bool uses_bloom = (design.sketches[key] & kBloom) != 0 && lookup.has_only_points;
    const double by_bloom = holding + ((1 - holding) * ShareHit(lookup.ranges * design.false_positive_rate, 1));
    passed = std::min(passed, files * (uses_bloom ? by_bloom : by_bounds));
  }
  return passed;
}

bool Spares(const Design& design, const Shuffle& shuffle) {
  return design.order == Order::kHash && (!shuffle.needs_all_keys || design.keys.size() == shuffle.keys.size()) &&
         std::ranges::all_of(design.keys, [&](const Term& key) { return shuffle.keys.contains(key); });
}

}  // namespace

Access Model::Through(const Design& design, const ScanModel& scan) const {
  constexpr double kPerIndex = 30;
  constexpr double kPerSketchedFile = 0.1;
  constexpr double kPerRange = 0.3;
  const Sample& sample = SampleOf(scan);
  const Schema& schema = scan.shape->snapshot->schema();
  const auto is_known = [&](const Term& key) { return sample.Find(key) != nullptr; };
  if (!std::ranges::all_of(design.keys, is_known) || scan.files.files == 0) return {};
  const auto files = static_cast<double>(scan.files.files);
  const auto rows = static_cast<double>(sample.table().rows);
  double shuffles = 0;
  bool spares_shuffle = false;
  for (const auto& [shuffle, cost] : scan.shuffles) {
    spares_shuffle = spares_shuffle || Spares(design, shuffle);
    shuffles += Spares(design, shuffle) ? 0 : cost;
  }
  const auto of_files = [&](double count) {
    const double share = std::min(count / files, scan.reading.share_of_rows);
    return (count * cost::OfDataFiles({1}, schema.columns.size(), 0)) +
           cost::OfDataFiles({0, scan.files.rows}, 0, scan.reading.width * share) +
           (static_cast<double>(scan.files.rows) * std::min(scan.share, share) * scan.cost_per_probe);
  };
  if (design.is_skipping()) {
    const double passed = FilesPassed(design, scan, sample);
    const double total = kPerIndex + (files * kPerSketchedFile) + of_files(passed) + shuffles;
    return {total, total, 0, passed};
  }
  if (scan.shape->needs_table) return {};

  const double blocks = std::ceil(rows / kBlockRows);
  const Reach reach = design.order == Order::kCurve ? OnCurve(design, scan, blocks) : InOrder(design, scan, blocks);
  const bool is_quick = scan.shape->columns.empty() || (scan.shape->stops_early && scan.lookups.empty());
  if (!reach.is_filtered && is_quick && !spares_shuffle) return {};
  const cost::Blocks read{static_cast<uint64_t>(std::ceil(blocks * reach.read)),
                          static_cast<uint64_t>(rows * reach.read), static_cast<uint64_t>(rows * reach.wanted)};
  double width = 0;
  for (size_t i = 0; i < std::min(scan.columns.size(), kMostColumns); ++i) {
    const Sample::Column* column = sample.Find(scan.columns[i]);
    width += cost::WidthInBlocks(column != nullptr ? column->field : schema.Resolve(scan.columns[i]).value());
  }
  const auto leading = scan.lookups.find(design.keys.front());
  const double fixed = kPerIndex + shuffles + (leading == scan.lookups.end() ? 0 : leading->second.ranges * kPerRange);
  const Term* order = design.order == Order::kSorted ? &design.keys.front() : nullptr;
  const double above = (rows * std::min(reach.wanted, scan.share) * scan.cost_per_probe) +
                       (rows * reach.wanted * scan.reading.CostOfReordering(scan.shape->hashed, order));
  Access access{.covered_cost = fixed + above + cost::OfBlocks(read, scan.columns.size(), width, false, false),
                .share_read = reach.read};
  // Rows that are fetched come in no buckets.
  if (!reach.is_filtered || spares_shuffle) return access;
  access.files_fetched = std::clamp(rows * reach.wanted, 1.0, files);
  const double pointers = 3 * cost::WidthInBlocks({});
  access.fetching_cost = fixed + cost::OfBlocks(read, 3, pointers, true, true) + of_files(access.files_fetched);
  return access;
}

}  // namespace lakedex::advisor
