#pragma once

#include "duckdb/compat/api.h"
#include "table/data_file.h"

namespace lakedex::duck {

// For a CSV file that could not be read: the same file, with the options with which DuckDB reads past mixed line ends
// and lines of spaces. Nothing if it has other faults, which those options would hide. It reads the whole file.
std::optional<DataFile> TolerateUntidyLines(ClientContext& context, const DataFile& file);

// What that gave before, else the file itself.
DataFile AsTolerated(ClientContext& context, const DataFile& file);

}  // namespace lakedex::duck
