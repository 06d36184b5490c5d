#include "planner/unseen/probes.h"

#include <algorithm>

#include "planner/reasons.h"
#include "planner/unseen/key_hash.h"

namespace lakedex::unseen {
namespace {

// Nothing unless the set has only single values and short ranges of integers, which is what engines make of some lists.
std::optional<std::vector<Scalar>> ValuesIn(const ValueSet& set, const Field& key) {
  constexpr Int128 kLongestRange = 64;
  std::vector<Scalar> values;
  for (const Range& range : set.ranges()) {
    if (!key.Holds(range.low) || !key.Holds(range.high)) return std::nullopt;
    if (range.is_point()) {
      values.push_back(range.low);
      continue;
    }
    Int128 length = 0;
    if (!range.low.is_integer() || !range.high.is_integer() ||
        __builtin_sub_overflow(range.high.integer(), range.low.integer(), &length) || length > kLongestRange) {
      return std::nullopt;
    }
    for (Int128 step = range.low_inclusive ? 0 : 1; step <= length - (range.high_inclusive ? 0 : 1); ++step)
      values.push_back(Scalar::Integer(range.low.integer() + step));
  }
  return values;
}

std::optional<Probe> ProbeOf(const Predicate& predicate, const Schema& schema, const Definition& index) {
  constexpr size_t kMostCombinations = 4096;
  Probe probe;
  std::vector<KeyHash> hashes(1);
  for (const ColumnRef& ref : index.keys) {
    const auto wanted = predicate.find(ref.term);
    auto key = wanted == predicate.end() ? std::nullopt : schema.Resolve(ref.term);
    const auto values = key && key->is_scalar() ? ValuesIn(wanted->second, *key) : std::nullopt;
    if (!values || hashes.size() * values->size() > std::max({kMostCombinations, hashes.size(), values->size()}))
      continue;
    std::vector<KeyHash> longer;
    longer.reserve(hashes.size() * values->size());
    for (const KeyHash& start : hashes) {
      for (const Scalar& value : *values) longer.emplace_back(start).Add(value);
    }
    hashes = std::move(longer);
    key->Encode(probe.name);
    PutString(probe.name, key->sql_type);
    probe.keys.push_back(std::move(*key));
  }
  const auto is_probed = [&](const Term& term) { return std::ranges::count(probe.keys, term, &Field::term) > 0; };
  if (!IsSearchable(index, is_probed)) return std::nullopt;
  std::ranges::transform(hashes, std::back_inserter(probe.hashes), &KeyHash::value);
  return probe;
}

void Merge(Probe probe, std::vector<Probe>& probes) {
  const auto same = std::ranges::find(probes, probe.name, &Probe::name);
  if (same == probes.end()) return probes.push_back(std::move(probe));
  same->hashes.insert(same->hashes.end(), probe.hashes.begin(), probe.hashes.end());
}

std::vector<Probe> ProbesFor(const Predicate& all, const std::vector<std::vector<Condition>>& any, const Schema& schema,
                             std::span<const Definition* const> indexes) {
  for (const Definition* index : indexes) {
    if (auto probe = ProbeOf(all, schema, *index)) return {std::move(*probe)};
  }
  for (const std::vector<Condition>& alternatives : any) {
    std::vector<Probe> probes;
    const auto add = [&](const Condition& one) {
      std::vector<Probe> own = ProbesFor(one.all, one.any, schema, indexes);
      for (Probe& probe : own) Merge(std::move(probe), probes);
      return !own.empty();
    };
    if (std::ranges::all_of(alternatives, add)) return probes;
  }
  return {};
}

}  // namespace

std::vector<Probe> ProbesOf(const ScanRequest& request, const Schema& schema,
                            std::span<const Definition* const> indexes) {
  return ProbesFor(request.predicate, request.alternatives, schema, indexes);
}

}  // namespace lakedex::unseen
