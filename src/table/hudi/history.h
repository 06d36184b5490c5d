#pragma once

#include <map>
#include <set>

#include "table/io.h"

namespace lakedex::hudi {

// When archived writes completed, by instant. One that never completed is left out. `folder` holds the archived
// timeline of table versions 8 and later. Fails if that does not reach back to all of `instants`.
std::map<std::string, std::string> ArchivedCompletions(const Io& io, const std::string& folder,
                                                       const std::set<std::string>& instants);

}  // namespace lakedex::hudi
