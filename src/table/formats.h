#pragma once

#include "table/open.h"

namespace lakedex {

// A table format. Each has a folder in src/table, and a line in formats.cc. Plain files are what is left.
struct TableFormat {
  std::string_view name;
  // The folder within a table's root that shows the format. Empty if its name is too common for that.
  std::string_view log_folder;
  // `root` is absolute.
  bool (*is_at)(Store& store, const std::string& root);
  std::shared_ptr<const Snapshot> (*open)(const Io& io, const std::string& root, const Source& source,
                                          const SnapshotChoice& choice);
};

// In the order of detection.
std::span<const TableFormat> TableFormats();

}  // namespace lakedex
