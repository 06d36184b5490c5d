#include "common/extractor.h"

#include <array>

#include "common/text.h"

namespace lakedex {

std::string Extractor::StoredName() const {
  return version == 1 ? std::string(name) : Concat(name, "@", version);
}

std::span<const Extractor> Extractors() {
  static constexpr std::array kAll = {Extractor{.name = "lower", .version = 1, .number = 1}};
  return kAll;
}

const Extractor* FindExtractor(std::string_view name) {
  const Extractor* newest = nullptr;
  for (const Extractor& extractor : Extractors()) newest = extractor.name == name ? &extractor : newest;
  return newest;
}

}  // namespace lakedex
