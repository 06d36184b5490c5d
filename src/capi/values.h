#pragma once

#include <lakedex.h>

#include "capi/value.h"

namespace lakedex::capi {

// None for null. Throws the first failure to add a value, if there was one.
const Members& MembersOf(const lakedex_values* values);

}  // namespace lakedex::capi
