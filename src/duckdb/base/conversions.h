#pragma once

#include "common/value_set.h"
#include "duckdb/base/terms.h"

namespace lakedex::duck {

// A scalar term under casts that may change its values, as in `id = 7e0`, `id::VARCHAR = '7'` or `ts > now()`.
class Converted {
 public:
  // Nothing unless `expression` is a term, perhaps under casts that can be followed backwards.
  static std::optional<Converted> Read(const TermReader& terms, const Expression& expression);

  Term term() const { return term_; }
  // Holds each value of the term whose cast is among `values`, and perhaps others. Nothing if that may be any.
  std::optional<ValueSet> Preimage(ClientContext& context, ValueSet values) const;

 private:
  Term term_;
  // The term's, then that of each cast. Empty if no cast changes a value.
  std::vector<LogicalType> types_;
};

}  // namespace lakedex::duck
