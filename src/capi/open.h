#pragma once

#include "capi/session.h"

namespace lakedex::capi {

// A new database with the extension in it. `path` may be null.
std::shared_ptr<Session> Open(const char* path, const Members& options);

}  // namespace lakedex::capi
