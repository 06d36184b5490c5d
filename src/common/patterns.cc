#include "common/patterns.h"

#include <re2/prefilter.h>
#include <re2/re2.h>

#include <algorithm>
#include <memory>
#include <utility>

namespace lakedex {
namespace {

// Collects the stretches between a pattern's wildcards.
class Literals {
 public:
  explicit Literals(const Term& term) : term_(term) {}

  void Add(char byte) { current_ += byte; }
  void Break() {
    if (!current_.empty()) all_.Restrict(Containing(term_, std::exchange(current_, {})));
  }
  Condition Finish() && {
    Break();
    return all_.empty() ? Containing(term_, "") : std::move(all_);
  }

 private:
  const Term& term_;
  std::string current_;
  Condition all_;
};

bool IsPunctuation(char byte) {
  return std::string_view(R"( !"#$%&'()*+,-./:;<=>?@[\]^_`{|}~)").find(byte) != std::string_view::npos;
}

// ILIKE changes the letters of its pattern before it looks for the escape.
bool IsPlainEscape(std::string_view escape) {
  return escape.size() == 1 && IsPunctuation(escape.front()) && escape != "%" && escape != "_";
}

std::optional<ValueSet> StartingAs(std::string_view pattern, std::string_view wildcards, std::string_view escape) {
  std::string start;
  for (size_t i = 0; i < pattern.size(); ++i) {
    const bool is_escape = escape.find(pattern[i]) != std::string_view::npos;
    if (is_escape ? ++i == pattern.size()
                  : pattern[i] == '\0' || wildcards.find(pattern[i]) != std::string_view::npos) {
      return start.empty() ? std::nullopt : std::optional(ValueSet::StartingWith(start));
    }
    start += pattern[i];
  }
  return ValueSet::Equal(Scalar::Bytes(start));
}

Condition ConditionOf(const Term& term, lakedex_re2::Prefilter& filter) {
  using Filter = lakedex_re2::Prefilter;
  if (filter.op() != Filter::AND && filter.op() != Filter::OR)
    return Containing(term, filter.op() == Filter::ATOM ? filter.atom() : "");
  std::vector<Condition> parts;
  for (Filter* part : *filter.subs()) parts.push_back(ConditionOf(term, *part));
  if (filter.op() == Filter::OR) return Condition::Either(std::move(parts));
  Condition all;
  for (Condition& part : parts) all.Restrict(std::move(part));
  return all;
}

// Moves an escape sequence from `rest` to `out`. False if it may mean something else to RE2.
bool TranslateEscape(std::string_view& rest, bool is_in_class, std::string& out) {
  if (rest.size() < 2) return false;
  const char letter = rest[1];
  size_t length = 2;
  if (letter == 'Q' && !is_in_class) {
    length = std::min(rest.find("\\E", 2), rest.size() - 2) + 2;
  } else if (!IsPunctuation(letter)) {
    const std::string_view known = is_in_class ? "dDwWstnrf" : "dDwWsStnrfbBAz";
    if (known.find(letter) == std::string_view::npos || rest.starts_with("\\b{")) return false;
  }
  // Only Java takes a vertical tab for a space.
  out += letter != 's' ? rest.substr(0, length) : is_in_class ? "\\x0B\\s" : "[\\x0B\\s]";
  rest.remove_prefix(length);
  return true;
}

std::optional<std::string> JavaAsRe2(std::string_view rest) {
  std::string out;
  for (bool is_in_class = false; !rest.empty();) {
    if (rest.front() == '\\') {
      if (!TranslateEscape(rest, is_in_class, out)) return std::nullopt;
      continue;
    }
    const bool combines_classes = is_in_class && (rest.starts_with('[') || rest.starts_with("&&"));
    if (combines_classes || rest.starts_with("[]") || rest.starts_with("[^]")) return std::nullopt;
    if (!is_in_class && rest.starts_with("(?")) {
      const size_t end = rest.find_first_not_of("ism-", 2);
      if (end == std::string_view::npos || (rest[end] != ':' && rest[end] != ')')) return std::nullopt;
    }
    is_in_class = is_in_class ? rest.front() != ']' : rest.front() == '[';
    out += rest.front();
    rest.remove_prefix(1);
  }
  return out;
}

}  // namespace

Condition Containing(const Term& term, std::string_view text) {
  return Condition::Of({term, Clue::Test::kContains, {Scalar::Bytes(text)}});
}

Condition MatchingLike(const Term& term, std::string_view pattern, std::string_view escape) {
  const bool is_plain = IsPlainEscape(escape);
  if (!escape.empty() && !is_plain) return Containing(term, "");
  Literals literals(term);
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (is_plain && pattern[i] == escape.front()) {
      if (++i < pattern.size()) literals.Add(pattern[i]);
    } else if (pattern[i] == '%' || pattern[i] == '_' || pattern[i] == '\0') {
      // DuckDB takes a zero byte for the escape of some patterns that have none.
      literals.Break();
    } else {
      literals.Add(pattern[i]);
    }
  }
  return std::move(literals).Finish();
}

Condition MatchingGlob(const Term& term, std::string_view pattern) {
  Literals literals(term);
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == '\\') {
      if (++i < pattern.size()) literals.Add(pattern[i]);
    } else if (pattern[i] == '*' || pattern[i] == '?') {
      literals.Break();
    } else if (pattern[i] == '[') {
      // Wherever this set ends, none goes on after the last bracket.
      literals.Break();
      const size_t last = pattern.rfind(']');
      i = last == std::string_view::npos || last < i ? pattern.size() : last;
    } else {
      literals.Add(pattern[i]);
    }
  }
  return std::move(literals).Finish();
}

std::optional<ValueSet> StartingAsLike(std::string_view pattern, std::string_view escape) {
  return escape.empty() || IsPlainEscape(escape) ? StartingAs(pattern, "%_", escape) : std::nullopt;
}

std::optional<ValueSet> StartingAsGlob(std::string_view pattern) {
  return StartingAs(pattern, "*?[", "\\");
}

Condition MatchingRe2(const Term& term, std::string_view pattern) {
  const lakedex_re2::RE2 parsed(std::string(pattern), lakedex_re2::RE2::Quiet);
  const std::unique_ptr<lakedex_re2::Prefilter> filter(parsed.ok() ? lakedex_re2::Prefilter::FromRE2(&parsed)
                                                                   : nullptr);
  return filter ? ConditionOf(term, *filter) : Containing(term, "");
}

Condition MatchingJavaRegex(const Term& term, std::string_view pattern) {
  return MatchingRe2(term, JavaAsRe2(pattern).value_or(""));
}

}  // namespace lakedex
