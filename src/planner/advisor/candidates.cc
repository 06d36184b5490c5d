#include "planner/advisor/candidates.h"

#include <algorithm>

namespace lakedex::advisor {
namespace {

constexpr size_t kMostKeys = 3;
constexpr double kSelectiveShare = 0.5;
// Fewer distinct values would fill buckets unevenly.
constexpr double kFewestHashed = 10'000;

// The most selective first.
std::vector<std::pair<Term, Lookup>> SelectiveLookups(const ScanModel& scan) {
  std::vector<std::pair<Term, Lookup>> lookups(scan.lookups.begin(), scan.lookups.end());
  std::erase_if(lookups, [](const auto& one) { return one.second.share > kSelectiveShare; });
  std::ranges::stable_sort(lookups, {}, [](const auto& one) { return one.second.share; });
  lookups.resize(std::min(lookups.size(), kMostKeys));
  return lookups;
}

}  // namespace

std::set<Design> DesignsFor(const ScanModel& scan, const Sample& sample) {
  std::set<Design> designs;
  const auto add_sorted = [&](const Term& key) {
    if (sample.Find(key) != nullptr) designs.insert({Order::kSorted, {key}});
  };
  for (const auto& [term, lookup] : scan.lookups) add_sorted(term);
  if (scan.shape->ends) add_sorted(*scan.shape->ends);
  // A scan with no filter may still gain from a narrow copy.
  for (size_t i = 0; i < scan.columns.size() && designs.empty(); ++i) add_sorted(scan.columns[i]);
  for (const auto& [shuffle, cost] : scan.shuffles) {
    if (shuffle.needs_all_keys) designs.insert({Order::kHash, {shuffle.keys.begin(), shuffle.keys.end()}});
    for (const Term& key : shuffle.keys) {
      if (!shuffle.needs_all_keys && sample.Find(key)->distinct >= kFewestHashed) designs.insert({Order::kHash, {key}});
    }
  }

  const auto selective = SelectiveLookups(scan);
  for (const auto& [first, lookup] : selective) {
    designs.insert({Order::kSketches, {first}, {lookup.has_only_points ? kBloom : kMinMax}});
    // A later key helps only after equality on the earlier ones.
    for (const auto& [second, next] : selective) {
      if (!lookup.has_only_points || second == first) continue;
      designs.insert({Order::kSorted, {first, second}});
      for (const auto& [third, last] : selective) {
        const bool is_in_order = next.has_only_points && lookup.ranges <= next.ranges;
        if (is_in_order && third != first && third != second) designs.insert({Order::kSorted, {first, second, third}});
      }
    }
  }
  return designs;
}

std::set<Design> SharedDesigns(const Model& model, const TableModel& table) {
  constexpr size_t kMostTerms = 4;
  std::map<Term, double> uses;
  for (const size_t place : table.scans) {
    const ScanModel& scan = model.scans()[place];
    for (const auto& [term, lookup] : SelectiveLookups(scan)) {
      uses[term] += model.workload().queries[scan.shape->query].weight;
    }
  }
  std::vector<std::pair<Term, double>> most_used(uses.begin(), uses.end());
  std::ranges::stable_sort(most_used, std::greater(), &std::pair<Term, double>::second);
  most_used.resize(std::min(most_used.size(), kMostTerms));
  std::set<Design> designs;
  for (size_t i = 0; i < most_used.size(); ++i) {
    for (size_t j = 0; j < i; ++j) designs.insert({Order::kCurve, {most_used[j].first, most_used[i].first}});
  }
  return designs;
}

}  // namespace lakedex::advisor
