#pragma once

#include <string>
#include <string_view>

namespace lakedex::search {

// Appends `text` in a form in which no case mapping of an engine, in any locale, makes a difference. Each character is
// folded by itself, so a substring stays a substring. Returns false if the text is not valid UTF-8.
bool AppendFolded(std::string_view text, std::string& out);

}  // namespace lakedex::search
