#include "index/calendar.h"

#include <algorithm>
#include <atomic>

#include "common/parallel.h"
#include "index/runs/block.h"

namespace lakedex {
namespace {

// The run's bounds start with the least value of these.
size_t BoundedKeys(const Layout& layout) {
  return layout.order().is_spatial() ? layout.key_count() : 1;
}

}  // namespace

bool IsTime(const PrimitiveColumn& primitive) {
  return primitive.modern_from != INT64_MIN;
}

ValueSet AncientIn(const PrimitiveColumn& primitive) {
  return ValueSet::Below(Scalar::Integer(primitive.modern_from), false);
}

bool EntriesHaveAncient(const Io& io, const Run& run, size_t leaf) {
  const std::vector<PrimitiveColumn>& primitives = run.layout().primitives();
  std::vector<size_t> unbounded;
  for (size_t primitive = 0; primitive < primitives.size(); ++primitive) {
    if (!IsTime(primitives[primitive])) continue;
    if (primitive >= BoundedKeys(run.layout())) {
      unbounded.push_back(primitive);
    } else if (AncientIn(primitives[primitive]).Contains(run.header().bounds.First(leaf)[primitive])) {
      return true;
    }
  }
  if (unbounded.empty()) return false;
  return !ForEachBlock(io, run, leaf, unbounded, [&](BlockDecoder& block) {
    for (const size_t primitive : unbounded) {
      const PrimitiveData& data = block.Data(primitive);
      for (size_t slot = 0; slot < data.size(); ++slot) {
        const bool is_null = data.definitions[slot] < primitives[primitive].max_definition;
        if (!is_null && data.integers[slot] < primitives[primitive].modern_from) return false;
      }
    }
    return true;
  });
}

bool HasTimestamps(const Layout& layout) {
  return std::ranges::count(layout.primitives(), ModernFrom({.kind = TypeKind::kTimestampTz}),
                            &PrimitiveColumn::modern_from) > 0;
}

bool HasTimes(const Run& run) {
  return std::ranges::any_of(run.layout().primitives(), IsTime);
}

bool DependsOnCalendar(const Io& io, const Run& run) {
  if (!HasTimes(run) || run.header().file_count == 0) return false;
  // Spark reads all of ORC's timestamps in the time zone of its JVM.
  if (HasTimestamps(run.layout()) && run.File(io, 0).format == FileFormat::kOrc) return true;
  std::atomic<bool> found = false;
  ParallelFor(io.host.threads(), run.header().leaves.size(), [&](size_t leaf) {
    io.host.CheckInterrupt();
    if (!found && run.layout().kind()->HasAncient(io, run, leaf)) found = true;
  });
  return found;
}

}  // namespace lakedex
