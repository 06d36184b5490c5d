#include "kinds/skipping/skipping.h"

#include <cmath>

#include "index/features.h"

namespace lakedex::skipping {
namespace {

// In the order of their bits.
Texts AllSketchNames() {
  return {"minmax", "bloom", "values"};
}

Texts NamesOfSet(uint8_t set) {
  Texts names;
  for (const std::string& name : AllSketchNames()) {
    if (set % 2 != 0) names.push_back(name);
    set /= 2;
  }
  return names;
}

class SkippingType final : public IndexKindType {
 public:
  std::string_view name() const override { return "skipping"; }
  Attributes options() const override {
    return {
        {"sketches", DataType::kTextsByColumn, "Give each column its sketch, as in sketches := {'email': 'bloom'}."},
        {"false_positive_rate", DataType::kReal}};
  }
  Attributes listed_columns() const override { return {{"sketches", DataType::kTextsByColumn}}; }
  Attributes advised_columns() const override { return {{"sketch"}}; }
  std::string_view leaf_extension() const override { return ".sketch"; }
  bool IsImpliedBy(const Record& options) const override { return options.Has("sketches"); }

  KindPtr Define(const KindRequest& request, const KeyAdder& add_key) const override {
    if (!request.options.Has("sketches") || !request.keys.empty() || !request.include.empty()) {
      Fail(ErrorKind::kUsage,
           "A skipping index has sketches, and no keys or included columns. Give each column one of minmax, bloom and "
           "values, as in sketches={'email': 'bloom'} or --sketch email=bloom.");
    }
    std::vector<uint8_t> sets;
    for (const auto& [column, sketch] : request.options.Pairs("sketches")) {
      if (sketch.empty())
        Fail(ErrorKind::kUsage, "The column ", Quote(column), " has no sketch. Name one, or leave it out.");
      const size_t key = add_key(column);
      sets.resize(std::max(sets.size(), key + 1));
      sets[key] |= 1U << Choice("sketch", sketch, AllSketchNames());
    }
    return std::make_shared<Skipping>(std::move(sets),
                                      request.options.Real("false_positive_rate").value_or(Skipping::kDefaultRate));
  }

  KindPtr FromJson(const Json& definition) const override {
    const Texts known = AllSketchNames();
    std::vector<uint8_t> sets;
    for (const Json& key : definition["keys"].Items()) {
      uint8_t& set = sets.emplace_back();
      for (const std::string& sketch : key["sketches"].Strings()) {
        const auto found = std::ranges::find(known, sketch);
        if (found == known.end()) FailUnknownToRelease(sketch);
        set |= 1U << (found - known.begin());
      }
    }
    return std::make_shared<Skipping>(std::move(sets), definition["false_positive_rate"].Real());
  }

  KindPtr Decode(uint64_t number, size_t key_count, ByteReader& parameters) const override {
    if (number != Skipping::kNumber) return nullptr;
    const std::string_view sets = parameters.Take(key_count);
    return std::make_shared<Skipping>(std::vector<uint8_t>(sets.begin(), sets.end()), parameters.Fixed<double>());
  }

  void Suggest(const advisor::Model& /*model*/, const advisor::ScanModel& scan,
               std::set<advisor::Design>& designs) const override {
    for (const auto& [term, lookup] : scan.SelectiveLookups()) {
      designs.insert(
          {std::make_shared<Skipping>(std::vector<uint8_t>{lookup.has_only_points ? kBloom : kMinMax}), {term}});
    }
  }
};

}  // namespace

const KindType& Type() {
  static const SkippingType kType;
  return kType;
}

Skipping::Skipping(std::vector<uint8_t> sketches, double false_positive_rate)
    : sketches_(std::move(sketches)), rate_(false_positive_rate) {
  constexpr double kLowestRate = 1e-6;
  constexpr double kHighestRate = 0.5;
  if (std::isnan(rate_) || rate_ < kLowestRate || rate_ > kHighestRate) {
    Fail(ErrorKind::kUsage, "The false-positive rate must be from 0.000001 to 0.5. For 1%, give 0.01.");
  }
}

// With more values than this, most files would pass by chance.
bool Skipping::FitsBloom(size_t key, double ranges, bool has_only_points) const {
  return (sketches_[key] & kBloom) != 0 && has_only_points && ranges * rate_ <= 2;
}

bool Skipping::CanJudge(size_t key, double ranges, bool has_only_points) const {
  return sketches_[key] != kBloom || FitsBloom(key, ranges, has_only_points);
}

void Skipping::EncodeParameters(std::string& out) const {
  for (const uint8_t set : sketches_) PutFixed(out, set);
  PutFixed(out, rate_);
}

void Skipping::AddToJson(JsonObject& definition, std::span<JsonObject> keys) const {
  for (size_t key = 0; key < keys.size(); ++key) keys[key].Add("sketches", NamesOfSet(sketches_[key]));
  definition.AddReal("false_positive_rate", rate_);
}

void Skipping::Describe(const Texts& keys, Record& row) const {
  TextPairs sketches;
  for (size_t key = 0; key < keys.size(); ++key)
    sketches.emplace_back(keys[key], Join(NamesOfSet(sketches_[key]), "+"));
  // An advised index has only one.
  if (!sketches.empty()) row.Set("sketch", sketches.front().second);
  row.Set("sketches", sketches);
}

Record Skipping::Options(const Texts& keys, const Texts& /*include*/) const {
  TextPairs sketches;
  for (size_t key = 0; key < keys.size(); ++key) {
    for (const std::string& name : NamesOfSet(sketches_[key])) sketches.emplace_back(keys[key], name);
  }
  Record options;
  options.Set("sketches", sketches);
  if (rate_ != kDefaultRate) options.Set("false_positive_rate", rate_);
  return options;
}

// A leaf counts each data file as a block.
void Skipping::Check(const RunHeader& header) const {
  Int128 files = 0;
  for (const LeafInfo& leaf : header.leaves) files += leaf.blocks;
  if (files != header.file_count) Fail(ErrorKind::kCorrupt, "its sketches are not of its files");
}

}  // namespace lakedex::skipping
