#pragma once

#include "index/runs/primitive_data.h"
#include "planner/advisor/design.h"
#include "planner/advisor/sample.h"

namespace lakedex::advisor {

// The size of an index, from the sample put in its order and encoded as its leaves would be.
class Sizes {
 public:
  // Both must outlive it.
  Sizes(const Sample& sample, const Schema& schema, Design design);

  // With no included column.
  double OfKeys();
  double OfColumn(const Term& term);

 private:
  using Fill = std::function<void(uint32_t row, PrimitiveData& data)>;

  // Picks the sample, and fills `all_` and `quarter_`, unless that is done.
  void Arrange();
  void Sort();
  double OfPrimitive(const PrimitiveColumn& primitive, const Fill& fill);
  double OfRows(const PrimitiveColumn& primitive, const Fill& fill, const std::vector<uint32_t>& order) const;
  std::vector<uint32_t> RowsIfDependent(const Sample::Column& column) const;
  double OfUnseenValues(const Sample::Column& column) const;
  double OfSketches() const;

  const Sample& spread_;
  // That one, or the one with long stretches.
  const Sample* sample_;
  const Schema& schema_;
  Design design_;
  // The sample's rows in the index's order: all, and those of every fourth stretch.
  std::vector<uint32_t> all_;
  std::vector<uint32_t> quarter_;
  std::optional<double> of_keys_;
  std::map<Term, double> of_columns_;
};

}  // namespace lakedex::advisor
