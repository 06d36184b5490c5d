#pragma once

#include "duckdb/compat/api.h"
#include "table/snapshot.h"

// Keeps DuckDB's cache of files true and small. By itself that cache takes a local file for the last of its name, if
// they have one size and were written in the same second. And it holds the files that tables have long dropped, up to
// the memory limit.

namespace lakedex::duck {

// Before DuckDB opens `file` under the name `opened_as`.
void NoteOpening(ClientContext& context, const DataFile& file, const std::string& opened_as);
// Now and then, takes out the files that no scan has read in many of their table's snapshots.
void NoteScan(ClientContext& context, const SnapshotInfo& snapshot);

}  // namespace lakedex::duck
