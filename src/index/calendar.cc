#include "index/calendar.h"

#include <algorithm>
#include <atomic>

#include "common/parallel.h"
#include "index/skipping/sketch_leaf.h"
#include "index/sorted/block.h"

namespace lakedex {
namespace {

bool IsTime(const Stripe& stripe) {
  return stripe.modern_from != INT64_MIN;
}

ValueSet AncientIn(const Stripe& stripe) {
  return ValueSet::Below(Scalar::Integer(stripe.modern_from), false);
}

// The run's bounds start with the least value of these.
size_t BoundedKeys(const Layout& layout) {
  return layout.order() == Order::kCurve ? layout.key_count() : 1;
}

bool SketchesHaveAncient(const Io& io, const Run& run, size_t leaf) {
  const Layout& layout = run.layout();
  for (size_t key = 0; key < layout.key_count(); ++key) {
    if (!IsTime(layout.stripes()[key]) || layout.arrangement().sketches[key] == kBloom) continue;
    uint64_t bytes = 0;
    const auto holders = SketchLeaf(io, run, leaf).MayHold(key, AncientIn(layout.stripes()[key]), nullptr, bytes);
    if (std::count(holders.begin(), holders.end(), true) > 0) return true;
  }
  return false;
}

bool EntriesHaveAncient(const Io& io, const Run& run, size_t leaf) {
  const std::vector<Stripe>& stripes = run.layout().stripes();
  std::vector<size_t> unbounded;
  for (size_t stripe = 0; stripe < stripes.size(); ++stripe) {
    if (!IsTime(stripes[stripe])) continue;
    if (stripe >= BoundedKeys(run.layout())) {
      unbounded.push_back(stripe);
    } else if (AncientIn(stripes[stripe]).Contains(run.header().bounds.First(leaf)[stripe])) {
      return true;
    }
  }
  if (unbounded.empty()) return false;
  Block block{&run, leaf, 0, run.Directory(io, leaf)};
  ReadAhead ahead;
  for (; block.number < block.directory->block_count(); ++block.number) ahead.Expect(block, unbounded);
  ahead.Fetch(io);
  BlockDecoder decoder;
  for (block.number = 0; block.number < block.directory->block_count(); ++block.number) {
    block.Load(io.store, unbounded, ahead);
    decoder.Open(block);
    for (const size_t stripe : unbounded) {
      const StripeData& data = decoder.Data(stripe);
      for (size_t slot = 0; slot < data.size(); ++slot) {
        const bool is_null = data.definitions[slot] < stripes[stripe].max_definition;
        if (!is_null && data.integers[slot] < stripes[stripe].modern_from) return true;
      }
    }
  }
  return false;
}

}  // namespace

bool HasTimes(const Run& run) {
  return std::ranges::any_of(run.layout().stripes(), IsTime);
}

bool DependsOnCalendar(const Io& io, const Run& run) {
  if (!HasTimes(run) || run.header().file_count == 0) return false;
  // Spark reads all of ORC's timestamps in the time zone of its JVM.
  const auto is_timestamp = [](const Stripe& stripe) {
    return stripe.modern_from == ModernFrom({.kind = TypeKind::kTimestampTz});
  };
  if (std::ranges::any_of(run.layout().stripes(), is_timestamp) && run.File(io, 0).format == FileFormat::kOrc) {
    return true;
  }
  const auto has_ancient = run.layout().arrangement().is_skipping() ? SketchesHaveAncient : EntriesHaveAncient;
  std::atomic<bool> found = false;
  ParallelFor(io.host.threads(), run.header().leaves.size(), [&](size_t leaf) {
    io.host.CheckInterrupt();
    if (!found && has_ancient(io, run, leaf)) found = true;
  });
  return found;
}

bool MayMiss(const Run& run, size_t key, const ValueSet& points) {
  const Stripe& stripe = run.layout().stripes()[key];
  return !run.ref().is_checked && run.header().calendar.empty() && IsTime(stripe) &&
         !points.Intersect(AncientIn(stripe)).empty();
}

}  // namespace lakedex
