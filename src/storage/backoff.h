#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <string>

namespace lakedex {

// Leaves a place alone after it has failed, and for longer each time that it fails again. Thread-safe.
class Backoff {
 public:
  using Clock = std::chrono::steady_clock;

  // Fails with kStorage, and the last cause, during a pause.
  void RequireReady(const std::string& place, Clock::time_point now = Clock::now()) const;
  void NoteFailure(const std::string& place, const std::string& cause, Clock::time_point now = Clock::now());

 private:
  struct Outage {
    std::string cause;
    Clock::time_point until;
    std::chrono::seconds pause;
  };

  mutable std::mutex mutex_;
  std::map<std::string, Outage> outages_;
};

}  // namespace lakedex
