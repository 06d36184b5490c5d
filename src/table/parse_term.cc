#include "table/parse_term.h"

#include <algorithm>

namespace lakedex {
namespace {

std::string_view Trimmed(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

// Moves what stands between two quotes, the first of which starts `rest`, to `out`.
void TakeQuoted(std::string_view& rest, std::string& out, std::string_view whole) {
  const char quote = rest.front();
  for (size_t i = 1; i < rest.size(); ++i) {
    if (rest[i] == quote) {
      ++i;
      if (i == rest.size() || rest[i] != quote) return rest.remove_prefix(i);
    }
    out += rest[i];
  }
  Fail(ErrorKind::kUsage, "The column ", whole, " lacks its closing ", quote == '"' ? "double " : "", "quote.");
}

struct Step {
  std::string name;
  // For a subscript. Lowest if it is not a literal.
  Scalar key;
};

Scalar TakeSubscript(std::string_view& rest, std::string_view whole) {
  rest = Trimmed(rest.substr(1));
  Scalar key{Scalar::Lowest{}};
  if (rest.starts_with('\'')) {
    std::string text;
    TakeQuoted(rest, text, whole);
    if (Trimmed(rest).starts_with(']')) key = Scalar::Bytes(text);
  } else if (const auto number = ParseInteger(Trimmed(rest.substr(0, rest.find(']'))))) {
    key = Scalar::Integer(*number);
  }
  const size_t end = rest.find(']');
  rest.remove_prefix(end == std::string_view::npos ? rest.size() : end + 1);
  return end == std::string_view::npos ? Scalar(Scalar::Lowest{}) : key;
}

std::vector<Step> SplitSteps(std::string_view whole) {
  std::vector<Step> steps(1);
  for (std::string_view rest = whole; !rest.empty();) {
    if (rest.front() == '"') {
      TakeQuoted(rest, steps.back().name, whole);
    } else if (rest.front() == '[') {
      steps.push_back({"", TakeSubscript(rest, whole)});
    } else {
      if (rest.front() == '.') steps.emplace_back();
      if (rest.front() != '.') steps.back().name += rest.front();
      rest.remove_prefix(1);
    }
  }
  return steps;
}

[[noreturn]] void RefuseExpression(std::string_view text) {
  Fail(ErrorKind::kUnsupported, "The expression ", Quote(text),
       " is not supported in an index. Use a column, a nested field, a map entry such as ids['email'], or "
       "lower(column).");
}

std::string HintAt(std::string_view wrong, const std::vector<Field>& fields, std::string_view noun) {
  constexpr size_t kListed = 12;
  std::vector<std::string> names;
  std::ranges::transform(fields, std::back_inserter(names), &Field::name);
  if (std::string hint = DidYouMean(wrong, names); !hint.empty()) return hint;
  const std::string more = names.size() > kListed ? Concat(" and ", names.size() - kListed, " more") : "";
  names.resize(std::min(kListed, names.size()));
  return Concat(" Its ", noun, " are ", Join(names, ", "), more, ".");
}

bool LooksComputed(std::string_view text) {
  return !text.starts_with('"') && text.find_first_of("()+*/%|:<>=") != std::string_view::npos;
}

const Field& Follow(const Field& outer, const Step& step, std::string_view text, Term& term) {
  if (!term.entry.is_null() || (!step.key.is_null() && !step.name.empty())) RefuseExpression(text);
  const bool is_name = step.key.is_null() || step.key.is_bytes();
  const std::string& name = step.key.is_bytes() ? step.key.bytes() : step.name;
  if (outer.kind == TypeKind::kStruct && is_name) {
    const Field* inner = FindField(outer.children, name);
    if (inner == nullptr && LooksComputed(name)) RefuseExpression(text);
    if (inner == nullptr) {
      Fail(ErrorKind::kUsage, Quote(outer.name), " has no field ", Quote(name), ".",
           HintAt(name, outer.children, "fields"));
    }
    term.path.push_back(inner->id);
    return *inner;
  }
  if (outer.kind == TypeKind::kVariant || (step.key.is_null() && outer.kind == TypeKind::kString)) {
    Fail(ErrorKind::kUsage, Quote(outer.name), " is a ", outer.TypeName(),
         ", and has no fields. For the values within JSON ",
         "or a VARIANT, make the whole column a key of an index of the kind search.");
  }
  if (step.key.is_null() && !outer.is_scalar()) {
    Fail(ErrorKind::kUnsupported, "The field ", Quote(text), " is in a ", outer.TypeName(),
         ", and only fields of structs are supported. ",
         HasEntries(outer) ? "Write an entry of a map as ids['email']."
                           : "The column can be included whole, or be searched whole by the kind search.");
  }
  if (step.key.is_null())
    Fail(ErrorKind::kUsage, Quote(outer.name), " is a ", outer.TypeName(), ", and has no fields.");
  if (!HasEntries(outer) || (!step.key.is_bytes() && !step.key.is_integer())) RefuseExpression(text);
  if (!outer.children.front().Holds(step.key)) {
    Fail(ErrorKind::kUsage, "The keys of the map ", Quote(outer.name), " have the type ",
         outer.children.front().TypeName(), ". Write one of that type in ", Quote(text), ".");
  }
  term.entry = step.key;
  return outer.children.back();
}

Term ParsePath(const Schema& schema, std::string_view text, std::string_view whole) {
  const std::vector<Step> steps = SplitSteps(text);
  const Field* field = schema.Find(steps.front().name);
  if (const Field* odd = schema.Find(text); odd != nullptr && (field == nullptr || !field->is_nested())) {
    if (text.find('.') == std::string_view::npos) return odd->id;
    Fail(ErrorKind::kUsage, "Write the column ", Quote(text), " in double quotes: \"", text, "\".");
  }
  if (field == nullptr && LooksComputed(text)) RefuseExpression(whole);
  if (field == nullptr) {
    Fail(ErrorKind::kUsage, "The table has no column ", Quote(text), ".",
         HintAt(steps.front().name, schema.columns, "columns"));
  }
  Term term(field->id);
  for (const Step& step : std::span(steps).subspan(1)) field = &Follow(*field, step, whole, term);
  return term;
}

}  // namespace

std::string TermText(const Schema& schema, const Term& term) {
  const Field field = schema.Resolve(term).value();
  return field.derivation ? field.name : SqlName(field.name);
}

bool HasEntries(const Field& map) {
  if (map.kind != TypeKind::kMap) return false;
  const TypeKind key = map.children.front().kind;
  return key == TypeKind::kString || key == TypeKind::kInt || key == TypeKind::kLong;
}

Field ParseTerm(const Schema& schema, const std::string& text) {
  const std::string_view whole = Trimmed(text);
  const size_t open = whole.find('(');
  const bool is_call = open != std::string_view::npos && whole.ends_with(')') && schema.Find(whole) == nullptr;
  const Extractor* extractor = is_call ? FindExtractor(AsciiLower(Trimmed(whole.substr(0, open)))) : nullptr;
  const std::string_view path = extractor == nullptr ? whole : Trimmed(whole.substr(open + 1, whole.size() - open - 2));
  Term term = ParsePath(schema, path, whole);
  term.extractor = extractor;
  std::optional<Field> field = schema.Resolve(term);
  if (!field) Fail(ErrorKind::kUsage, Quote(whole), " needs a string. Index the column itself.");
  return std::move(*field);
}

}  // namespace lakedex
