#pragma once

#include <optional>
#include <string_view>

#include "common/value_set.h"

namespace lakedex {

// Each gives the substrings that a text needs to match a pattern, as clues about `term`. If it finds none, its clue has
// the empty text. They hold whether or not the match ignores letter case.

Condition Containing(const Term& term, std::string_view text);
// `escape` is empty if the pattern has none.
Condition MatchingLike(const Term& term, std::string_view pattern, std::string_view escape);
Condition MatchingGlob(const Term& term, std::string_view pattern);
Condition MatchingRe2(const Term& term, std::string_view pattern);
// Only for the part of Java's syntax that RE2 reads alike.
Condition MatchingJavaRegex(const Term& term, std::string_view pattern);

// The texts that start as a pattern does before its first wildcard, or that equal a pattern without one. Nothing if
// that is any text.
std::optional<ValueSet> StartingAsLike(std::string_view pattern, std::string_view escape);
std::optional<ValueSet> StartingAsGlob(std::string_view pattern);

}  // namespace lakedex
