#pragma once

#include "table/snapshot.h"

namespace lakedex {

// A table, as a user names it.
struct Source {
  std::string path;
  // Detected if empty.
  std::string format;
  ReaderOptions options;
  // Whether a folder whose state only a catalog knows may be taken at its highest-numbered metadata file. That can
  // be of a commit that failed, which costs an index only speed, and gives a query wrong rows.
  bool may_guess_version = true;
  // If it is known: the table that is meant, in a folder where a dropped one has left its files too.
  std::string table_id;
};

// Whether it could be catalog.namespace.table, rather than only a path.
bool MayNameCatalogTable(std::string_view source);

// Resolves a source to a snapshot as of now.
std::shared_ptr<const Snapshot> OpenTable(const Io& io, const Source& source, const SnapshotChoice& choice = {});

}  // namespace lakedex
