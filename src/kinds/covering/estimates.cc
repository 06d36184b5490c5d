#include <cmath>

#include "kinds/covering/covering.h"
#include "planner/cost.h"

namespace lakedex::covering {
namespace {

bool Spares(const std::vector<Term>& keys, const advisor::Shuffle& shuffle) {
  return (!shuffle.needs_all_keys || keys.size() == shuffle.keys.size()) &&
         std::ranges::all_of(keys, [&](const Term& key) { return shuffle.keys.contains(key); });
}

}  // namespace

Covering::Reach Covering::ReachOf(const std::vector<Term>& keys, const advisor::ScanModel& scan, double blocks) const {
  advisor::Lookup all;
  size_t points = 0;
  bool ends_in_range = false;
  for (; points < keys.size(); ++points) {
    const auto found = scan.lookups.find(keys[points]);
    if (found == scan.lookups.end()) break;
    const advisor::Lookup& next = found->second;
    if (all.ranges * next.ranges > std::max({double{kMostCombinations}, all.ranges, next.ranges})) break;
    all = {all.share * next.share, all.share * next.span, all.ranges * next.ranges, true};
    ends_in_range = !next.has_only_points;
    if (ends_in_range) break;
  }
  if (!all.has_only_points) {
    if (!follows_keys() || scan.shape->ends != keys.front()) return {};
    const double share = std::min(1.0, 2 / (blocks * scan.share));
    return {share, share, true, share};
  }
  if (buckets() > 0 && points < keys.size()) all.ranges *= buckets();
  const double span = buckets() > 0 ? 1 : std::min(1.0, all.span + (1 / blocks));
  const double read = all.share + (std::max(0.0, span - all.share) * advisor::ShareHit(all.ranges, blocks * span));
  return {read, all.share, true, ends_in_range ? (all.share + read) / 2 : all.share};
}

advisor::Access Covering::Through(const std::vector<Term>& keys, const advisor::ScanModel& scan,
                                  const advisor::Sample& sample) const {
  constexpr double kPerRange = 0.3;
  constexpr size_t kPointerPrimitives = 2;
  const advisor::ScanShape& shape = *scan.shape;
  const Schema& schema = shape.snapshot->schema();
  if (shape.needs_table) return {};
  advisor::Access access;
  const auto leading = scan.lookups.find(keys.front());
  double fixed = advisor::kCostPerIndex + (leading == scan.lookups.end() ? 0 : leading->second.ranges * kPerRange);
  for (const auto& [shuffle, cost] : scan.shuffles) {
    const bool spares = buckets() > 0 && Spares(keys, shuffle);
    access.spares_shuffle = access.spares_shuffle || spares;
    fixed += spares ? 0 : cost;
  }

  const auto rows = static_cast<double>(sample.table().rows);
  const double blocks = std::ceil(rows / kBlockRows);
  const Reach reach = ReachOf(keys, scan, blocks);
  const bool is_quick = IsQuickOnTable(!shape.columns.empty(), shape.stops_early, !scan.lookups.empty());
  if (!reach.is_filtered && is_quick && !access.spares_shuffle) return {};
  access.share_read = reach.read;
  const cost::Blocks read{static_cast<uint64_t>(std::ceil(blocks * reach.read)),
                          static_cast<uint64_t>(rows * reach.read), static_cast<uint64_t>(rows * reach.wanted)};
  double width = 0;
  for (const Term& term : std::span(scan.columns).first(std::min(scan.columns.size(), advisor::Model::kMostColumns))) {
    const advisor::Sample::Column* column = sample.Find(term);
    width += cost::WidthInBlocks(column != nullptr ? column->field : schema.Resolve(term).value());
  }
  EntryPath path{.index_cost = cost::OfBlocks(read, {scan.columns.size(), width}),
                 .rows = rows * reach.wanted,
                 .is_filtered = reach.is_filtered,
                 .leading_key = follows_keys() ? keys.data() : nullptr};
  const double above = (rows * std::min(reach.wanted, scan.share) * scan.cost_per_probe) +
                       (path.rows * scan.reading.CostOfReordering(shape.hashed, path.leading_key));
  access.covered = {fixed + above + path.index_cost, path};
  // Rows that are fetched come in no buckets.
  if (!reach.is_filtered || access.spares_shuffle) return access;

  double pointers = kPointerPrimitives * cost::WidthInBlocks({});
  for (const Term& key : keys) pointers += cost::WidthInBlocks(sample.Find(key)->field);
  const cost::Blocks pointing{read.count, read.rows, static_cast<uint64_t>(rows * reach.guessed)};
  path.may_fetch = true;
  path.index_cost = cost::OfBlocks(pointing, {keys.size() + kPointerPrimitives, pointers, true, true, is_spatial()});
  path.fetch = {std::max(1.0, static_cast<double>(pointing.wanted_rows)), sample.table(), shape.columns.size(),
                scan.has_pages};
  path.fetch_cost = cost::OfFetch(path.fetch, schema.columns.size(), scan.typed_width);
  access.files_fetched = std::clamp(path.rows, 1.0, static_cast<double>(scan.files.files));
  access.fetching = {fixed + path.index_cost + scan.CostOfFetch(path.rows), path};
  return access;
}

}  // namespace lakedex::covering
