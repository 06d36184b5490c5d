#pragma once

#include "index/runs/run.h"

namespace lakedex {

// Stands for a calendar that was not recorded. No host has it.
constexpr std::string_view kUnknownCalendar = "unknown";

// Whether the run has dates or timestamps.
bool HasTimes(const Run& run);
bool HasTimestamps(const Layout& layout);
// Whether another host might read other values from the run's data files. It reads the run's dates and timestamps.
bool DependsOnCalendar(const Io& io, const Run& run);

// For Kind::HasAncient.
bool IsTime(const PrimitiveColumn& primitive);
ValueSet AncientIn(const PrimitiveColumn& primitive);
bool EntriesHaveAncient(const Io& io, const Run& run, size_t leaf);

}  // namespace lakedex
