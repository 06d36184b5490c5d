#pragma once

#include "duckdb/compat/api.h"

namespace lakedex::duck {

// Makes each of the core's operations a table function, which runs when its statement is executed and not when it is
// bound. It runs on a thread and a connection of its own, so that the caller's can show progress and notice Ctrl-C.
void RegisterOperations(db::ExtensionLoader& loader);

}  // namespace lakedex::duck
