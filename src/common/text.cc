#include "common/text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <numeric>

namespace lakedex {
namespace {

size_t EditDistance(std::string_view left, std::string_view right) {
  std::vector<size_t> row(right.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : left) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replaced = diagonal + (letter == right[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

std::string OneDecimal(double value) {
  std::array<char, 320> digits{};
  return {digits.begin(), std::to_chars(digits.begin(), digits.end(), value, std::chars_format::fixed, 1).ptr};
}

}  // namespace

std::string Quote(std::string_view text) {
  std::string quoted = "'";
  for (const char letter : text) {
    if (static_cast<uint8_t>(letter) < ' ') {
      quoted += "\\x" + Hex(letter, 2);
    } else {
      quoted += letter;
    }
  }
  return quoted + "'";
}

std::string SqlQuoted(std::string_view text, char quote) {
  std::string enclosed(1, quote);
  for (const char letter : text) enclosed.append(letter == quote ? 2 : 1, letter);
  return enclosed + quote;
}

std::string SqlName(std::string_view name) {
  const bool is_word = !name.empty() && (name.front() < '0' || name.front() > '9') &&
                       AsciiLower(name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos;
  return is_word ? std::string(name) : SqlQuoted(name, '"');
}

std::string Join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (size_t i = 0; i < parts.size(); ++i) text += Concat(i == 0 ? "" : separator, parts[i]);
  return text;
}

std::string AsciiLower(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

std::vector<std::string_view> Split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

std::string PercentDecoded(std::string_view text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    auto byte = static_cast<uint8_t>(text[i]);
    if (byte == '%' && i + 2 < text.size()) {
      uint8_t coded = 0;
      const char* end = text.data() + i + 3;
      if (std::from_chars(end - 2, end, coded, 16).ptr == end) {
        byte = coded;
        i += 2;
      }
    }
    decoded.push_back(static_cast<char>(byte));
  }
  return decoded;
}

std::optional<int64_t> ParseInteger(std::string_view text) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

std::string Count(uint64_t count, std::string_view noun) {
  return Concat(count, " ", noun, count == 1 ? "" : "s");
}

std::string HumanBytes(uint64_t bytes) {
  if (bytes < 1000) return Concat(bytes, " B");
  auto scaled = static_cast<double>(bytes) / 1000;
  for (const char* unit : {" kB", " MB", " GB"}) {
    if (scaled < 1000) return OneDecimal(scaled) + unit;
    scaled /= 1000;
  }
  return OneDecimal(scaled) + " TB";
}

std::string Percent(double share) {
  return OneDecimal(share * 100) + "%";
}

std::string Hex(uint64_t value, int digits) {
  std::string text(digits, '0');
  for (int i = digits - 1; i >= 0; --i, value >>= 4) text[i] = "0123456789abcdef"[value & 15];
  return text;
}

std::string DidYouMean(std::string_view wrong, const std::vector<std::string>& candidates) {
  const std::string lower = AsciiLower(wrong);
  const std::string* nearest = nullptr;
  size_t least = std::min(wrong.size(), std::max<size_t>(2, wrong.size() / 2) + 1);
  for (const std::string& candidate : candidates) {
    const size_t distance = EditDistance(lower, AsciiLower(candidate));
    if (distance < least) {
      least = distance;
      nearest = &candidate;
    }
  }
  return nearest == nullptr ? "" : Concat(" Did you mean ", Quote(*nearest), "?");
}

}  // namespace lakedex
