#pragma once

#include "operations/operation.h"
#include "planner/advisor/advise.h"

namespace lakedex {

// The options that define an index, beside its name and its source. what_if takes them too.
Attributes DefiningOptions();
CreateOptions CreateOptionsOf(const Record& arguments);

// The columns that say which index is advised, and a row with those, its size and its gain.
Attributes AdvisedColumns();
Record RecordOf(const advisor::Recommendation& advised);

}  // namespace lakedex
