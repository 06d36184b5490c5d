#pragma once

#include "table/file_filter.h"
#include "table/io.h"

// A Hudi folder says where a row was first written. With a global index an update stays there whatever its values, and
// the table does not record which index its writers use. So a folder only says which files are worth a closer look.
namespace lakedex {

// Whether it was taken from such a folder. FileFilter prunes nothing by these.
bool IsFolderHint(const PartitionValue& part);
// Whether the file's folder is one that rows of the filter are first written to.
bool FolderMayMatch(const FileFilter& filter, const DataFile& file);

// For each file, whether its folder does not match, and its own values bear that out. A process looks into a file once.
// The files must have their paths.
std::vector<bool> PrunedByFolder(const Io& io, const Schema& schema, const FileFilter& filter,
                                 const std::vector<const DataFile*>& files);

}  // namespace lakedex
