#pragma once

#include "duckdb/compat/api.h"
#include "index/runs/primitive_data.h"

namespace lakedex::duck {

// Appends `count` rows of a flat vector, from `first`, to the primitive columns of `field`, which start at primitive
// columns[0].
void Shred(const Field& field, Vector& vector, idx_t first, idx_t count, const PrimitiveColumn* primitives,
           PrimitiveData* data);

// Makes a vector flat at every level.
void FlattenDeeply(Vector& vector, idx_t count);

}  // namespace lakedex::duck
