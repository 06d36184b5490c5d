#pragma once

#include <functional>

#include "duckdb/arguments.h"
#include "duckdb/rows.h"
#include "maintenance/operations.h"

namespace lakedex::duck {

// A table function that runs once, when the statement is executed and not when it is bound.
struct Operation {
  const char* name;
  // All of them are texts.
  size_t positional;
  NamedParameters named;
  Columns columns;
  std::function<std::vector<Row>(const Workspace&, const Arguments&)> run;
};

// It runs on a thread and a connection of its own, so that the caller's can show progress and notice Ctrl-C.
void RegisterOperation(db::ExtensionLoader& loader, Operation operation);

// Create, refresh and the others that change indexes.
void RegisterMaintenanceFunctions(db::ExtensionLoader& loader);
// Those that only look.
void RegisterInspectionFunctions(db::ExtensionLoader& loader);

}  // namespace lakedex::duck
