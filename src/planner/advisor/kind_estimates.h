#pragma once

#include "planner/advisor/model.h"

namespace lakedex::advisor {

// A kind's side for the advisor.
class KindEstimates {
 public:
  virtual ~KindEstimates() = default;

  // The sample has all the scalar keys, and the scan reads some file.
  virtual Access Through(const std::vector<Term>& keys, const ScanModel& scan, const Sample& sample) const = 0;
  // The sample has rows. It and the schema must outlive the result.
  virtual std::unique_ptr<Sizes> SizesOn(const std::vector<Term>& keys, const Sample& sample,
                                         const Schema& schema) const = 0;
};

// A kind type's side for it.
class KindSuggestions {
 public:
  virtual ~KindSuggestions() = default;

  // Adds the designs that a scan's filters, joins and ends suggest.
  virtual void Suggest(const Model& model, const ScanModel& scan, std::set<Design>& designs) const = 0;
};

}  // namespace lakedex::advisor
