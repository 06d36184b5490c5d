#pragma once

#include <random>
#include <string>

#include "common/text.h"

namespace lakedex {

constexpr int kTokenDigits = 16;

// 64 random bits in hexadecimal, for names that no other process picks.
inline std::string RandomToken() {
  std::random_device source;
  return Hex(source(), kTokenDigits / 2) + Hex(source(), kTokenDigits / 2);
}

inline bool IsToken(std::string_view text, size_t digits = kTokenDigits) {
  return text.size() == digits && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

}  // namespace lakedex
