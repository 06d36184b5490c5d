// What a search index reads: its runs, and the values and patterns that it makes tokens of.

#include "common/patterns.h"
#include "kinds/search/folding.h"
#include "kinds/search/lookup.h"
#include "targets.h"

namespace lakedex::fuzz {
namespace {

constexpr search::Token kTokenEnd = search::Token{1} << search::kTokenBits;

search::Tokenizer TextTokenizer(uint8_t uses) {
  return {0, uses, {.id = 1, .name = "text", .kind = TypeKind::kString}};
}

void AskFor(const Condition& condition, search::Tokenizer& tokenizer) {
  for (const Clue& clue : condition.clues) tokenizer.QueryFor({0, &clue.term, nullptr, &clue});
  for (const auto& alternatives : condition.any) {
    for (const Condition& one : alternatives) AskFor(one, tokenizer);
  }
}

void FeedPatterns(std::string_view text) {
  search::Tokenizer tokenizer = TextTokenizer(search::kByText);
  for (const auto matching : {Containing, MatchingGlob, MatchingRe2, MatchingJavaRegex})
    AskFor(matching(1, text), tokenizer);
  for (const std::string_view escape : {std::string_view(), text.substr(0, 1)})
    AskFor(MatchingLike(1, text, escape), tokenizer);
}

void FeedValue(std::string_view text) {
  search::Tokenizer tokenizer = TextTokenizer(search::kByValue | search::kByText);
  std::vector<search::Token> tokens;
  tokenizer.OfBytes(text, tokens);
  for (const auto type : {ValueSink::Loose::kText, ValueSink::Loose::kNumber}) tokenizer.OfLoose(type, text, tokens);
  for (const auto test : {Clue::Test::kEquals, Clue::Test::kJsonText})
    AskFor(Condition::Of({1, test, {Scalar::Bytes(text)}}), tokenizer);

  std::ranges::sort(tokens);
  const Clue middle{1, Clue::Test::kContains, {Scalar::Bytes(text.substr(text.size() / 3, text.size() / 2))}};
  const auto query = tokenizer.QueryFor({0, &middle.term, nullptr, &middle});
  if (query && !std::ranges::includes(tokens, query->front()))
    throw std::logic_error("a substring has a token that its text lacks");
}

void FeedFolding(std::string_view text) {
  std::string folded;
  search::AppendFolded(text, folded);
  if (std::string again; !search::AppendFolded(folded, again)) throw std::logic_error("a folded text is not UTF-8");
}

}  // namespace

void FeedSearch(std::string_view input) {
  FeedFolding(input);
  FeedValue(input);
  FeedPatterns(input);
}

void ReadTokens(const Io& io, const Run& run) {
  // The directories' tokens, so that lookups also reach blocks that a cursor would refuse.
  search::Query alone = {{0}, {kTokenEnd - 1}};
  for (size_t leaf = 0; leaf < run.header().leaves.size(); ++leaf) {
    for (const search::TokenBlock& block : search::TokenRun::Directory(io, run, leaf)->blocks)
      alone.insert(alone.end(), {{block.first}, {block.first + 1}});
  }
  const auto look_up = [&](const search::Query& query) {
    std::vector<search::Lookup> lookups = {{&run, &query, uint64_t{1} << 30}, {&run, &query, 1000}};
    PrunerUse use;
    search::Answer(io, lookups, use);
    for (const search::Lookup& lookup : lookups) search::RowsAt(io, run, lookup.places.value_or(search::Places()));
  };
  look_up(alone);

  constexpr size_t kMostGroups = 64;
  search::Query pairs;
  search::Token previous = 0;
  const auto visit = [&](search::Token token, const search::Places& places) {
    if (pairs.size() < kMostGroups || places.size() > kMostGroups) pairs.push_back({previous, token});
    previous = token;
  };
  search::TokenCursor all(io, run, 0, kTokenEnd);
  for (const search::Token end : {kTokenEnd / 2, kTokenEnd}) all.VisitBelow(end, visit);
  search::TokenCursor(io, run, kTokenEnd / 3, kTokenEnd / 2).VisitBelow(kTokenEnd / 2, visit);
  look_up(pairs);
}

}  // namespace lakedex::fuzz
