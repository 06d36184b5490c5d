#pragma once

#include "operations/operation.h"

namespace lakedex {

const std::vector<Operation>& Operations();
// Fails with kUsage if there is none of that name.
const Operation& FindOperation(std::string_view name);

}  // namespace lakedex
