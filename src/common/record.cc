#include "common/record.h"

#include <algorithm>

namespace lakedex {

Record& Record::Set(std::string_view name, Datum value) {
  std::erase_if(values_, [&](const auto& one) { return one.first == name; });
  values_.emplace_back(name, std::move(value));
  return *this;
}

const Datum* Record::Find(std::string_view name) const {
  const auto found = std::ranges::find(values_, name, &std::pair<std::string, Datum>::first);
  return found == values_.end() ? nullptr : &found->second;
}

bool Record::Has(std::string_view name) const {
  const Datum* value = Find(name);
  if (const auto* texts = std::get_if<Texts>(value)) return !texts->empty();
  if (const auto* pairs = std::get_if<TextPairs>(value)) return !pairs->empty();
  if (const auto* text = std::get_if<std::string>(value)) return !text->empty();
  return value != nullptr;
}

size_t Choice(std::string_view what, const std::string& given, const Texts& choices) {
  const auto found = given.empty() ? choices.begin() : std::ranges::find(choices, AsciiLower(given));
  if (found == choices.end()) {
    Fail(ErrorKind::kUsage, "The ", what, " ", Quote(given), " is unknown. Use one of: ", Join(choices, ", "), ".");
  }
  return found - choices.begin();
}

}  // namespace lakedex
