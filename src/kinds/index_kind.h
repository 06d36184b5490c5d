#pragma once

#include "index/kind.h"
#include "maintenance/kind_upkeep.h"
#include "planner/advisor/kind_estimates.h"
#include "planner/kind_planning.h"

namespace lakedex {

// All sides of a kind of index. A new kind derives from these two, and the compiler lists what it must do.

class IndexKind : public Kind, public KindPlanning, public advisor::KindEstimates, public KindUpkeep {
 public:
  const KindPlanning& planning() const final { return *this; }
  const advisor::KindEstimates& estimates() const final { return *this; }
  const KindUpkeep& upkeep() const final { return *this; }
};

class IndexKindType : public KindType, public advisor::KindSuggestions {
 public:
  const advisor::KindSuggestions& suggestions() const final { return *this; }
};

}  // namespace lakedex
