#pragma once

#include <string_view>

// A DuckLake table keeps its list of files, its deletes and some of its rows in a database, so its folder is not the
// table. lakedex only recognizes one.

namespace lakedex::ducklake {

bool IsCatalogPath(std::string_view source);
bool IsDataFile(std::string_view name);
[[noreturn]] void Refuse(std::string_view subject);

}  // namespace lakedex::ducklake
