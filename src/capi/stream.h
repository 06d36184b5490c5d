#pragma once

#include <lakedex.h>

#include "capi/session.h"

namespace lakedex::capi {

enum class Delivery : uint8_t {
  kAsRead,  // the session stays busy until the stream ends
  kAtOnce,  // the stream holds all rows
};

// Runs a script, and fills `out` with the rows of its last statement. `out` stays as it is if this throws.
void StreamRows(const std::shared_ptr<Session>& session, const std::string& script, const Members& parameters,
                Delivery delivery, ArrowArrayStream& out);

}  // namespace lakedex::capi
