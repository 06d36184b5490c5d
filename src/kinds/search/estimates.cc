#include <cmath>
#include <ranges>
#include <unordered_map>

#include "kinds/search/folding.h"
#include "kinds/search/search.h"
#include "kinds/search/spans.h"
#include "planner/cost.h"

namespace lakedex::search {
namespace {

// What the sample lacks, or cannot show because it is nested, is taken to be in this many rows.
constexpr double kRowsOfRareValue = 8;

bool IsCommon(double share, uint64_t rows) {
  return share * static_cast<double>(rows) > static_cast<double>(Span::MostListed(rows));
}

// The share of a table's rows that the index leaves of a condition.
struct Shares {
  const std::vector<Term>& keys;
  std::vector<Tokenizer> tokenizers;
  const advisor::Sample& sample;
  bool met_short_text = false;

  // Nothing if it can judge no part of it.
  std::optional<double> Of(const Condition& condition) {
    std::optional<double> least;
    const auto narrow = [&](std::optional<double> share) {
      if (share) least = std::min(least.value_or(1), *share);
    };
    for (const KeyTest& test : KeyTestsOf(keys, condition.all, condition.clues)) narrow(Of(test));
    for (const std::vector<Condition>& alternatives : condition.any) {
      std::optional<double> sum = 0;
      for (const Condition& one : alternatives) {
        const std::optional<double> share = Of(one);
        sum = sum && share ? std::optional(*sum + *share) : std::nullopt;
      }
      narrow(sum);
    }
    return least;
  }

  std::optional<double> Of(const KeyTest& test) {
    if (!tokenizers[test.key].QueryFor(test)) {
      met_short_text = met_short_text || tokenizers[test.key].IsOfText(test);
      return std::nullopt;
    }
    const advisor::Sample::Column* column =
        sample.Find(test.term->extractor == nullptr ? *test.term : test.term->Parent());
    if (test.values != nullptr && sample.Find(*test.term) != nullptr) return sample.ShareIn(*test.term, *test.values);
    const size_t values = test.clue == nullptr ? test.values->ranges().size() : test.clue->values.size();
    const double rare = kRowsOfRareValue * static_cast<double>(values) / static_cast<double>(sample.table().rows + 1);
    return column == nullptr || test.clue == nullptr ? rare : std::max(rare, ShareWith(*column, *test.clue));
  }

  // A text that has a value within its JSON has it as a substring too, as a rule.
  static double ShareWith(const advisor::Sample::Column& column, const Clue& clue) {
    const auto folded = [](const Scalar& value) {
      std::string text;
      if (value.is_bytes()) AppendFolded(value.bytes(), text);
      return text;
    };
    std::vector<std::string> wanted;
    for (const Scalar& value : clue.values | std::views::take(16)) {
      std::string text = value.is_integer() ? Concat(static_cast<int64_t>(value.integer())) : folded(value);
      if (!text.empty()) wanted.push_back(std::move(text));
    }
    std::vector<bool> matches(column.values.size());
    for (size_t i = 0; i < matches.size(); ++i) {
      const std::string text = folded(column.values[i]);
      matches[i] =
          std::ranges::any_of(wanted, [&](const std::string& one) { return text.find(one) != std::string::npos; });
    }
    const auto count = std::ranges::count_if(column.ranks, [&](uint32_t rank) { return matches[rank]; });
    // One match may be chance.
    return count < 2 ? 0 : static_cast<double>(count) / static_cast<double>(column.ranks.size());
  }
};

// For a token that so many of a run's rows have.
double BitsOfList(double ids, double rows) {
  constexpr double kBitsOverEntropy = 1.6;
  return (ids * (std::log2(rows / ids) + kBitsOverEntropy)) + kTokenBits + kBitsOverEntropy - std::log2(rows);
}

// A token that the sample has once is taken for one of very many, which are as rare as `rarest`.
double BytesOfSampled(const advisor::Sample::Column& column, Tokenizer& tokenizer, double rows, double rarest) {
  std::unordered_map<Token, double> counts;
  std::vector<Token> tokens;
  for (const uint32_t rank : column.ranks) {
    const Scalar& value = column.values[rank];
    tokens.clear();
    if (value.is_bytes()) tokenizer.OfBytes(value.bytes(), tokens);
    if (value.is_integer()) tokenizer.OfInteger(value.integer(), tokens);
    if (value.is_real()) tokenizer.OfReal(value.real(), tokens);
    for (const Token token : std::set(tokens.begin(), tokens.end())) ++counts[token];
  }
  double bits = 0;
  for (const auto& [token, count] : counts) {
    const double share = count / static_cast<double>(column.ranks.size());
    const double ids = count == 1 ? std::min(rarest, share * rows) : share * rows;
    if (!IsCommon(share, static_cast<uint64_t>(rows))) bits += BitsOfList(ids, rows) * share * rows / ids;
  }
  return bits / 8;
}

void AddUses(const Condition& condition, bool with_values, std::map<Term, uint8_t>& uses) {
  for (const Clue& clue : condition.clues) {
    const bool is_text = clue.test == Clue::Test::kContains;
    uses[is_text && clue.term.extractor != nullptr ? clue.term.Parent() : clue.term] |= is_text ? kByText : kByValue;
  }
  for (const auto& [term, values] : condition.all) {
    if (with_values && values.has_only_points()) uses[term] |= kByValue;
  }
  for (const Condition& one : condition.any | std::views::join) AddUses(one, with_values, uses);
}

}  // namespace

// For what only this kind can serve. It takes whole maps, since a query's entry is one of many.
void Search::Suggest(const advisor::ScanModel& scan, std::set<advisor::Design>& designs) {
  const auto suggest = [&](const Condition& condition) {
    std::map<Term, uint8_t> uses;
    AddUses(condition, false, uses);
    if (uses.empty()) return;
    AddUses(condition, true, uses);
    std::map<Term, uint8_t> by_key;
    for (const auto& [term, set] : uses)
      by_key[term.entry.is_null() || term.extractor != nullptr ? term : term.Parent()] |= set;
    const auto sets = by_key | std::views::values;
    const auto keys = by_key | std::views::keys;
    designs.insert({std::make_shared<Search>(std::vector(sets.begin(), sets.end())), {keys.begin(), keys.end()}});
  };
  for (const Clue& clue : scan.shape->clues) suggest(Condition::Of(clue));
  for (const std::vector<Condition>& alternatives : scan.shape->alternatives) suggest({.any = {alternatives}});
}

advisor::Access Search::Through(const std::vector<Term>& keys, const advisor::ScanModel& scan,
                                const advisor::Sample& sample) const {
  constexpr double kCostOfLookup = 100;
  std::vector<Field> fields;
  for (const Term& key : keys) {
    const std::optional<Field> field = scan.shape->snapshot->schema().Resolve(key);
    if (!field || scan.shape->needs_table) return {};
    fields.push_back(*field);
  }
  Shares shares{keys, TokenizersOf(fields), sample};
  std::optional<double> share = shares.Of({scan.shape->predicate, scan.shape->alternatives, scan.shape->clues});
  // Joins and recorded queries have no values.
  for (const auto& [term, lookup] : scan.lookups) {
    const size_t key = std::ranges::find(keys, term) - keys.begin();
    if (key < keys.size() && lookup.has_only_points && (uses_[key] & kByValue) != 0 &&
        !scan.shape->predicate.contains(term))
      share = std::min(share.value_or(1), lookup.share);
  }
  if (!share) return {.rejection = shares.met_short_text ? std::optional(TooShort("")) : std::nullopt};
  const double rows = *share * static_cast<double>(scan.files.rows);
  if (IsCommon(*share, scan.files.rows)) return {.rejection = TooCommonRejection("")};
  double cost = advisor::kCostPerIndex + kCostOfLookup + scan.CostOfFetch(rows);
  for (const auto& [shuffle, of_shuffle] : scan.shuffles) cost += of_shuffle;
  return {.covered = {cost},
          .fetching = {cost},
          .share_read = *share,
          .files_fetched = std::min(rows, static_cast<double>(scan.files.files)),
          .share_of_rows = *share};
}

std::unique_ptr<advisor::Sizes> Search::SizesOn(const std::vector<Term>& keys, const advisor::Sample& sample,
                                                const Schema& schema) const {
  // Of a nested column, which cannot be sampled: the size beside its compressed pages, by value and by text.
  constexpr double kOfValues = 1.3;
  constexpr double kOfText = 1.5;
  const auto rows = static_cast<double>(sample.table().rows);
  double bytes = 0;
  for (size_t key = 0; key < keys.size(); ++key) {
    const Field field = schema.Resolve(keys[key]).value();
    const advisor::Sample::Column* column = sample.Find(keys[key]);
    for (const Use use : {kByValue, kByText}) {
      if ((uses_[key] & use) == 0) continue;
      Tokenizer tokenizer(key, use, field);
      if (column != nullptr) {
        bytes +=
            BytesOfSampled(*column, tokenizer, rows, use == kByText ? rows : std::max(1.0, rows / column->distinct));
      } else {
        const double stored = sample.BytesOf(field.stored()).value_or(RowBytes{0, cost::WidthOf(field) / 4}).stored;
        bytes += rows * stored * (use == kByValue ? kOfValues : kOfText);
      }
    }
  }
  return std::make_unique<advisor::FixedSize>(bytes);
}

}  // namespace lakedex::search
