#pragma once

#include "duckdb/compat/api.h"
#include "table/schema.h"

namespace lakedex::duck {

// Makes `result` the values of `term`, given those of `outer`, which is the term's column or lies on the way to it.
void Derive(const Term& term, const Field& outer, Vector& input, idx_t count, Vector& result);

// As the extractor `lower` makes it.
std::string Lowered(std::string_view text);

}  // namespace lakedex::duck
