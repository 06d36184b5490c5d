#pragma once

#include "table/field.h"

namespace lakedex {

// How far a walk is within a column's type.
class Nesting {
 public:
  // One level deeper, in the column or field `name`, which must outlive the result. Fails past kMaxNesting.
  Nesting Into(std::string_view name) const;

 private:
  std::string_view column_;
  int depth_ = -1;
};

void RequireShallow(const std::vector<Field>& fields, const Nesting& outer = {});

}  // namespace lakedex
