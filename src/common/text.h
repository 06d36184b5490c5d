#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace lakedex {

// Joins strings and integers.
template <typename... Parts>
std::string Concat(const Parts&... parts) {
  std::string text;
  const auto append = [&text]<typename Part>(const Part& part) {
    if constexpr (std::is_integral_v<Part>) {
      text += std::to_string(part);
    } else {
      text += part;
    }
  };
  (append(parts), ...);
  return text;
}

// For messages: in single quotes, with control characters spelled out.
std::string Quote(std::string_view text);
// In `quote`, which is doubled within.
std::string SqlQuoted(std::string_view text, char quote);
// A name as SQL takes it: in double quotes, unless it is a plain word.
std::string SqlName(std::string_view name);
std::string Join(const std::vector<std::string>& parts, std::string_view separator);
std::string AsciiLower(std::string_view text);
// Empty parts are kept.
std::vector<std::string_view> Split(std::string_view text, char separator);
// Decodes each %XX, once.
std::string PercentDecoded(std::string_view text);
std::optional<int64_t> ParseInteger(std::string_view text);

// "1 file", "3 files".
std::string Count(uint64_t count, std::string_view noun);
std::string HumanBytes(uint64_t bytes);
std::string Percent(double share);
std::string Hex(uint64_t value, int digits);

// " Did you mean 'x'?" for the candidate nearest to `wrong`, or nothing if none is near.
std::string DidYouMean(std::string_view wrong, const std::vector<std::string>& candidates);

}  // namespace lakedex
