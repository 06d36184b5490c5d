#include <cmath>

#include "kinds/skipping/bloom.h"
#include "kinds/skipping/skipping.h"
#include "planner/cost.h"

namespace lakedex::skipping {
namespace {

class SketchSizes final : public advisor::Sizes {
 public:
  explicit SketchSizes(double bytes) : bytes_(bytes) {}

  double OfKeys() override { return bytes_; }
  double OfColumn(const Term& /*term*/) override { return 0; }

 private:
  double bytes_;
};

}  // namespace

advisor::Access Skipping::Through(const std::vector<Term>& keys, const advisor::ScanModel& scan,
                                  const advisor::Sample& sample) const {
  using advisor::ShareHit;
  constexpr double kPerSketchedFile = 0.1;
  const auto files = static_cast<double>(scan.files.files);
  // Of the files that the plain scan reads, those that no sketch rules out.
  std::optional<double> passed;
  for (size_t key = 0; key < keys.size(); ++key) {
    const auto found = scan.lookups.find(keys[key]);
    if (found == scan.lookups.end()) continue;
    const advisor::Lookup& lookup = found->second;
    if (!CanJudge(key, lookup.ranges, lookup.has_only_points)) continue;
    const double runs = lookup.share * static_cast<double>(scan.files.rows) / sample.Find(found->first)->repeats;
    const double holding = std::max(lookup.share, ShareHit(runs, files));
    const double by_bounds = std::max(scan.reading.share_of_files, holding / std::max(runs, 1.0));
    const double by_bloom = holding + ((1 - holding) * ShareHit(lookup.ranges * rate_, 1));
    const bool uses_bloom = FitsBloom(key, lookup.ranges, lookup.has_only_points);
    passed = std::min(passed.value_or(files), files * (uses_bloom ? by_bloom : by_bounds));
  }
  if (!passed) return {};
  double cost = advisor::kCostPerIndex + (files * kPerSketchedFile) + scan.CostOfFiles(*passed);
  for (const auto& [shuffle, of_shuffle] : scan.shuffles) cost += of_shuffle;
  return {.covered = {cost}, .fetching = {cost}, .files_fetched = *passed};
}

std::unique_ptr<advisor::Sizes> Skipping::SizesOn(const std::vector<Term>& keys, const advisor::Sample& sample,
                                                  const Schema& /*schema*/) const {
  const auto files = static_cast<double>(sample.table().files);
  const auto rows = static_cast<double>(sample.table().rows);
  double per_file = 0;
  for (size_t key = 0; key < keys.size(); ++key) {
    const advisor::Sample::Column& column = *sample.Find(keys[key]);
    const double draws = std::max(1.0, rows / files / column.repeats);
    const double distinct =
        std::isinf(column.possible) ? draws : column.possible * -std::expm1(-draws / column.possible);
    const bool is_listed = (sketches_[key] & kValueList) != 0 && distinct <= SketchBuilder::kLongestList;
    per_file += cost::WidthOf(column.field) * (is_listed ? distinct / 2 : 1);
    if ((sketches_[key] & kBloom) != 0) per_file += bloom::kBlockBytes + (distinct * bloom::BytesPerValue(rate_));
  }
  return std::make_unique<SketchSizes>(per_file * files);
}

}  // namespace lakedex::skipping
