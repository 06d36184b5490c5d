#pragma once

#include "table/iceberg/iceberg_snapshot.h"
#include "table/open.h"

namespace lakedex::iceberg {

bool IsAt(Store& store, const std::string& root);

// `path` is absolute, and that of a metadata file or of a table's root. A root means the file that its version hint
// names, or the last of its vN files. If it has neither, only a catalog knows, unless `source` allows a guess.
std::shared_ptr<const Snapshot> Open(const Io& io, const std::string& path, const Source& source,
                                     const SnapshotChoice& choice);

// The path that `resolve` gives, if the version hint exists and that path is not empty. For a remote hint it is
// remembered, under the name `rule`, until the hint changes.
std::optional<std::string> ThroughHint(const Io& io, const std::string& hint, std::string_view rule,
                                       const std::function<std::string()>& resolve);

}  // namespace lakedex::iceberg
