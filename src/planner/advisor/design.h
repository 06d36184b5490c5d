#pragma once

#include <compare>

#include "common/term.h"
#include "index/kind.h"

namespace lakedex::advisor {

// An index, but for its included columns.
struct Design {
  KindPtr kind;
  std::vector<Term> keys;

  std::weak_ordering operator<=>(const Design& other) const {
    if (const auto order = kind->number() <=> other.kind->number(); std::is_neq(order)) return order;
    if (const auto order = keys <=> other.keys; std::is_neq(order)) return order;
    return Parameters() <=> other.Parameters();
  }

 private:
  std::string Parameters() const {
    std::string bytes;
    kind->EncodeParameters(bytes);
    return bytes;
  }
};

// The size of such an index.
class Sizes {
 public:
  virtual ~Sizes() = default;

  // With no included column.
  virtual double OfKeys() = 0;
  // What including a column adds.
  virtual double OfColumn(const Term& term) = 0;
};

// Of an index that includes no columns.
class FixedSize final : public Sizes {
 public:
  explicit FixedSize(double bytes) : bytes_(bytes) {}

  double OfKeys() override { return bytes_; }
  double OfColumn(const Term& /*term*/) override { return 0; }

 private:
  double bytes_;
};

}  // namespace lakedex::advisor
