#include "storage/backoff.h"

#include "common/error.h"

namespace lakedex {

void Backoff::RequireReady(const std::string& place, Clock::time_point now) const {
  const std::scoped_lock lock(mutex_);
  const auto found = outages_.find(place);
  if (found == outages_.end() || now >= found->second.until) return;
  Fail(ErrorKind::kStorage, found->second.cause, " Queries leave the home alone for ", found->second.pause.count(),
       " s.");
}

void Backoff::NoteFailure(const std::string& place, const std::string& cause, Clock::time_point now) {
  constexpr std::chrono::seconds kShortestPause(5);
  constexpr std::chrono::seconds kLongestPause(80);
  const std::scoped_lock lock(mutex_);
  const auto last = outages_.find(place);
  const bool goes_on = last != outages_.end() && now < last->second.until + kLongestPause;
  if (goes_on && now < last->second.until) return;
  const auto pause = goes_on ? std::min(2 * last->second.pause, kLongestPause) : kShortestPause;
  outages_[place] = {cause, now + pause, pause};
}

}  // namespace lakedex
