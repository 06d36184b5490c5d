#pragma once

#include "maintenance/operations.h"

namespace lakedex {

// What one index, or another part of the home, stores of the rows that an audit asks about.
struct Finding {
  std::string name;
  // ACTIVE, DELETED, DAMAGED, LEFTOVER for a folder that the home's log does not name, or USAGE for the usage record.
  std::string state;
  std::string location;
  // The entries that match, or may. A file that cannot be read counts as one.
  uint64_t matches = 0;
  std::string message;
};

// For all that was ever indexed of the table or in its place. It writes nothing, and no finding has a part of `where`.
std::vector<Finding> Audit(const Workspace& work, const std::string& source, const std::string& where);

}  // namespace lakedex
