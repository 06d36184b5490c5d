#include "kinds/search/search.h"

#include "index/features.h"

namespace lakedex::search {
namespace {

// In the order of their bits.
Texts AllUseNames() {
  return {"value", "text"};
}

bool HasLeaf(const Field& field, const std::function<bool(const Field&)>& is_wanted) {
  if (!field.is_nested()) return is_wanted(field);
  return std::ranges::any_of(field.children, [&](const Field& child) { return HasLeaf(child, is_wanted); });
}

class SearchType final : public IndexKindType {
 public:
  std::string_view name() const override { return "search"; }
  Attributes options() const override { return {{"text", DataType::kTexts}}; }
  Attributes listed_columns() const override { return options(); }
  Attributes advised_columns() const override { return options(); }
  std::string_view leaf_extension() const override { return ".tokens"; }
  bool IsImpliedBy(const Record& options) const override { return options.Has("text"); }

  KindPtr Define(const KindRequest& request, const KeyAdder& add_key) const override {
    if (!request.include.empty()) {
      Fail(ErrorKind::kUsage,
           "A search index includes no columns, since queries fetch its rows from the table. Leave them out.");
    }
    std::vector<uint8_t> uses;
    for (const Use use : {kByValue, kByText}) {
      for (const std::string& column : use == kByValue ? request.keys : request.options.List("text")) {
        const size_t key = add_key(column);
        uses.resize(std::max(uses.size(), key + 1));
        uses[key] |= use;
      }
    }
    return std::make_shared<Search>(std::move(uses));
  }

  KindPtr FromJson(const Json& definition) const override {
    const Texts known = AllUseNames();
    std::vector<uint8_t> uses;
    for (const Json& key : definition["keys"].Items()) {
      uint8_t& set = uses.emplace_back();
      for (const std::string& use : key["searched_by"].Strings()) {
        const auto found = std::ranges::find(known, use);
        if (found == known.end()) FailUnknownToRelease(use);
        set |= 1U << (found - known.begin());
      }
    }
    return std::make_shared<Search>(std::move(uses));
  }

  KindPtr Decode(uint64_t number, size_t key_count, ByteReader& parameters) const override {
    if (number != Search::kNumber) return nullptr;
    const std::string_view uses = parameters.Take(key_count);
    return std::make_shared<Search>(std::vector<uint8_t>(uses.begin(), uses.end()));
  }

  void Suggest(const advisor::Model& /*model*/, const advisor::ScanModel& scan,
               std::set<advisor::Design>& designs) const override {
    Search::Suggest(scan, designs);
  }
};

}  // namespace

const KindType& Type() {
  static const SearchType kType;
  return kType;
}

Search::Search(std::vector<uint8_t> uses) : uses_(std::move(uses)) {
  if (uses_.empty() || std::ranges::any_of(uses_, [](uint8_t set) { return set == 0 || set > (kByValue | kByText); })) {
    Fail(ErrorKind::kUsage,
         "A search index needs keys, which are searched by value, or text, which is searched by substring. Name the "
         "columns that your queries filter.");
  }
}

std::vector<Tokenizer> Search::TokenizersOf(std::span<const Field> keys) const {
  std::vector<Tokenizer> tokenizers;
  tokenizers.reserve(keys.size());
  for (size_t key = 0; key < keys.size(); ++key) tokenizers.emplace_back(key, uses_.at(key), keys[key]);
  return tokenizers;
}

void Search::EncodeParameters(std::string& out) const {
  for (const uint8_t set : uses_) PutFixed(out, set);
}

void Search::AddToJson(JsonObject& /*definition*/, std::span<JsonObject> keys) const {
  for (size_t key = 0; key < keys.size(); ++key) {
    Texts names = AllUseNames();
    if ((uses_[key] & kByText) == 0) names.pop_back();
    if ((uses_[key] & kByValue) == 0) names.erase(names.begin());
    keys[key].Add("searched_by", names);
  }
}

Texts Search::KeysWith(Use use, const Texts& keys) const {
  Texts some;
  for (size_t key = 0; key < keys.size(); ++key) {
    if ((uses_[key] & use) != 0) some.push_back(keys[key]);
  }
  return some;
}

void Search::Describe(const Texts& keys, Record& row) const {
  row.Set("keys", KeysWith(kByValue, keys)).Set("text", KeysWith(kByText, keys));
}

Record Search::Options(const Texts& keys, const Texts& /*include*/) const {
  Record options;
  options.Set("kind", std::string(Type().name()));
  if (Texts some = KeysWith(kByValue, keys); !some.empty()) options.Set("keys", std::move(some));
  if (Texts some = KeysWith(kByText, keys); !some.empty()) options.Set("text", std::move(some));
  return options;
}

const char* Search::Refusal(size_t key, const Field& column) const {
  if ((uses_.at(key) & kByText) != 0 &&
      !HasLeaf(column, [](const Field& leaf) { return leaf.kind == TypeKind::kString; }))
    return "only strings can be searched as text. To search it by value, make it a key";
  const auto is_searchable = [](const Field& leaf) { return leaf.is_scalar() || leaf.kind == TypeKind::kVariant; };
  return HasLeaf(column, is_searchable) ? nullptr : "it has no values of a type that indexes support";
}

}  // namespace lakedex::search
