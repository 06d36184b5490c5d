// The parts of the search index, on seeded random inputs.

#include <catch.hpp>
#include <utf8proc.hpp>

#include <array>
#include <map>
#include <random>
#include <set>

#include "common/hash.h"
#include "common/patterns.h"
#include "kinds/search/folding.h"
#include "kinds/search/lookup.h"
#include "maintenance/lookup.h"
#include "support/lake.h"

namespace lakedex::search::test {
namespace {

using Numbers = std::vector<uint64_t>;
using Lists = std::map<Token, Numbers>;

constexpr int32_t kPointEnd = 0x110000;

// The standard's distributions differ between libraries.
class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}

  uint64_t Below(uint64_t end) { return engine_() % end; }
  uint64_t OfAnyWidth(int most_bits) { return Below(uint64_t{1} << Below(most_bits + 1)); }

 private:
  std::mt19937_64 engine_;
};

Numbers RandomIds(Dice& dice, uint64_t id_count) {
  const bool is_bursty = dice.Below(2) == 0;
  const uint64_t length = 1 + dice.OfAnyWidth(dice.Below(10) == 0 ? 12 : 4);
  const uint64_t step = 1 + (id_count / length);
  Numbers ids;
  for (uint64_t id = dice.Below(std::min(step, id_count)); id < id_count && ids.size() < length;) {
    ids.push_back(id);
    id += 1 + dice.Below(!is_bursty ? step : dice.Below(20) == 0 ? 20 * step : 2);
  }
  return ids;
}

Lists WrittenAndRead(const Lists& lists, uint64_t id_count) {
  Lists read;
  const ExchangeTasks::LeafSink sink = [&](uint64_t slice, std::string_view leaf, const std::string& encoded) {
    const auto directory = TokenDirectory::Decode(encoded, leaf.size());
    REQUIRE(directory.blocks.front().first == slice);
    for (const TokenBlock& block : directory.blocks) {
      const std::string_view bytes = leaf.substr(block.section.offset, block.section.size);
      REQUIRE(Crc32(bytes) == block.section.crc);
      for (BlockReader in(bytes, block.first, id_count); !in.done();) {
        REQUIRE(directory.Find(in.token()) == &block);
        Numbers& ids = read[in.token()];
        in.Take(ids);
        REQUIRE(block.ids == (ids.size() >= 512 ? ids.size() : 0));
      }
    }
  };
  TokenWriter writer(id_count, sink);
  for (const auto& [token, ids] : lists) writer.Add(token, ids);
  writer.Finish();
  return read;
}

constexpr uint64_t kRowsOfSpan = 6;

Places RandomPlaces(Dice& dice) {
  Places places;
  for (uint64_t span = 0; span < 5; ++span) {
    const uint64_t shape = dice.Below(3);
    if (shape == 0) places.push_back(span << kSlotBits);
    for (uint64_t slot = 1; shape == 1 && slot <= kRowsOfSpan; ++slot) {
      if (dice.Below(2) == 0) places.push_back((span << kSlotBits) | slot);
    }
  }
  return places;
}

Places RowByRow(const Places& places) {
  Places rows;
  for (const uint64_t place : places) {
    if ((place & kSlotMask) != 0) rows.push_back(place);
    for (uint64_t slot = 1; (place & kSlotMask) == 0 && slot <= kRowsOfSpan; ++slot) rows.push_back(place | slot);
  }
  return rows;
}

Tokenizer TokenizerFor(uint8_t uses, size_t key = 0) {
  return {key, uses, {.id = 1, .name = "text", .kind = TypeKind::kString}};
}

std::string Utf8(int32_t point) {
  std::array<uint8_t, 4> bytes{};
  return {bytes.begin(), bytes.begin() + lakedex_unicode::utf8proc_encode_char(point, bytes.data())};
}

std::string Folded(std::string_view text) {
  std::string folded;
  return AppendFolded(text, folded) ? folded : "not valid";
}

// Such as "a&(b|c)".
std::string Spelled(const Condition& condition) {
  std::set<std::string> parts;
  for (const Clue& clue : condition.clues) parts.emplace(clue.values.front().bytes());
  for (const auto& alternatives : condition.any) {
    std::set<std::string> some;
    for (const Condition& one : alternatives) some.insert(Spelled(one));
    parts.insert(Concat("(", Join(Texts(some.begin(), some.end()), "|"), ")"));
  }
  return Join(Texts(parts.begin(), parts.end()), "&");
}

}  // namespace

TEST_CASE("Bit codes give their numbers back, in the bits that they promise") {
  Dice dice(1);
  for (int round = 0; round < 400; ++round) {
    const BitCode code{round / 2 % (BitCode::kMostBits + 1), round % 2 == 0};
    const int most_bits = code.is_exponential ? BitCode::kMostBits : std::min(code.low_bits + 8, BitCode::kMostBits);
    CAPTURE(code.low_bits, code.is_exponential);
    Numbers numbers = {0, (uint64_t{1} << most_bits) - 1};
    while (numbers.size() < 40) numbers.push_back(dice.OfAnyWidth(most_bits));
    BitWriter out;
    uint64_t bits = 0;
    for (const uint64_t number : numbers) {
      out.Put(number, code);
      bits += code.BitsOf(number);
    }
    REQUIRE(out.bytes().size() == (bits + 7) / 8);
    BitReader in(out.bytes());
    Numbers read(numbers.size());
    for (uint64_t& number : read) number = in.Take(code);
    REQUIRE(read == numbers);
    REQUIRE_THROWS_WITH(in.Take(code), Catch::Contains("ends too early"));
  }
}

TEST_CASE("Blocks give back short, long and bursty lists") {
  Dice dice(2);
  for (const uint64_t id_count : {uint64_t{1}, uint64_t{4096}, uint64_t{1'000'000}, uint64_t{1} << 40}) {
    CAPTURE(id_count);
    Lists lists = {{0, {0}}, {(Token{1} << kTokenBits) - 1, {id_count - 1}}};
    while (lists.size() < 1500) lists[dice.OfAnyWidth(kTokenBits)] = RandomIds(dice, id_count);
    REQUIRE((id_count == 1 || std::ranges::any_of(lists, [](const auto& one) { return one.second.size() >= 512; })));
    REQUIRE((WrittenAndRead(lists, id_count) == lists));
  }
}

TEST_CASE("An id becomes its span and its slot") {
  Spans spans;
  for (const uint64_t rows : {uint64_t{1}, Span::kMostRows, uint64_t{3}, uint64_t{2}}) spans.Add({.rows = rows});
  const std::string bytes = spans.Encode();
  ByteReader in(bytes);
  const Spans decoded = Spans::Decode(in, 1);
  REQUIRE((decoded.all() == spans.all()));
  Numbers ids = {0, 1, 2, spans.FirstId(2) - 1, spans.id_count() - 1};
  decoded.TurnIntoPlaces(ids);
  REQUIRE(ids == Numbers{0, 1, 1 << kSlotBits, (1 << kSlotBits) | Span::kMostRows, (3 << kSlotBits) | 2});
}

TEST_CASE("An intersection takes a whole span for each of its rows") {
  Dice dice(3);
  for (int round = 0; round < 2000; ++round) {
    const Places left = RandomPlaces(dice);
    const Places right = RandomPlaces(dice);
    Places expected;
    std::ranges::set_intersection(RowByRow(left), RowByRow(right), std::back_inserter(expected));
    REQUIRE(RowByRow(Intersection(left, right)) == expected);
  }
}

TEST_CASE("A substring's tokens are among its text's, and six ASCII bytes have one") {
  const std::array<int32_t, 10> others = {0xDF, 0xCC, 0x130, 0x131, 0x307, 0x3A3, 0x3C2, 0x4E2D, 0xFB03, 0x1F600};
  Dice dice(4);
  Tokenizer tokenizer = TokenizerFor(kByText);
  for (int round = 0; round < 4000; ++round) {
    const bool is_ascii = round % 2 == 0;
    // Few letters make ties between their frequencies.
    const uint64_t letters = 1 + dice.OfAnyWidth(7);
    Texts points(20);
    for (std::string& point : points) {
      const auto ascii = static_cast<int32_t>((round + dice.Below(letters)) % 128);
      point = Utf8(is_ascii || dice.Below(3) > 0 ? ascii : others.at(dice.Below(others.size())));
    }
    std::vector<Token> tokens;
    tokenizer.OfBytes(Join(points, ""), tokens);
    std::ranges::sort(tokens);
    const auto first = points.begin() + static_cast<int>(dice.Below(10));
    const std::string part = Join(Texts(first, first + static_cast<int>(dice.Below(11))), "");
    CAPTURE(points, part);
    const Clue clue{1, Clue::Test::kContains, {Scalar::Bytes(part)}};
    const Query query = tokenizer.QueryFor({0, &clue.term, nullptr, &clue}).value_or(Query(1));
    REQUIRE(std::ranges::includes(tokens, query.front()));
    if (is_ascii && part.size() >= Tokenizer::kShortestText) REQUIRE(!query.front().empty());
  }
}

TEST_CASE("Folding is blind to the case of every character, and never changes") {
  std::string all;
  std::vector<int32_t> differing;
  for (int32_t point = 0; point < kPointEnd; ++point) {
    if (!lakedex_unicode::utf8proc_codepoint_valid(point)) continue;
    const std::string folded = Folded(Utf8(point));
    for (const int32_t other : {lakedex_unicode::utf8proc_toupper(point), lakedex_unicode::utf8proc_tolower(point)}) {
      if (other != point && Folded(Utf8(other)) != folded) differing.push_back(point);
    }
    PutString(all, folded);
  }
  CAPTURE(differing);
  CHECK(differing.empty());
  // Stored indexes depend on it. If a new utf8proc changes it, the kind needs another number.
  CHECK(Fingerprint(all) == 0x7D0DA294007E0667U);
}

TEST_CASE("Tokens never change, since stored indexes hold them") {
  std::vector<Token> tokens;
  for (const size_t key : {0, 3}) {
    Tokenizer tokenizer = TokenizerFor(kByValue | kByText, key);
    std::string characters;
    for (int32_t point = 0; point < 3000; ++point) characters += Utf8(point < 2000 ? point * point / 7 % 128 : point);
    for (const char* text : {"", "Straße İ", R"({"a": [1, -2.5e3, 0.5, "7", true, null, "{\"b\": \"c\"}"]})", "{ no"})
      tokenizer.OfBytes(text, tokens);
    tokenizer.OfBytes(characters, tokens);
    for (const int64_t integer : {int64_t{0}, int64_t{-1}, INT64_MAX}) tokenizer.OfInteger(integer, tokens);
    for (const double real : {-0.0, 1.5, std::numeric_limits<double>::quiet_NaN()}) tokenizer.OfReal(real, tokens);
    tokenizer.OfLoose(ValueSink::Loose::kText, " 0x1F", tokens);
    tokenizer.OfLoose(ValueSink::Loose::kNumber, "12.75", tokens);
  }
  std::ranges::sort(tokens);
  std::string bytes;
  for (const Token token : tokens) PutFixed(bytes, token);
  CHECK(Fingerprint(bytes) == 0x51A8AB500C216A31U);
}

TEST_CASE("A pattern needs the texts between its wildcards") {
  CHECK(Spelled(MatchingLike(1, "%one_two%", "")) == "one&two");
  CHECK(Spelled(MatchingLike(1, "100!%%sure", "!")) == "100%&sure");
  CHECK(Spelled(MatchingLike(1, "%one%", "n")).empty());
  CHECK(Spelled(MatchingGlob(1, "one*t\\?o[]x]end")) == "end&one&t?o");
  CHECK(Spelled(MatchingRe2(1, "One.*(two|three)")) == "(three|two)&one");
  CHECK(Spelled(MatchingRe2(1, "one(")).empty());
}

TEST_CASE("Of Java's patterns, only those that RE2 reads alike need a text") {
  for (const char* pattern : {R"(\bneedle\d+)", "(?i)NEEDLE", R"(^\Qneedle\E$)", "(?:needle)[^a-z]", R"(needle\S*?)"}) {
    CAPTURE(pattern);
    CHECK(Spelled(MatchingJavaRegex(1, pattern)).find("needle") != std::string::npos);
  }
  CHECK(Spelled(MatchingJavaRegex(1, R"(a\sb)")).find('\v') != std::string::npos);
  for (const char* pattern :
       {"(?x)nee dle", "needle(?=s)", R"((needle)\1)", "needle[a-z&&[^b]]", "needle[[:alpha:]]", R"(needle\v)",
        R"(needle\0101)", R"(needle\p{Lower})", "needle*+", "(?U)needle", "needle\\"}) {
    CAPTURE(pattern);
    CHECK(Spelled(MatchingJavaRegex(1, pattern)).empty());
  }
}

TEST_CASE("A search index finds each row after a refresh and a merge") {
  testing::Lake lake;
  const testing::Process creator(lake);
  Create(creator.work, {.name = "i", .source = testing::Lake::Root(), .kind = {"search", {"id"}}});
  lake.MoveTo("appended");
  Refresh(testing::Process(lake).work, "i", RefreshMode::kIncremental);
  const testing::Process process(lake);
  Optimize(process.work, "i", 1);
  REQUIRE(Join(Verify(process.work, "i", false).problems, "\n").empty());

  const auto [index, state] = OpenIndex(process.work, "i");
  REQUIRE(state.runs.size() == 1);
  const auto run = Run::Open(process.work.io, index, state.runs.front());
  const Tokenizer tokenizer(0, kByValue, run->layout().table_keys().front());
  std::map<int64_t, size_t> counts = {{-12'345, 0}};
  for (const auto& [id, amount] : lake.Expected()) ++counts[id];
  for (const auto& [id, count] : counts) {
    Query query(1);
    tokenizer.OfInteger(id, query.front());
    Lookup lookup{&*run, &query, 1'000'000};
    PrunerUse use;
    Answer(process.work.io, {&lookup, 1}, use);
    CAPTURE(id);
    REQUIRE(lookup.places.value_or(Places()).size() == count);
  }
}

}  // namespace lakedex::search::test
