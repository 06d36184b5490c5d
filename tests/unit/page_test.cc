// The codec of pages. spark/src/test/scala/lakedex/spark/leaf/PageTests.scala does the same to Scala's, step for step.

#include "index/runs/page.h"

#include <catch.hpp>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

#include "common/bytes.h"
#include "common/hash.h"

namespace lakedex::page_test {
namespace {

struct Slot {
  uint8_t repetition = 0;
  uint8_t definition = 0;
  // An integer, or the bits of a double.
  int64_t number = 0;
  std::string bytes;

  bool operator==(const Slot&) const = default;
};

using Slots = std::vector<Slot>;

struct StoredPage {
  std::string body;
  size_t plain_size = 0;
  size_t slots = 0;
};

std::string Encode(const PrimitiveColumn& column, const Slots& slots) {
  PrimitiveData data;
  for (const Slot& slot : slots) {
    if (column.max_repetition > 0) data.repetitions.push_back(slot.repetition);
    data.definitions.push_back(slot.definition);
    if (column.holds_integers()) {
      data.integers.push_back(slot.number);
    } else if (column.holds_reals()) {
      data.reals.push_back(std::bit_cast<double>(slot.number));
    } else {
      data.AddBytes(slot.bytes);
    }
  }
  std::string page;
  EncodePage(column, data, page);
  return page;
}

// Nothing if the page is damaged.
std::optional<Slots> Decode(const PrimitiveColumn& column, const StoredPage& page) {
  // As in a scan, it still holds the page before.
  static PrimitiveData data;
  // Without the spare room of a string, the sanitizer sees a read past the end.
  const std::vector<char> body(page.body.begin(), page.body.end());
  bool is_damaged = false;
  try {
    DecodePage(column, {body.data(), body.size()}, page.plain_size, page.slots, data);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kCorrupt) throw;
    is_damaged = true;
  }
  if (data.bytes.capacity() > size_t{8} << 20) FAIL("a small page took much memory");
  if (is_damaged) return std::nullopt;
  Slots slots(data.size());
  for (size_t i = 0; i < slots.size(); ++i) {
    slots[i].repetition = column.max_repetition > 0 ? data.repetitions.at(i) : 0;
    slots[i].definition = data.definitions[i];
    if (column.holds_integers()) {
      slots[i].number = data.integers.at(i);
    } else if (column.holds_reals()) {
      slots[i].number = std::bit_cast<int64_t>(data.reals.at(i));
    } else {
      slots[i].bytes = data.BytesAt(i);
    }
  }
  return slots;
}

// One paragraph of tests/vectors/pages.txt.
struct TestVector {
  std::string name;
  std::map<std::string, std::vector<std::string>> words;

  uint64_t Number(const std::string& field, size_t i = 0) const { return std::stoull(words.at(field).at(i)); }
};

std::vector<TestVector> ReadVectors(const std::string& kind) {
  std::ifstream file(std::filesystem::path(__FILE__).parent_path() / "../vectors/pages.txt");
  std::vector<TestVector> vectors(1);
  for (std::string line; std::getline(file, line);) {
    if (line.empty()) vectors.emplace_back();
    if (line.empty() || line.starts_with('#')) continue;
    if (vectors.back().name.empty()) vectors.back().name = line;
    std::istringstream rest(line.substr(line.find(':') + 1));
    std::vector<std::string>& words = vectors.back().words[line.substr(0, line.find(':'))];
    for (std::string word; rest >> word;) {
      const size_t star = word.find('*');
      words.insert(words.end(), star == std::string::npos ? 1 : std::stoul(word), word.substr(star + 1));
    }
  }
  std::erase_if(vectors, [&](const TestVector& vector) { return !vector.words.contains(kind); });
  REQUIRE_FALSE(vectors.empty());
  return vectors;
}

std::string BytesOfHex(const std::string& hex) {
  std::string bytes;
  for (size_t i = 0; i < hex.size(); i += 2) bytes += static_cast<char>(std::stoi(hex.substr(i, 2), nullptr, 16));
  return bytes;
}

constexpr std::array<std::pair<std::string_view, Physical>, 7> kTypes = {{{"boolean", Physical::kBoolean},
                                                                          {"int32", Physical::kInt32},
                                                                          {"int64", Physical::kInt64},
                                                                          {"float", Physical::kFloat},
                                                                          {"double", Physical::kDouble},
                                                                          {"bytes", Physical::kBytes},
                                                                          {"fixed16", Physical::kFixed16}}};

PrimitiveColumn ColumnOf(const TestVector& vector) {
  const std::vector<std::string>& words = vector.words.at("column");
  PrimitiveColumn column;
  column.physical = std::map(kTypes.begin(), kTypes.end()).at(words.back());
  column.max_repetition = std::ranges::count(words, "repeated");
  column.max_definition = column.max_repetition + std::ranges::count(words, "optional");
  return column;
}

StoredPage PageOf(TestVector vector) {
  std::string body;
  for (const std::string& hex : vector.words["body"]) body += BytesOfHex(hex);
  return {body, vector.words.contains("plain_size") ? vector.Number("plain_size") : body.size(),
          vector.Number("slots")};
}

Slots SlotsOf(const TestVector& vector) {
  const PrimitiveColumn column = ColumnOf(vector);
  Slots slots(vector.Number("slots"));
  for (size_t i = 0, used = 0; i < slots.size(); ++i) {
    if (column.max_repetition > 0) slots[i].repetition = vector.Number("repetitions", i);
    if (column.max_definition > 0) slots[i].definition = vector.Number("definitions", i);
    if (slots[i].definition < column.max_definition) continue;
    const std::string& word = vector.words.at("values").at(used++);
    if (column.holds_integers()) {
      slots[i].number = std::stoll(word);
    } else if (column.holds_reals()) {
      slots[i].number = std::bit_cast<int64_t>(std::strtod(word.c_str(), nullptr));
    } else {
      slots[i].bytes = BytesOfHex(word.substr(1));
    }
  }
  return slots;
}

TEST_CASE("the good test vectors decode to their values") {
  for (const TestVector& vector : ReadVectors(GENERATE("written", "read"))) {
    CAPTURE(vector.name);
    CHECK((Decode(ColumnOf(vector), PageOf(vector)) == SlotsOf(vector)));
  }
}

TEST_CASE("the values of the test vectors encode to their bytes") {
  for (const TestVector& vector : ReadVectors("written")) {
    CAPTURE(vector.name);
    CHECK(Encode(ColumnOf(vector), SlotsOf(vector)) == PageOf(vector).body);
  }
}

TEST_CASE("the malformed test vectors are refused") {
  for (const TestVector& vector : ReadVectors("refused")) {
    CAPTURE(vector.name);
    CHECK_FALSE(Decode(ColumnOf(vector), PageOf(vector)).has_value());
  }
}

// SplitMix64, which gives the numbers of Java's SplittableRandom.
struct Draws {
  uint64_t state;

  int64_t Next() {
    uint64_t bits = state += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return static_cast<int64_t>(bits ^ (bits >> 31));
  }
  size_t Below(size_t end) { return (static_cast<uint64_t>(Next()) >> 1) % end; }
  int OneOf(const std::vector<int>& choices) { return choices[Below(choices.size())]; }
};

PrimitiveColumn RandomColumn(Draws& random) {
  PrimitiveColumn column;
  column.physical = kTypes[random.Below(kTypes.size())].second;
  column.max_definition = random.OneOf({0, 1, 1, 1, 2, 3, 5, 20, 128, 201});
  column.max_repetition = random.Below((column.max_definition / 2) + 1);
  return column;
}

Slots RandomSlots(const PrimitiveColumn& column, Draws& random) {
  Slots slots(random.Below(4) == 0 ? random.OneOf({1, 8, 32, 33, 128, 129, 130, 1024}) : 1 + random.Below(200));
  const size_t nulls_in_eight = column.max_definition == 0 ? 0 : random.OneOf({0, 0, 1, 4, 7, 8});
  const size_t width = 1 + random.Below(64);
  for (Slot& slot : slots) {
    if (&slot != slots.data()) slot.repetition = random.Below(column.max_repetition + 1);
    slot.definition = random.Below(8) < nulls_in_eight ? random.Below(column.max_definition) : column.max_definition;
    if (slot.definition < column.max_definition) continue;
    const int64_t bits = random.Next() >> (64 - width);
    if (column.physical == Physical::kBoolean) {
      slot.number = bits & 1;
    } else if (column.physical == Physical::kInt32) {
      slot.number = static_cast<int32_t>(bits);
    } else if (column.physical == Physical::kFloat) {
      slot.number = std::bit_cast<int64_t>(double{std::bit_cast<float>(static_cast<int32_t>(bits))});
    } else if (column.physical == Physical::kInt64 || column.physical == Physical::kDouble) {
      slot.number = bits;
    } else {
      slot.bytes.resize(column.physical == Physical::kFixed16 ? 16 : random.Below(width));
      for (size_t i = 0; i < slot.bytes.size(); ++i) slot.bytes[i] = static_cast<char>(bits >> (i % 8 * 8));
    }
  }
  return slots;
}

StoredPage Damage(StoredPage page, Draws& random) {
  const bool is_plain = page.body.size() == page.plain_size;
  // Levels and headers are near the start.
  const size_t at = random.Below(random.Below(2) == 0 ? page.body.size() : std::min<size_t>(page.body.size(), 24));
  switch (random.Below(6)) {
    case 0:
      page.body.resize(at);
      break;
    case 1:
      page.body[at] = static_cast<char>(page.body[at] ^ (1 << random.Below(8)));
      break;
    case 2:
      page.body[at] = static_cast<char>(random.OneOf({0, 1, 64, 65, 127, 128, 255}));
      break;
    case 3:
      page.body.insert(at, 1 + random.Below(10), '\xff');
      break;
    case 4:
      page.slots = 1 + random.Below(page.slots + 8);
      break;
    default:
      page.body.erase(at, 1);
      page.plain_size <<= random.Below(16);
  }
  // A leaf's directory sees to it that no body is larger than its plain size.
  page.plain_size = is_plain ? page.body.size() : std::max(page.plain_size, page.body.size());
  return page;
}

// What a damaged page decodes to must be a page's values too.
std::optional<Slots> DecodeDamaged(const PrimitiveColumn& column, const StoredPage& page) {
  std::optional<Slots> slots = Decode(column, page);
  if (!slots) return slots;
  REQUIRE(slots->size() == page.slots);
  REQUIRE(std::ranges::all_of(*slots, [&](const Slot& slot) {
    return slot.repetition <= column.max_repetition && slot.definition <= column.max_definition;
  }));
  return slots;
}

void AppendOutcome(const std::optional<Slots>& slots, std::string& out) {
  PutVarint(out, slots ? slots->size() : 0);
  if (!slots) return;
  for (const Slot& slot : *slots) {
    for (const uint8_t level : {slot.repetition, slot.definition}) PutFixed(out, level);
    PutFixed(out, slot.number);
    PutString(out, slot.bytes);
  }
}

TEST_CASE("random pages survive their encoding, and damaged ones give values or an error, as in Scala") {
  const TestVector agreed = ReadVectors("random").front();
  Draws seeds{agreed.Number("seed")};
  std::string encoded;
  std::string outcomes;
  size_t compressed_pages = 0;
  for (size_t round = 0; round < agreed.Number("pages"); ++round) {
    CAPTURE(round);
    Draws random{static_cast<uint64_t>(seeds.Next())};
    const PrimitiveColumn column = RandomColumn(random);
    const Slots slots = RandomSlots(column, random);
    const std::string body = Encode(column, slots);
    encoded += body;
    const StoredPage plain{body, body.size(), slots.size()};
    REQUIRE((Decode(column, plain) == slots));
    const size_t cut = random.Below(body.size());
    REQUIRE_FALSE(Decode(column, {body.substr(0, cut), cut, slots.size()}).has_value());
    for (size_t i = 0; i < agreed.Number("damages"); ++i) {
      AppendOutcome(DecodeDamaged(column, Damage(plain, random)), outcomes);
    }

    // The versions of LZ4 may differ, so these outcomes are not compared.
    std::string scratch;
    const StoredPage stored{std::string(StoredBody(column, body, scratch)), body.size(), slots.size()};
    if (stored.body.size() == body.size()) continue;
    ++compressed_pages;
    REQUIRE((Decode(column, stored) == slots));
    for (size_t i = 0; i < agreed.Number("damages"); ++i) DecodeDamaged(column, Damage(stored, random));
  }
  CHECK(compressed_pages > agreed.Number("pages") / 10);
  CHECK(Crc32(encoded) == agreed.Number("encoded_crc"));
  CHECK(Crc32(outcomes) == agreed.Number("damaged_crc"));
}

}  // namespace
}  // namespace lakedex::page_test
