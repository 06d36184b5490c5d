#pragma once

#include <lakedex.h>

#include <stdexcept>
#include <string>

#include "common/text.h"

namespace lakedex::capi {

class Failure : public std::runtime_error {
 public:
  template <typename... Parts>
  explicit Failure(lakedex_code code, const Parts&... parts) : std::runtime_error(Concat(parts...)), code_(code) {}
  lakedex_code code() const { return code_; }

 private:
  lakedex_code code_;
};

// From the text of one of DuckDB's errors, which is all that its C interface gives for most. It may be null.
Failure FailureOfDuckDB(const char* text);
Failure Cancellation();

template <typename T>
T* Required(T* pointer, const char* argument) {
  if (pointer == nullptr) throw Failure(LAKEDEX_USAGE, "The argument `", argument, "` must not be NULL.");
  return pointer;
}

// Makes the exception that is being handled this thread's last failure.
lakedex_code NoteFailure() noexcept;

// Wraps what C calls.
template <typename Work>
lakedex_code Guarded(const Work& work) noexcept {
  try {
    work();
    return LAKEDEX_OK;
  } catch (...) {
    return NoteFailure();
  }
}

}  // namespace lakedex::capi
