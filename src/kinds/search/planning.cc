#include "kinds/search/lookup.h"
#include "kinds/search/search.h"
#include "planner/row_finder.h"

namespace lakedex::search {
namespace {

class TokenFinder final : public RowFinder {
 public:
  TokenFinder(const Inquiry& inquiry, IndexVersion version, std::vector<Tokenizer> tokenizers)
      : RowFinder(inquiry.index, std::move(version), inquiry.options.force), tokenizers_(std::move(tokenizers)) {}

  bool CanJudge(const KeyTest& test) const override { return QueryFor(test).has_value(); }

  Rejection InUnjudgedOr() const override {
    return {
        index().name(), "NO_KEY_FILTER",
        Concat("An OR in the query has a side that no index can search, or whose pattern lacks ",
               Tokenizer::kShortestText, " literal bytes in a row. Index its column too, or lengthen the pattern.")};
  }

 private:
  std::optional<Query> QueryFor(const KeyTest& test) const { return Tokenizer(tokenizers_[test.key]).QueryFor(test); }

  Found Find(const Io& io, std::span<const KeyTest> tests, const std::vector<uint64_t>& effort) const override {
    const std::vector<RunCoverage>& runs = version().coverage->runs;
    std::vector<Query> queries;
    queries.reserve(tests.size());
    std::vector<Lookup> lookups;
    for (const KeyTest& test : tests) {
      const Query& query = queries.emplace_back(QueryFor(test).value());
      for (size_t run = 0; run < runs.size(); ++run) {
        if (runs[run].owned > 0) lookups.push_back({runs[run].run.get(), &query, effort[run]});
      }
    }
    Found found{.use = {index().name()}};
    Answer(io, lookups, found.use);
    found.hits.assign(tests.size(), std::vector<Hits>(runs.size(), Hits(std::in_place)));
    auto lookup = lookups.begin();
    for (std::vector<Hits>& hits : found.hits) {
      for (size_t run = 0; run < runs.size(); ++run) {
        if (runs[run].owned == 0) continue;
        const Lookup& own = *lookup++;
        hits[run] = own.places ? Hits(RowsAt(io, *own.run, *own.places)) : std::nullopt;
        found.is_cut_short = found.is_cut_short || own.is_cut_short;
      }
    }
    return found;
  }

  std::vector<Tokenizer> tokenizers_;
};

}  // namespace

Offer Search::Judge(const Inquiry& inquiry) const {
  const Definition& definition = inquiry.definition();
  const ScanRequest& request = *inquiry.request;
  const Schema& schema = inquiry.snapshot->schema();
  std::vector<Tokenizer> tokenizers = TokenizersOf(definition.ColumnsIn(schema));
  const auto can_judge = [&](const KeyTest& test) { return tokenizers[test.key].QueryFor(test).has_value(); };
  if (!Pruning::Concerns(definition, request, can_judge) && !AwaitsKeys(definition, request)) {
    const auto is_of_text = [&](const KeyTest& test) { return tokenizers[test.key].IsOfText(test); };
    return Pruning::Concerns(definition, request, is_of_text) ? TooShort(definition.name)
                                                              : Unsearched(definition, schema);
  }
  if (auto rejection = inquiry.IfWholeFilesAreNeeded()) return std::move(*rejection);
  IndexVersion version = inquiry.Version();
  if (auto rejection = inquiry.IfNothingCovered(version)) return std::move(*rejection);
  return std::make_unique<TokenFinder>(inquiry, std::move(version), std::move(tokenizers));
}

Rejection Search::Unsearched(const Definition& definition, const Schema& schema) const {
  const Texts keys = NamesOf(definition.keys, &schema);
  Texts wanted;
  for (const Use use : {kByValue, kByText}) {
    Texts names = KeysWith(use, keys);
    for (std::string& name : names) name = Quote(name);
    if (names.empty()) continue;
    wanted.push_back(
        Concat(use == kByValue ? "a constant value within " : "a constant substring of ", Join(names, ", ")));
  }
  return {definition.name, "NO_KEY_FILTER",
          Concat("The query does not require ", Join(wanted, ", or "),
                 ". If it filters such a column, it does so by a range, under NOT, by a substring of what it extracts "
                 "from JSON, or through a function that the index does not follow. Filter the column itself, or index "
                 "what the query filters.")};
}

Rejection Search::TooShort(std::string index) {
  return {std::move(index), "SHORT_PATTERN",
          Concat("The index cannot narrow this pattern, so the query reads the table. Give it ",
                 Tokenizer::kShortestText, " literal bytes in a row.")};
}

}  // namespace lakedex::search
