#pragma once

#include <chrono>
#include <exception>

#include "common/cache.h"
#include "storage/path.h"

namespace lakedex {

// Lets a process ask about a path at most once a second, where an older answer is good enough.
class Recheck {
 public:
  // Spans one question. If that fails, as when credentials are revoked, the older answer no longer counts.
  Recheck(Cache& cache, const std::string& path) : cache_(cache), path_(path), is_due_(IsDue(cache, path)) {}
  Recheck(const Recheck&) = delete;
  Recheck& operator=(const Recheck&) = delete;
  ~Recheck() {
    if (std::uncaught_exceptions() > exceptions_) MakeDue(cache_, path_);
  }

  bool is_due() const { return is_due_; }

  // True makes it false for the next second, so that of many threads only one asks.
  static bool IsDue(Cache& cache, const std::string& path) { return !IsRemote(path) || IsDueAnywhere(cache, path); }

  // For a question that is slow on a local store too.
  static bool IsDueAnywhere(Cache& cache, const std::string& path) {
    const auto now = std::chrono::steady_clock::now();
    const auto last = cache.Find<Check>(path);
    if (last && now - last->time < std::chrono::seconds(1)) return false;
    cache.Put<Check>(path, std::make_shared<Check>(Check{now}));
    return true;
  }

  static void MakeDue(Cache& cache, const std::string& path) { cache.Erase<Check>(path); }

 private:
  struct Check {
    std::chrono::steady_clock::time_point time;

    static size_t MemoryBytes() { return sizeof(Check); }
  };

  Cache& cache_;
  const std::string& path_;
  bool is_due_;
  int exceptions_ = std::uncaught_exceptions();
};

}  // namespace lakedex
