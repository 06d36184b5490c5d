#pragma once

#include "index/runs/run.h"

namespace lakedex {

// Stands for a calendar that was not recorded. No host has it.
constexpr std::string_view kUnknownCalendar = "unknown";

// Whether the run has dates or timestamps.
bool HasTimes(const Run& run);
// Whether another host might read other values from the run's data files. It reads the run's dates and timestamps.
// Bloom filters alone do not tell: see MayMiss.
bool DependsOnCalendar(const Io& io, const Run& run);
// Whether the run's Bloom filters of a key may have one of these values under another calendar.
bool MayMiss(const Run& run, size_t key, const ValueSet& points);

}  // namespace lakedex
