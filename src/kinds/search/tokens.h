#pragma once

#include <optional>

#include "maintenance/exchange.h"
#include "planner/pruner.h"

namespace lakedex::search {

// What the index maps to rows: the hash of a value, or of four bytes of a text, and of the key that has it.
// Stored indexes depend on every bit of these. Other tokens need another Kind::number.
using Token = uint64_t;
constexpr int kTokenBits = 37;

// How a key is searched. A set of these.
enum Use : uint8_t { kByValue = 1, kByText = 2 };

// A row can pass a test only if it has all the tokens of some group.
using Query = std::vector<std::vector<Token>>;

// Between the values of one key and tokens. One for each thread.
class Tokenizer {
 public:
  // A text of this many bytes has a token, unless folding shortens it.
  static constexpr size_t kShortestText = 6;

  Tokenizer(size_t key, uint8_t uses, const Field& column);

  // As in ValueSink. They append to `out`.
  void OfBytes(std::string_view bytes, std::vector<Token>& out);
  void OfInteger(Int128 integer, std::vector<Token>& out) const;
  void OfReal(double real, std::vector<Token>& out) const;
  void OfLoose(ValueSink::Loose type, std::string_view text, std::vector<Token>& out) const;

  // Nothing if some rows that pass the test may have none of its tokens.
  std::optional<Query> QueryFor(const KeyTest& test);
  // Whether the test is about this key's text, even if it is too short.
  bool IsOfText(const KeyTest& test) const;

 private:
  enum class Class : uint8_t { kBytes, kInteger, kReal, kFraction, kOpaque, kGram };

  Token TokenOf(Class type, std::string_view bytes) const;
  Token TokenOfNumber(Class type, double number) const;
  bool OfGrams(std::string_view text, std::vector<Token>& out);
  void OfJson(std::string_view text, int depth, std::vector<Token>& out) const;
  void OfJsonText(std::string_view text, int depth, std::vector<Token>& out) const;
  void OfJsonNumber(std::string_view text, std::vector<Token>& out) const;

  // Each adds tokens of which a row needs one, or returns false.
  bool ForValue(const Scalar& value, std::vector<Token>& out) const;
  bool ForJsonText(std::string_view text, std::vector<Token>& out) const;
  bool ForJsonNumber(double number, std::vector<Token>& out) const;
  std::optional<Query> QueryByValue(Clue::Test test, std::span<const Scalar> values) const;
  std::optional<Query> QueryByText(std::span<const Scalar> values);

  uint64_t seed_;
  uint8_t uses_;
  Term term_;
  // Engines may read lower dates and timestamps in other calendars, so lower integers get no token.
  int64_t least_integer_;
  std::string folded_;
};

}  // namespace lakedex::search
