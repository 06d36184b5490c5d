#pragma once

#include "planner/advisor/timing.h"

namespace lakedex::advisor {

// Why going from `before` to `after` gains a query little or nothing, in a sentence or two.
std::string ObstacleOf(const Model& model, const Timer& timer, const Selection& before, const Selection& after,
                       size_t query);

}  // namespace lakedex::advisor
