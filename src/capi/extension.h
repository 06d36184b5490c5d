#pragma once

#include "capi/session.h"

namespace lakedex::capi {

// A process has one libduckdb.so, and may have loaded its own before this library.
void RequireOurDuckDB();
// Loads the extension that was installed with this library, and routes its warnings to the caller's handler.
void LoadExtension(const std::shared_ptr<Session>& session);

}  // namespace lakedex::capi
