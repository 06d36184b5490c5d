#pragma once

#include "table/iceberg/iceberg_snapshot.h"

namespace lakedex::iceberg {

// `source` is the absolute path of a metadata file, or of a table's root. A root means the file that its version hint
// names, or the last of its vN files. If it has neither, only a catalog knows; `may_guess` takes the highest number.
std::shared_ptr<const Snapshot> Open(const Io& io, const std::string& source, const SnapshotChoice& choice,
                                     bool may_guess);

// The path that `resolve` gives, if the version hint exists and that path is not empty. For a remote hint it is
// remembered, under the name `rule`, until the hint changes.
std::optional<std::string> ThroughHint(const Io& io, const std::string& hint, std::string_view rule,
                                       const std::function<std::string()>& resolve);

}  // namespace lakedex::iceberg
