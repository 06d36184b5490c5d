#pragma once

#include <duckdb.h>

#include <memory>
#include <utility>

namespace lakedex::capi {

// One of the handles of DuckDB's C interface, with the function that destroys it.
template <typename Handle, void (*Destroy)(Handle*)>
class Owned {
 public:
  explicit Owned(Handle handle = {}) : handle_(handle) {}
  Owned(Owned&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}
  Owned& operator=(Owned&&) = delete;
  ~Owned() { Destroy(&handle_); }

  Handle get() const { return handle_; }
  Handle* address() { return &handle_; }

 private:
  Handle handle_;
};

using OwnedType = Owned<duckdb_logical_type, duckdb_destroy_logical_type>;
using OwnedResult = Owned<duckdb_result, duckdb_destroy_result>;

struct FreeText {
  void operator()(char* text) const { duckdb_free(text); }
};
using OwnedText = std::unique_ptr<char, FreeText>;

}  // namespace lakedex::capi
