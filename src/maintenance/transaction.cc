#include "maintenance/transaction.h"

#include <algorithm>

#include "common/calendar.h"
#include "common/random.h"
#include "storage/recheck.h"

namespace lakedex {

Transaction::Transaction(const Io& io, Index index, IndexState base)
    : io_(io), index_(std::move(index)), state_(std::move(base)), token_(RandomToken()) {}

Transaction::~Transaction() {
  for (const Written& file : uncommitted_) {
    try {
      io_.store.Remove(index_.PathOf(file.name));
    } catch (const std::exception&) {
      return;  // vacuum collects the rest, and a store that is down would take long to refuse each
    }
  }
}

void Transaction::Write(const std::string& name, std::string_view bytes) {
  Adopt(name, bytes.size());
  io_.store.Write(index_.PathOf(name), bytes);
}

void Transaction::Adopt(const std::string& name, uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  uncommitted_.push_back({name, bytes});
}

void Transaction::CatchUp() {
  const Log log = index_.log();
  if (state_.number >= 0 && !io_.store.Stat(log.PathOf(state_.number))) {
    Fail(ErrorKind::kConflict, "The index ", Quote(index_.name()), " was removed or replaced meanwhile.");
  }
  for (const int64_t last = log.Last(io_.store, state_.number); state_.number < last;) {
    state_ = *index_.Entry(io_, state_.number + 1);
    const auto is_revoked = [&](const std::string& token) {
      return token == token_ || token == IndexState::kAllWriters;
    };
    if (std::ranges::any_of(state_.revoked, is_revoked)) {
      Fail(ErrorKind::kConflict, "A ", state_.operation, " of ", Quote(index_.name()),
           " cancelled this operation. Try again",
           state_.operation == "vacuum" ? ", and give vacuum a grace period that is longer than a build." : ".");
    }
  }
}

std::vector<Transaction::Written>::iterator Transaction::SyncFilesOf(const IndexState& next) {
  const auto stems = next.Stems();
  const auto named =
      std::ranges::partition(uncommitted_, [&](const Written& file) { return !stems.contains(StemOf(file.name)); });
  std::vector<std::string> paths;
  for (const Written& file : named) paths.push_back(index_.PathOf(file.name));
  if (!paths.empty()) io_.store.Sync(paths);
  return named.begin();
}

bool Transaction::Commit(const std::string& operation, const std::function<bool(IndexState& next)>& edit) {
  while (true) {
    CatchUp();
    IndexState next = state_;
    ++next.number;
    next.token = token_;
    next.operation = operation;
    next.revoked.clear();
    std::vector<Written>::iterator named;
    try {
      if (!edit(next)) return false;
      named = SyncFilesOf(next);
    } catch (const Error&) {
      CatchUp();  // if the files are gone because the writer was revoked, that is the better message
      throw;
    }
    const auto stems = next.Stems();
    if (!std::ranges::all_of(state_.runs, [&](const RunRef& run) { return stems.contains(run.stem); })) {
      next.last_with_other_runs = state_.number;
    }
    next.time_ms = NowMillis();
    io_.host.CheckInterrupt();
    const Log::Outcome outcome = index_.log().Append(io_.store, next.number, next.ToJson(), next.RequiredFeatures());
    Recheck::MakeDue(io_.cache, index_.folder());
    if (outcome == Log::Outcome::kLost) continue;
    for (const Written& file : std::ranges::subrange(named, uncommitted_.end())) committed_bytes_ += file.bytes;
    uncommitted_.erase(named, uncommitted_.end());
    if (outcome == Log::Outcome::kUnknown) index_.log().FailUnknown(next.number);
    state_ = std::move(next);
    return true;
  }
}

}  // namespace lakedex
