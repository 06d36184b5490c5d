#include "kinds/search/tokens.h"

#include <yyjson.h>

#include <array>
#include <charconv>
#include <climits>
#include <cmath>

#include "common/hash.h"
#include "kinds/search/folding.h"

namespace lakedex::search {
namespace {

constexpr std::string_view kJsonSpace = " \t\r\n";

// The lower, the rarer a byte is in logs, code and prose.
constexpr std::array<uint8_t, 256> kFrequency = [] {
  constexpr std::string_view kRarestFirst = "zqjxk_:98765wv=\"43b-/y,2gf.10pmhucdlrsnioate ";
  constexpr int kOthers = 200;
  std::array<uint8_t, 256> frequency{};
  for (size_t byte = 0; byte < frequency.size(); ++byte) frequency[byte] = byte * 73 % kOthers;
  for (size_t i = 0; i < kRarestFirst.size(); ++i) frequency[static_cast<uint8_t>(kRarestFirst[i])] = kOthers + i;
  return frequency;
}();

int64_t LeastIntegerOf(const Field& field) {
  int64_t least = ModernFrom(field);
  for (const Field& child : field.children) least = std::max(least, LeastIntegerOf(child));
  return least;
}

bool LooksLikeJson(std::string_view text) {
  const size_t first = text.find_first_not_of(kJsonSpace);
  return first != std::string_view::npos &&
         (text[first] == '{' || text[first] == '[' || text.starts_with("\xEF\xBB\xBF"));
}

using JsonPointer = std::unique_ptr<yyjson_doc, void (*)(yyjson_doc*)>;

JsonPointer ParseJson(std::string_view text) {
  return {yyjson_read(text.data(), text.size(), YYJSON_READ_NUMBER_AS_RAW), yyjson_doc_free};
}

// The number that some engine's cast may make of a text; NaN if it may make one that this cannot tell.
std::optional<double> NumberIn(std::string_view text) {
  const size_t first =
      std::ranges::find_if(text, [](uint8_t byte) { return byte > ' ' && byte != 0x7F; }) - text.begin();
  if (first == text.size() || std::string_view("+-.0123456789").find(text[first]) == std::string_view::npos)
    return std::nullopt;
  std::string bare;
  std::ranges::copy_if(text, std::back_inserter(bare),
                       [](uint8_t byte) { return byte > ' ' && byte != 0x7F && byte != '_'; });
  if (bare.find_first_not_of("+-.") == std::string::npos) return 0;
  const std::string_view digits = std::string_view(bare).substr(bare.starts_with('+') ? 1 : 0);
  double number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  const std::string rest = AsciiLower({end, digits.end()});
  if (error == std::errc::invalid_argument) return std::nullopt;
  const bool has_radix = end[-1] == '0' && end - digits.begin() <= 2 && number == 0 && rest.size() > 1;
  if (has_radix && (rest.front() == 'x' || rest.front() == 'b')) {
    uint64_t integer = 0;
    const auto parsed = std::from_chars(end + 1, digits.end(), integer, rest.front() == 'x' ? 16 : 2);
    if (parsed.ec == std::errc() && parsed.ptr == digits.end())
      return std::copysign(static_cast<double>(integer), number);
    // Java reads hexadecimal fractions with an exponent.
    if (rest.find('p') != std::string::npos) return NAN;
  }
  if (rest.size() > 2 || rest.find_first_not_of("def+-") != std::string::npos) return std::nullopt;
  // Out of range, a number is infinite or zero. No query asks for the former.
  return error == std::errc() ? number : 0;
}

// Of a decimal number, whose nearest double may have none.
bool HasFraction(std::string_view text) {
  const std::string_view digits = text.substr(0, text.find_first_of("eE"));
  const size_t last = digits.find_last_of("123456789");
  const size_t point = std::min(digits.find('.'), digits.size());
  std::string_view rest = text.substr(std::min(digits.size() + 1, text.size()));
  rest.remove_prefix(rest.starts_with('+') ? 1 : 0);
  int64_t exponent = 0;
  std::from_chars(rest.begin(), rest.end(), exponent);
  return last != std::string_view::npos && static_cast<int64_t>(last - point) + (last < point ? 1 : 0) > exponent;
}

}  // namespace

Tokenizer::Tokenizer(size_t key, uint8_t uses, const Field& column)
    : seed_(key << 8), uses_(uses), term_(column.term()), least_integer_(LeastIntegerOf(column)) {}

Token Tokenizer::TokenOf(Class type, std::string_view bytes) const {
  return XxHash64(bytes, seed_ + static_cast<uint8_t>(type)) >> (64 - kTokenBits);
}

Token Tokenizer::TokenOfNumber(Class type, double number) const {
  const auto bytes = std::bit_cast<std::array<char, sizeof(double)>>(std::isnan(number) ? double{NAN} : number + 0.0);
  return TokenOf(type, {bytes.data(), bytes.size()});
}

// Takes four bytes if the first or the last of them is the rarest. That is about every second gram and one in any three
// in a row, and it depends on nothing around the gram.
bool Tokenizer::OfGrams(std::string_view text, std::vector<Token>& out) {
  folded_.clear();
  const bool is_valid = AppendFolded(text, folded_);
  if (folded_.size() < sizeof(uint32_t)) return is_valid;
  const uint64_t seed = (seed_ + static_cast<uint8_t>(Class::kGram)) << 32;
  size_t count = out.size();
  out.resize(count + folded_.size());
  const auto frequency = [this](size_t at) { return kFrequency[static_cast<uint8_t>(folded_[at])]; };
  for (size_t at = 0; at + sizeof(uint32_t) <= folded_.size(); ++at) {
    uint64_t mixed = (seed | LoadFixed<uint32_t>(&folded_[at])) * 0x9E3779B97F4A7C15U;
    mixed = (mixed ^ (mixed >> 32)) * 0xD6E8FEB86659FD93U;
    out[count] = mixed >> (64 - kTokenBits);
    count += std::min(frequency(at), frequency(at + 3)) <= std::min(frequency(at + 1), frequency(at + 2)) ? 1 : 0;
  }
  out.resize(count);
  return is_valid;
}

void Tokenizer::OfBytes(std::string_view bytes, std::vector<Token>& out) {
  if ((uses_ & kByText) != 0) OfGrams(bytes, out);
  if ((uses_ & kByValue) == 0) return;
  out.push_back(TokenOf(Class::kBytes, bytes));
  if (LooksLikeJson(bytes)) OfJson(bytes, 0, out);
}

void Tokenizer::OfInteger(Int128 integer, std::vector<Token>& out) const {
  if ((uses_ & kByValue) == 0 || (integer < least_integer_ && least_integer_ != INT64_MIN)) return;
  const auto bytes = std::bit_cast<std::array<char, sizeof(Int128)>>(integer);
  out.push_back(TokenOf(Class::kInteger, {bytes.data(), bytes.size()}));
}

void Tokenizer::OfReal(double real, std::vector<Token>& out) const {
  if ((uses_ & kByValue) != 0) out.push_back(TokenOfNumber(Class::kReal, real));
}

void Tokenizer::OfLoose(ValueSink::Loose type, std::string_view text, std::vector<Token>& out) const {
  if ((uses_ & kByValue) == 0) return;
  if (type == ValueSink::Loose::kText) return OfJsonText(text, 0, out);
  OfJsonNumber(type == ValueSink::Loose::kNumber ? text : "", out);
}

// What the engines may read in other ways than this gets the opaque token, which each query of JSON asks for too.
void Tokenizer::OfJson(std::string_view text, int depth, std::vector<Token>& out) const {
  constexpr int kDeepest = 4;
  const JsonPointer document = depth < kDeepest ? ParseJson(text) : JsonPointer(nullptr, yyjson_doc_free);
  if (!document) return out.push_back(TokenOf(Class::kOpaque, ""));
  for (std::vector<yyjson_val*> left = {yyjson_doc_get_root(document.get())}; !left.empty();) {
    yyjson_val* value = left.back();
    left.pop_back();
    yyjson_arr_iter items = yyjson_arr_iter_with(value);
    while (yyjson_val* item = yyjson_arr_iter_next(&items)) left.push_back(item);
    yyjson_obj_iter members = yyjson_obj_iter_with(value);
    while (yyjson_val* name = yyjson_obj_iter_next(&members)) left.push_back(yyjson_obj_iter_get_val(name));
    if (yyjson_is_str(value)) OfJsonText({yyjson_get_str(value), yyjson_get_len(value)}, depth + 1, out);
    if (yyjson_is_raw(value)) OfJsonNumber({yyjson_get_raw(value), yyjson_get_len(value)}, out);
    if (yyjson_is_bool(value)) OfJsonText(yyjson_get_bool(value) ? "true" : "false", depth, out);
  }
}

void Tokenizer::OfJsonText(std::string_view text, int depth, std::vector<Token>& out) const {
  out.push_back(TokenOf(Class::kBytes, text));
  if (NumberIn(text)) OfJsonNumber(text, out);
  if (!LooksLikeJson(text)) return;
  // A cast of such a text to a list has escapes of its own.
  OfJson(text, text.find('\\') != std::string_view::npos && text.find('[') < text.find('{') ? INT_MAX : depth, out);
}

// A cast to an integer rounds or cuts, so a fraction is found by the integer below it too.
void Tokenizer::OfJsonNumber(std::string_view text, std::vector<Token>& out) const {
  const double number = NumberIn(text).value_or(NAN);
  const bool is_out_of_range = number == 0 && text.find_first_of("123456789") < text.find_first_of("eE");
  if (!std::isfinite(number) || is_out_of_range) return out.push_back(TokenOf(Class::kOpaque, ""));
  out.push_back(TokenOfNumber(Class::kReal, number));
  if (number != std::floor(number) || HasFraction(text))
    out.push_back(TokenOfNumber(Class::kFraction, std::floor(number)));
}

bool Tokenizer::ForValue(const Scalar& value, std::vector<Token>& out) const {
  const size_t before = out.size();
  if (value.is_bytes()) out.push_back(TokenOf(Class::kBytes, value.bytes()));
  if (value.is_integer()) OfInteger(value.integer(), out);
  if (value.is_real()) OfReal(value.real(), out);
  return out.size() > before;
}

bool Tokenizer::ForJsonText(std::string_view text, std::vector<Token>& out) const {
  // The engines write objects and arrays anew, and NULL has no token.
  if (text == "null" || LooksLikeJson(text)) return false;
  out.push_back(TokenOf(Class::kBytes, text));
  if (const auto number = NumberIn(text)) out.push_back(TokenOfNumber(Class::kReal, *number));
  if (!text.starts_with('"')) return true;
  const JsonPointer quoted = ParseJson(text);
  yyjson_val* string = yyjson_doc_get_root(quoted.get());
  if (quoted) out.push_back(TokenOf(Class::kBytes, {yyjson_get_str(string), yyjson_get_len(string)}));
  return quoted != nullptr;
}

bool Tokenizer::ForJsonNumber(double number, std::vector<Token>& out) const {
  constexpr double kExactIntegers = 0x1p52;
  if (!std::isfinite(number)) return false;
  out.push_back(TokenOfNumber(Class::kReal, number));
  for (const double toward : {-INFINITY, INFINITY}) {
    // Engines round a long number to a double in their own ways.
    if (std::abs(number) >= kExactIntegers || number != std::floor(number))
      out.push_back(TokenOfNumber(Class::kReal, std::nextafter(number, toward)));
  }
  if (number != std::floor(number)) return true;
  for (const double near : {number - 1, number, number + 1}) out.push_back(TokenOfNumber(Class::kFraction, near));
  if (number == 0 || number == 1) out.push_back(TokenOf(Class::kBytes, number == 0 ? "false" : "true"));
  return true;
}

std::optional<Query> Tokenizer::QueryByValue(Clue::Test test, std::span<const Scalar> values) const {
  std::vector<Token> tokens;
  if (test != Clue::Test::kEquals) tokens.push_back(TokenOf(Class::kOpaque, ""));
  const auto add = [&](const Scalar& value) {
    if (test == Clue::Test::kEquals) return ForValue(value, tokens);
    if (test == Clue::Test::kJsonText) return value.is_bytes() && ForJsonText(value.bytes(), tokens);
    if (value.is_real()) return ForJsonNumber(value.real(), tokens);
    return value.is_integer() && ForJsonNumber(static_cast<double>(value.integer()), tokens);
  };
  if (!std::ranges::all_of(values, add)) return std::nullopt;
  Query query;
  query.reserve(tokens.size());
  for (const Token token : tokens) query.push_back({token});
  return query;
}

std::optional<Query> Tokenizer::QueryByText(std::span<const Scalar> values) {
  Query query;
  for (const Scalar& value : values) {
    std::vector<Token>& tokens = query.emplace_back();
    if (!value.is_bytes() || !OfGrams(value.bytes(), tokens) || tokens.empty()) return std::nullopt;
    std::ranges::sort(tokens);
    tokens.erase(std::ranges::unique(tokens).begin(), tokens.end());
  }
  return query;
}

bool Tokenizer::IsOfText(const KeyTest& test) const {
  const Term& term = *test.term;
  const bool is_lowered = term.extractor != nullptr && term.extractor->name == "lower";
  const bool is_stored = test.clue == nullptr
                             ? test.values->has_only_points()
                             : test.clue->test == Clue::Test::kEquals || test.clue->test == Clue::Test::kContains;
  return (uses_ & kByText) != 0 && is_stored && (term.IsWithin(term_) || (is_lowered && term.Parent().IsWithin(term_)));
}

std::optional<Query> Tokenizer::QueryFor(const KeyTest& test) {
  if (test.clue == nullptr && !test.values->has_only_points()) return std::nullopt;
  std::vector<Scalar> points;
  if (test.clue == nullptr) std::ranges::transform(test.values->ranges(), std::back_inserter(points), &Range::low);
  const std::vector<Scalar>& values = test.clue == nullptr ? points : test.clue->values;
  const Clue::Test type = test.clue == nullptr ? Clue::Test::kEquals : test.clue->test;
  if ((uses_ & kByValue) != 0 && type != Clue::Test::kContains && test.term->IsWithin(term_))
    return QueryByValue(type, values);
  return IsOfText(test) ? QueryByText(values) : std::nullopt;
}

}  // namespace lakedex::search
