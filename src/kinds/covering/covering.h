#pragma once

#include "kinds/index_kind.h"

namespace lakedex::covering {

const KindType& Type();

// An entry for each row: its keys, where it is, and any included columns. A layout derives from it, to order them.
class Covering : public IndexKind, public EntryOrder, public std::enable_shared_from_this<Covering> {
 public:
  // The shares of an index that a scan reads, and that it wants.
  struct Reach {
    double read = 1;
    double wanted = 1;
    bool is_filtered = false;
    // What the planner will take for `wanted`, since it guesses at the blocks that are not wanted whole.
    double guessed = 1;
  };

  virtual std::string_view layout() const = 0;
  virtual Reach ReachOf(const std::vector<Term>& keys, const advisor::ScanModel& scan, double blocks) const;
  // For each row of a sample, a stand-in for the number that goes before the keys. Empty if there is none.
  virtual std::vector<uint64_t> PlacesOf(const std::vector<const advisor::Sample::Column*>& /*keys*/) const {
    return {};
  }

  // In covering.cc.
  const KindType& type() const override { return Type(); }
  void EncodeParameters(std::string& out) const override;
  void AddToJson(JsonObject& definition, std::span<JsonObject> keys) const override;
  void Describe(const Texts& keys, Record& row) const override;
  Record Options(const Texts& keys, const Texts& include) const override;
  size_t SearchableKeys(size_t key_count) const override { return is_spatial() ? key_count : 1; }
  const EntryOrder* entry_order() const override { return this; }

  // In planning.cc.
  Offer Judge(const Inquiry& inquiry) const override;
  std::unique_ptr<Pruner> JudgeInOr(const Inquiry& inquiry) const override;
  Rejection Unsearched(const Definition& definition, const Schema& schema) const override;

  // In estimates.cc and sizes.cc.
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
};

// Each layout is a file of this folder, and a line in covering.cc.
struct LayoutType {
  std::string_view name;
  // As Kind::number.
  uint64_t number;
  // 0 if it has none.
  int default_buckets;
  // Fails with kUsage.
  KindPtr (*make)(int64_t buckets, size_t key_count);
  void (*suggest)(const advisor::Model& model, const advisor::ScanModel& scan, std::set<advisor::Design>& designs);
};

extern const LayoutType kSortedLayout;
extern const LayoutType kHashLayout;
extern const LayoutType kZOrderLayout;

}  // namespace lakedex::covering
