#pragma once

#include "common/error.h"
#include "duckdb/compat/api.h"

namespace lakedex::duck {

[[noreturn]] void ThrowForDuckDB(const Error& error);

// Wraps what DuckDB calls, so that the core's errors reach the user as DuckDB's own kinds.
template <typename Work>
auto Translating(const Work& work) -> decltype(work()) {
  try {
    return work();
  } catch (const Error& error) {
    ThrowForDuckDB(error);
  }
}

}  // namespace lakedex::duck
