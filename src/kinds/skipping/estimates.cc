#include <cmath>

#include "kinds/skipping/bloom.h"
#include "kinds/skipping/skipping.h"
#include "planner/cost.h"

namespace lakedex::skipping {
namespace {

// How many of the files that the plain scan reads no sketch rules out. Nothing if none can judge.
struct Passing {
  const Skipping& kind;
  const std::vector<Term>& keys;
  const advisor::ScanModel& scan;
  const advisor::Sample& sample;

  double files() const { return static_cast<double>(scan.files.files); }

  std::optional<double> Of(const std::map<Term, advisor::Lookup>& all,
                           const std::vector<std::vector<Condition>>& any) const {
    std::optional<double> passed;
    const auto narrow = [&](std::optional<double> more) {
      if (more) passed = std::min(passed.value_or(files()), *more);
    };
    for (size_t key = 0; key < keys.size(); ++key) {
      if (const auto found = all.find(keys[key]); found != all.end()) narrow(OfKey(key, found->second));
    }
    for (const std::vector<Condition>& alternatives : any) narrow(OfAny(alternatives));
    return passed;
  }

  std::optional<double> OfAny(const std::vector<Condition>& alternatives) const {
    double sum = 0;
    for (const Condition& one : alternatives) {
      std::map<Term, advisor::Lookup> lookups;
      for (const auto& [term, values] : one.all) {
        if (sample.Find(term) == nullptr) continue;
        lookups[term] = {sample.ShareIn(term, values), 1, static_cast<double>(values.ranges().size()),
                         values.has_only_points()};
      }
      const std::optional<double> passed = Of(lookups, one.any);
      if (!passed) return std::nullopt;
      sum += *passed;
    }
    return sum;
  }

  std::optional<double> OfKey(size_t key, const advisor::Lookup& lookup) const {
    using advisor::ShareHit;
    if (!kind.CanJudge(key, lookup.ranges, lookup.has_only_points)) return std::nullopt;
    const double runs = lookup.share * static_cast<double>(scan.files.rows) / sample.Find(keys[key])->repeats;
    const double holding = std::max(lookup.share, ShareHit(runs, files()));
    const double by_bounds = std::max(scan.reading.share_of_files, holding / std::max(runs, 1.0));
    const double by_bloom = holding + ((1 - holding) * ShareHit(lookup.ranges * kind.false_positive_rate(), 1));
    return files() * (kind.FitsBloom(key, lookup.ranges, lookup.has_only_points) ? by_bloom : by_bounds);
  }
};

}  // namespace

advisor::Access Skipping::Through(const std::vector<Term>& keys, const advisor::ScanModel& scan,
                                  const advisor::Sample& sample) const {
  constexpr double kPerSketchedFile = 0.1;
  const auto files = static_cast<double>(scan.files.files);
  const std::optional<double> passed = Passing{*this, keys, scan, sample}.Of(scan.lookups, scan.shape->alternatives);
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
  return std::make_unique<advisor::FixedSize>(per_file * files);
}

}  // namespace lakedex::skipping
