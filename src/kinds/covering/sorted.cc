#include "kinds/covering/covering.h"

namespace lakedex::covering {
namespace {

// By the keys.
class Sorted final : public Covering {
 public:
  std::string_view layout() const override { return kSortedLayout.name; }
  uint64_t number() const override { return kSortedLayout.number; }
};

KindPtr MakeSorted(int64_t /*buckets*/, size_t /*key_count*/) {
  return std::make_shared<Sorted>();
}

void SuggestSorted(const advisor::Model& model, const advisor::ScanModel& scan, std::set<advisor::Design>& designs) {
  const KindPtr kind = std::make_shared<Sorted>();
  bool has_any = false;
  const auto add = [&](const Term& key) {
    if (model.SampleOf(scan).Find(key) == nullptr) return;
    designs.insert({kind, {key}});
    has_any = true;
  };
  for (const auto& [term, lookup] : scan.lookups) add(term);
  if (scan.shape->ends) add(*scan.shape->ends);
  // A scan with no filter may still gain from a narrow copy.
  for (size_t i = 0; i < scan.columns.size() && !has_any; ++i) add(scan.columns[i]);

  // A later key helps only after equality on the earlier ones.
  const auto selective = scan.SelectiveLookups();
  for (const auto& [first, lookup] : selective) {
    for (const auto& [second, next] : selective) {
      if (!lookup.has_only_points || second == first) continue;
      designs.insert({kind, {first, second}});
      for (const auto& [third, last] : selective) {
        const bool is_in_order = next.has_only_points && lookup.ranges <= next.ranges;
        if (is_in_order && third != first && third != second) designs.insert({kind, {first, second, third}});
      }
    }
  }
}

}  // namespace

const LayoutType kSortedLayout = {"sorted", 0, 0, MakeSorted, SuggestSorted};

}  // namespace lakedex::covering
