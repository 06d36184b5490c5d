#pragma once

#include "maintenance/operations.h"
#include "table/snapshot.h"

namespace lakedex {

// Checks what a user asked for, without the table.
void CheckOptions(const CreateOptions& options);
// Resolves it against the table. Every mistake gets a message with its remedy.
Definition Define(const Workspace& work, const CreateOptions& options, const Snapshot& snapshot);
// Both, for what_if.
Definition DefineImagined(const Workspace& work, const CreateOptions& options);

}  // namespace lakedex
