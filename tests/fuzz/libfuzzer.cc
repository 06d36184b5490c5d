#include <array>
#include <cstdlib>
#include <random>

#include "targets/targets.h"

extern "C" size_t LLVMFuzzerMutate(char* bytes, size_t size, size_t most);

// Changes of single bytes nearly always break JSON. So one mutation in three gives a value another in its place.
extern "C" size_t LLVMFuzzerCustomMutator(char* bytes, size_t size, size_t most, unsigned seed) {
  static constexpr std::array kValues = {
      "0",    "-1", "2147483647", "-2147483648", "9223372036854775807", "-9223372036854775808", "1e308", "null",
      "true", "[]", "{}",         "\"\""};
  std::minstd_rand random(seed);
  std::string text(bytes, size);
  const size_t colon = random() % 3 == 0 ? text.find("\":", random() % (size + 1)) : std::string::npos;
  const size_t end = text.find_first_of(",}", colon);
  if (end == std::string::npos || text[colon + 2] == '{' || text[colon + 2] == '[') {
    return LLVMFuzzerMutate(bytes, size, most);
  }
  return text.replace(colon + 2, end - colon - 2, kValues[random() % kValues.size()]).copy(bytes, most);
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, size_t size) {
  static const char* const kTarget = std::getenv("LAKEDEX_FUZZ_TARGET");
  lakedex::fuzz::Feed(kTarget == nullptr ? "" : kTarget, {bytes, size});
  return 0;
}
