#include <cmath>
#include <numeric>

#include "kinds/covering/covering.h"
#include "kinds/covering/curve.h"

namespace lakedex::covering {
namespace {

// The keys that are constrained, and their values.
using Box = std::vector<std::pair<size_t, const ValueSet*>>;

class BoxSearch final : public KeySearch {
 public:
  explicit BoxSearch(Box box) : KeySearch(std::vector<KeyRange>(1)), box_(std::move(box)) {}

  bool is_selective() const override { return !box_.empty(); }

  std::vector<Hit> Within(const KeyBounds& bounds, KeyRanges ranges) const override {
    std::vector<Hit> hits;
    for (size_t i = 0; i < bounds.size(); ++i) {
      const auto overlaps = [&](const auto& side) {
        return side.second->Overlaps({bounds.First(i)[side.first], bounds.Last(i)[side.first]});
      };
      const auto holds = [&](const auto& side) {
        return side.second->ContainsAll(bounds.First(i)[side.first], bounds.Last(i)[side.first]);
      };
      if (std::ranges::all_of(box_, overlaps)) hits.push_back({i, ranges, std::ranges::all_of(box_, holds)});
    }
    return hits;
  }

  void Rows(BlockDecoder& block, KeyRanges /*ranges*/, bool is_needed, std::vector<uint32_t>& rows) const override {
    rows.resize(block.rows());
    std::iota(rows.begin(), rows.end(), 0);
    if (!is_needed) return;
    for (const auto& side : box_) {
      std::erase_if(rows, [&](uint32_t row) { return !side.second->Contains(block.ScalarAt(side.first, row)); });
    }
  }

  uint64_t RowsIn(const Hit& /*block*/, const Hit* /*before*/, uint32_t all) const override {
    const auto is_lookup = [](const auto& side) { return side.second->ranges().front().is_point(); };
    return std::ranges::any_of(box_, is_lookup) ? 1 : all / 2;
  }

 private:
  Box box_;
};

// Along a curve through the keys' space, so that each key alone narrows the blocks.
class ZOrder final : public Covering {
 public:
  std::string_view layout() const override { return kZOrderLayout.name; }
  uint64_t number() const override { return kZOrderLayout.number; }
  bool is_spatial() const override { return true; }
  int RankBits(size_t key_count) const override { return CurveBits(key_count); }
  uint64_t PlaceOf(std::span<uint32_t> ranks) const override { return PlaceOnCurve(ranks, CurveBits(ranks.size())); }

  std::unique_ptr<KeySearch> Search(const Predicate& predicate, KeyRanges /*ranges*/,
                                    const Layout& layout) const override {
    Box box;
    for (size_t key = 0; key < layout.key_count(); ++key) {
      const auto values = predicate.find(layout.columns()[key].term());
      if (values != predicate.end()) box.emplace_back(key, &values->second);
    }
    return std::make_unique<BoxSearch>(std::move(box));
  }

  Reach ReachOf(const std::vector<Term>& keys, const advisor::ScanModel& scan, double blocks) const override {
    constexpr double kBlocksAcrossAnEdge = 1.5;
    const double side = std::pow(blocks, 1 / static_cast<double>(keys.size()));
    Reach reach;
    double matching = 1;
    bool has_points = false;
    for (const Term& key : keys) {
      const auto found = scan.lookups.find(key);
      if (found == scan.lookups.end()) continue;
      const advisor::Lookup& lookup = found->second;
      const double span = std::min(1.0, lookup.span + (kBlocksAcrossAnEdge / side));
      const double hit = advisor::ShareHit(lookup.ranges * kBlocksAcrossAnEdge, side * span);
      reach.read *= lookup.share + (std::max(0.0, span - lookup.share) * hit);
      reach.is_filtered = true;
      matching *= lookup.share;
      has_points = has_points || lookup.has_only_points;
    }
    reach.wanted = reach.read;
    reach.guessed = has_points ? std::max(matching, reach.read / kBlockRows) : (matching + reach.read) / 2;
    return reach;
  }

  std::vector<uint64_t> PlacesOf(const std::vector<const advisor::Sample::Column*>& keys) const override {
    const int bits = CurveBits(keys.size());
    const size_t rows = keys.front()->ranks.size();
    // As in a build, a value's rank is the share of the rows below it.
    std::vector<std::vector<uint64_t>> below;
    for (const advisor::Sample::Column* key : keys) {
      auto& counts = below.emplace_back(key->values.size());
      for (const uint32_t rank : key->ranks) ++counts[rank];
      std::exclusive_scan(counts.begin(), counts.end(), counts.begin(), uint64_t{0});
    }
    std::vector<uint64_t> places(rows);
    std::vector<uint32_t> ranks(keys.size());
    for (size_t row = 0; row < rows; ++row) {
      for (size_t key = 0; key < keys.size(); ++key) {
        ranks[key] = static_cast<uint32_t>((below[key][keys[key]->ranks[row]] << bits) / rows);
      }
      places[row] = PlaceOnCurve(ranks, bits);
    }
    return places;
  }
};

KindPtr MakeZOrder(int64_t /*buckets*/, size_t key_count) {
  constexpr size_t kMostKeys = 16;
  if (key_count > kMostKeys) {
    Fail(ErrorKind::kUsage, "The zorder layout takes at most ", kMostKeys, " keys, and prunes best with 2 to 4.");
  }
  return std::make_shared<ZOrder>();
}

// Pairs that would serve several scans of the table, each on another key.
void SuggestZOrder(const advisor::Model& model, const advisor::ScanModel& scan, std::set<advisor::Design>& designs) {
  constexpr size_t kMostTerms = 4;
  std::map<Term, double> uses;
  for (const size_t place : model.tables()[scan.table].scans) {
    const advisor::ScanModel& other = model.scans()[place];
    for (const auto& [term, lookup] : other.SelectiveLookups()) {
      uses[term] += model.workload().queries[other.shape->query].weight;
    }
  }
  std::vector<std::pair<Term, double>> most_used(uses.begin(), uses.end());
  std::ranges::stable_sort(most_used, std::greater(), &std::pair<Term, double>::second);
  most_used.resize(std::min(most_used.size(), kMostTerms));
  const KindPtr kind = std::make_shared<ZOrder>();
  for (size_t i = 0; i < most_used.size(); ++i) {
    for (size_t j = 0; j < i; ++j) designs.insert({kind, {most_used[j].first, most_used[i].first}});
  }
}

}  // namespace

const LayoutType kZOrderLayout = {"zorder", 2, 0, MakeZOrder, SuggestZOrder};

}  // namespace lakedex::covering
