#pragma once

#include "table/files/pattern.h"
#include "table/snapshot.h"

namespace lakedex::files {

// Makes each version stand for the bytes that are read next. An operation waits for that, and a query takes a file that
// has only just changed for one that it has never seen.
void SettleVersions(Host& host, std::vector<StoredFile>& files);

// The files as they are now, as one table with the columns of all. Without a format, their names decide it.
std::shared_ptr<const Snapshot> Open(const Io& io, const Pattern& pattern, std::optional<FileFormat> format,
                                     const ReaderOptions& options);

// Of these files, when they are read in a way that `reading` names.
SnapshotInfo InfoOf(const Pattern& pattern, FileFormat format, const std::vector<StoredFile>& files,
                    std::string_view reading);

}  // namespace lakedex::files
