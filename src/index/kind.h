#pragma once

#include <functional>
#include <memory>
#include <span>

#include "common/bytes.h"
#include "common/json.h"
#include "common/record.h"

namespace lakedex {

class EntryOrder;
class KindPlanning;
class KindUpkeep;
class Run;
struct Field;
struct Io;
struct RunHeader;

namespace advisor {
class KindEstimates;
class KindSuggestions;
}  // namespace advisor

class Kind;
using KindPtr = std::shared_ptr<const Kind>;

// What a user asked of a new index. Columns are written as in SQL.
struct KindRequest {
  // Empty for the default.
  std::string name;
  Texts keys;
  Texts include;
  // Those of KindType::options.
  Record options;
};

// A kind of index. Each has a folder in src/kinds, and a line in its registry.
class KindType {
 public:
  // For a kind that chooses the keys itself: makes a column a key, unless it is one. Returns its place among the keys.
  using KeyAdder = std::function<size_t(const std::string& column)>;

  virtual ~KindType() = default;

  virtual std::string_view name() const = 0;
  // What it adds to the options of create_index, to the columns of a listing, and to those of the advice.
  virtual Attributes options() const = 0;
  virtual Attributes listed_columns() const { return {}; }
  virtual Attributes advised_columns() const { return {}; }
  virtual std::string_view leaf_extension() const = 0;

  // Whether a request that names no kind means this one.
  virtual bool IsImpliedBy(const Record& /*options*/) const { return false; }
  // These three fail with kUsage if a parameter is not valid.
  virtual KindPtr Define(const KindRequest& request, const KeyAdder& add_key) const = 0;
  virtual KindPtr FromJson(const Json& definition) const = 0;
  // Null unless `number` is one of this type's.
  virtual KindPtr Decode(uint64_t number, size_t key_count, ByteReader& parameters) const = 0;

  virtual const advisor::KindSuggestions& suggestions() const = 0;
};

// A kind with the parameters of one index. Immutable. This is its stored side. The planner, the advisor and maintenance
// each declare the side that they need, and kinds/index_kind.h joins them.
class Kind {
 public:
  virtual ~Kind() = default;

  virtual const KindType& type() const = 0;
  // For a run's header. No two kinds, or layouts of one, share a number.
  virtual uint64_t number() const = 0;
  virtual void EncodeParameters(std::string& out) const = 0;
  // `keys` are those of the definition, which get added to it afterwards.
  virtual void AddToJson(JsonObject& definition, std::span<JsonObject> keys) const = 0;
  // Sets its columns in a row of a listing, or of the advice.
  virtual void Describe(const Texts& keys, Record& row) const = 0;
  // The options of create_index that make such an index, without those that have their defaults.
  virtual Record Options(const Texts& keys, const Texts& include) const = 0;

  // Null if `column` can be that key. Else the rule that it breaks, as a clause.
  virtual const char* Refusal(size_t key, const Field& column) const;
  // How many of the keys, from the first on, can each be searched alone.
  virtual size_t SearchableKeys(size_t key_count) const = 0;
  // Null unless it stores an entry for each row, in the leaves of index/runs. Engines read those in place of the table.
  virtual const EntryOrder* entry_order() const = 0;
  // Fails with kCorrupt if a run's header does not fit the kind.
  virtual void Check(const RunHeader& /*header*/) const {}
  // Whether it can tell that a leaf has a date or a timestamp below PrimitiveColumn::modern_from.
  virtual bool HasAncient(const Io& io, const Run& run, size_t leaf) const = 0;

  virtual const KindPlanning& planning() const = 0;
  virtual const advisor::KindEstimates& estimates() const = 0;
  virtual const KindUpkeep& upkeep() const = 0;

  // Whether queries may fetch rows that it points to, so that its runs get page maps.
  virtual bool points_to_rows() const { return stores_entries(); }

  bool stores_entries() const { return entry_order() != nullptr; }
};

// The registry. The first is the default.
std::span<const KindType* const> KindTypes();
// One of KindType's lists, of all kinds.
Attributes OfAllKinds(Attributes (KindType::*list)() const);

KindPtr DefineKind(const KindRequest& request, const KindType::KeyAdder& add_key);
// These two fail with kCorrupt. A kind of a later release is kUnsupported in a definition, which is read first.
KindPtr KindFromJson(const Json& definition);
KindPtr DecodeKind(uint64_t number, size_t key_count, ByteReader& parameters);

}  // namespace lakedex
