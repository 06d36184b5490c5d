#pragma once

#include <optional>

#include "duckdb/compat/headers.h"

namespace lakedex::duck {

// DuckDB 2 compares VARIANTs by the keys that this function makes, and makes that of a constant while it optimizes.
constexpr std::string_view kVariantComparator = "variant_comparator";

// The string or the number that a constant stands for, as text. It is a VARIANT or such a key, and not NULL.
std::optional<std::string> TextOfVariant(const Value& constant);

}  // namespace lakedex::duck
