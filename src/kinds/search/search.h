#pragma once

#include "kinds/index_kind.h"
#include "kinds/search/tokens.h"

namespace lakedex::search {

const KindType& Type();

// No copy of any value, but the rows that have each token. Queries fetch those, and the engine tests them.
class Search final : public IndexKind, private ExchangeTasks, public std::enable_shared_from_this<Search> {
 public:
  static constexpr uint64_t kNumber = 4;

  // A set of Uses for each key. Fails with kUsage.
  explicit Search(std::vector<uint8_t> uses);

  std::vector<Tokenizer> TokenizersOf(std::span<const Field> keys) const;

  // In search.cc.
  const KindType& type() const override { return Type(); }
  uint64_t number() const override { return kNumber; }
  void EncodeParameters(std::string& out) const override;
  void AddToJson(JsonObject& definition, std::span<JsonObject> keys) const override;
  void Describe(const Texts& keys, Record& row) const override;
  Record Options(const Texts& keys, const Texts& include) const override;
  const char* Refusal(size_t key, const Field& column) const override;
  size_t SearchableKeys(size_t key_count) const override { return key_count; }
  const EntryOrder* entry_order() const override { return nullptr; }
  bool HasAncient(const Io& /*io*/, const Run& /*run*/, size_t /*leaf*/) const override { return false; }
  bool points_to_rows() const override { return true; }

  // In planning.cc.
  Offer Judge(const Inquiry& inquiry) const override;
  Rejection Unsearched(const Definition& definition, const Schema& schema) const override;
  static Rejection TooShort(std::string index);

  // In estimates.cc.
  static void Suggest(const advisor::ScanModel& scan, std::set<advisor::Design>& designs);
  advisor::Access Through(const std::vector<Term>& keys, const advisor::ScanModel& scan,
                          const advisor::Sample& sample) const override;
  std::unique_ptr<advisor::Sizes> SizesOn(const std::vector<Term>& keys, const advisor::Sample& sample,
                                          const Schema& schema) const override;

  // In upkeep.cc.
  bool Write(const Workspace& work, const EntrySource& source, RunWriter& run) const override;
  std::vector<Digest> Digests(const Workspace& work, const EntrySource& source) const override;
  const ExchangeTasks* exchange_tasks() const override { return this; }
  std::optional<std::vector<Rows>> Suspects(const Io& io, const Run& run, const Condition& condition) const override;

 private:
  std::unique_ptr<ValueSink> Scatter(const Layout& layout, size_t partitions, PieceSink sink) const override;
  void Gather(const Io& io, std::string_view parameters, size_t partition, std::string_view pieces,
              const LeafSink& sink) const override;
  size_t PartitionsFor(const EntrySource& fresh, uint64_t old_bytes) const;
  Texts KeysWith(Use use, const Texts& keys) const;

  std::vector<uint8_t> uses_;
};

}  // namespace lakedex::search
