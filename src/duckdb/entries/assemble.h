#pragma once

#include <span>

#include "duckdb/compat/api.h"
#include "index/runs/block.h"

namespace lakedex::duck {

// Writes some rows of a block's `column`, in order, to a flat vector from `offset`. The vector's type may be wider or
// narrower than the stored one.
void Assemble(BlockDecoder& block, size_t column, std::span<const uint32_t> rows, Vector& result, idx_t offset);

}  // namespace lakedex::duck
