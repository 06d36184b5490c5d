#pragma once

#include "maintenance/engine.h"
#include "planner/index_scan.h"

// Tells executors which pages of which leaves to read, and which entries to keep: the Scala class Entries.
namespace lakedex::jni {

void PutScannedEntries(std::string& out, const Io& io, const IndexScan& scan);
// All that `source` takes from its runs, by leaf, with their new row pointers.
void PutOldEntries(std::string& out, const EntrySource& source);

}  // namespace lakedex::jni
