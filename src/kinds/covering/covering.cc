#include "kinds/covering/covering.h"

#include <algorithm>
#include <array>

#include "index/features.h"

namespace lakedex::covering {
namespace {

// The first is the default.
constexpr std::array kLayouts = {&kSortedLayout, &kHashLayout, &kZOrderLayout};

const LayoutType* FindLayout(std::string_view name) {
  const auto* found = std::ranges::find(kLayouts, name, &LayoutType::name);
  return found == kLayouts.end() ? nullptr : *found;
}

class CoveringType final : public IndexKindType {
 public:
  std::string_view name() const override { return "covering"; }
  Attributes options() const override { return {{"layout"}, {"buckets", DataType::kInteger}}; }
  std::string_view leaf_extension() const override { return ".parquet"; }

  KindPtr Define(const KindRequest& request, const KeyAdder& /*add_key*/) const override {
    Texts names;
    for (const LayoutType* layout : kLayouts) names.emplace_back(layout->name);
    const LayoutType& layout = *kLayouts.at(Choice("layout", request.options.Text("layout"), names));
    if (request.keys.empty()) {
      Fail(ErrorKind::kUsage, "An index needs at least one key. Name the column that your queries filter.");
    }
    const std::optional<int64_t> buckets = request.options.Integer("buckets");
    if (buckets && layout.default_buckets == 0) {
      Fail(ErrorKind::kUsage, "The ", layout.name, " layout has no buckets. Leave them out, or use the hash layout.");
    }
    return layout.make(buckets.value_or(layout.default_buckets), request.keys.size());
  }

  KindPtr FromJson(const Json& definition) const override {
    const LayoutType* layout = FindLayout(definition["layout"].Text());
    if (layout == nullptr) FailUnknownToRelease(definition["layout"].Text());
    return layout->make(definition["buckets"].IntegerOr(0), definition["keys"].Items().size());
  }

  KindPtr Decode(uint64_t number, size_t key_count, ByteReader& parameters) const override {
    const auto* layout = std::ranges::find(kLayouts, number, &LayoutType::number);
    if (layout == kLayouts.end()) return nullptr;
    return (*layout)->make((*layout)->default_buckets > 0 ? static_cast<int64_t>(parameters.Varint()) : 0, key_count);
  }

  void Suggest(const advisor::Model& model, const advisor::ScanModel& scan,
               std::set<advisor::Design>& designs) const override {
    for (const LayoutType* layout : kLayouts) layout->suggest(model, scan, designs);
  }
};

}  // namespace

const KindType& Type() {
  static const CoveringType kType;
  return kType;
}

void Covering::EncodeParameters(std::string& out) const {
  if (buckets() > 0) PutVarint(out, buckets());
}

void Covering::AddToJson(JsonObject& definition, std::span<JsonObject> /*keys*/) const {
  definition.Add("layout", layout());
  if (buckets() > 0) definition.Add("buckets", buckets());
}

void Covering::Describe(const Texts& /*keys*/, Record& row) const {
  row.Set("layout", std::string(layout()));
  if (buckets() > 0) row.Set("buckets", int64_t{buckets()});
}

Record Covering::Options(const Texts& keys, const Texts& include) const {
  Record options;
  options.Set("keys", keys);
  if (!include.empty()) options.Set("include", include);
  if (layout() != kLayouts.front()->name) options.Set("layout", std::string(layout()));
  if (buckets() != FindLayout(layout())->default_buckets) options.Set("buckets", int64_t{buckets()});
  return options;
}

}  // namespace lakedex::covering
