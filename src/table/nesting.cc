#include "table/nesting.h"

namespace lakedex {

Nesting Nesting::Into(std::string_view name) const {
  Nesting inner = *this;
  if (++inner.depth_ == 0) inner.column_ = name;
  if (inner.depth_ <= kMaxNesting) return inner;
  throw PastLimit(Concat("the column ", Quote(column_), " is nested deeper than the limit of ", kMaxNesting,
                         " levels. Flatten it, or store it as text."));
}

void RequireShallow(const std::vector<Field>& fields, const Nesting& outer) {
  for (const Field& field : fields) RequireShallow(field.children, outer.Into(field.name));
}

}  // namespace lakedex
