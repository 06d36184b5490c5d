#pragma once

#include "kinds/skipping/sketch.h"
#include "maintenance/operations.h"

namespace lakedex::skipping {

// One for each of `source.files`, read from the files themselves. Its layout is that of a skipping index.
std::vector<FileSketches> SketchFiles(const Workspace& work, const EntrySource& source);

}  // namespace lakedex::skipping
