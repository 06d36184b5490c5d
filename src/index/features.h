#pragma once

#include <array>
#include <set>
#include <string>

#include "common/error.h"

namespace lakedex {

// The names of what a reader must know to use an index rightly. What a reader may ignore needs no name.
using Features = std::set<std::string>;

// Some column of a run has a Field::cast.
constexpr std::string_view kCastFeature = "cast";

// Each leaf of a run holds its own directory. The run's header has an empty section with this tag.
constexpr std::string_view kOwnDirectoriesFeature = "own-directories";

inline constexpr std::array kKnownFeatures = {kCastFeature, kOwnDirectoriesFeature};

// For a feature, a kind or an extractor of a later release.
[[noreturn]] inline void FailUnknownToRelease(std::string_view what) {
  Fail(ErrorKind::kUnsupported, "The index uses ", Quote(what), ", which this lakedex does not know. Upgrade lakedex.");
}

}  // namespace lakedex
