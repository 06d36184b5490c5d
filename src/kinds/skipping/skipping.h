#pragma once

#include "kinds/index_kind.h"
#include "kinds/skipping/sketch.h"

namespace lakedex::skipping {

const KindType& Type();

// No entries, but a sketch of each key in each data file, by which queries skip files.
class Skipping final : public IndexKind, public std::enable_shared_from_this<Skipping> {
 public:
  static constexpr uint64_t kNumber = 3;
  static constexpr double kDefaultRate = 0.001;

  // A set of SketchKinds for each key. Fails with kUsage.
  explicit Skipping(std::vector<uint8_t> sketches, double false_positive_rate = kDefaultRate);

  const std::vector<uint8_t>& sketches() const { return sketches_; }
  double false_positive_rate() const { return rate_; }
  // For so many ranges of a key, which may all be points.
  bool FitsBloom(size_t key, double ranges, bool has_only_points) const;
  bool CanJudge(size_t key, double ranges, bool has_only_points) const;

  // In skipping.cc.
  const KindType& type() const override { return Type(); }
  uint64_t number() const override { return kNumber; }
  void EncodeParameters(std::string& out) const override;
  void AddToJson(JsonObject& definition, std::span<JsonObject> keys) const override;
  void Describe(const Texts& keys, Record& row) const override;
  Record Options(const Texts& keys, const Texts& include) const override;
  size_t SearchableKeys(size_t key_count) const override { return key_count; }
  const EntryOrder* entry_order() const override { return nullptr; }
  void Check(const RunHeader& header) const override;

  // In planning.cc.
  Offer Judge(const Inquiry& inquiry) const override;
  Rejection Unsearched(const Definition& definition, const Schema& schema) const override;

  // In estimates.cc.
  advisor::Access Through(const std::vector<Term>& keys, const advisor::ScanModel& scan,
                          const advisor::Sample& sample) const override;
  std::unique_ptr<advisor::Sizes> SizesOn(const std::vector<Term>& keys, const advisor::Sample& sample,
                                          const Schema& schema) const override;

  // In upkeep.cc.
  bool HasAncient(const Io& io, const Run& run, size_t leaf) const override;
  bool Write(const Workspace& work, const EntrySource& source, RunWriter& run) const override;
  std::vector<Digest> Digests(const Workspace& work, const EntrySource& source) const override;
  void VisitItems(const Io& io, const Run& run, size_t leaf, const std::vector<size_t>& columns,
                  const ItemVisitor& visit) const override;

 private:
  std::vector<uint8_t> sketches_;
  double rate_;
};

}  // namespace lakedex::skipping
