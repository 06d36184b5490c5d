#include "planner/rejections.h"

#include "planner/indexes.h"
#include "storage/recheck.h"

namespace lakedex {

void Rejections::Add(const Index& index, std::string code, std::string message) {
  if (std::ranges::find(rejections_, index.name(), &Rejection::index) != rejections_.end()) return;
  rejections_.push_back({index.name(), std::move(code), std::move(message)});
}

void Rejections::Guard(const Index& index, const std::function<void()>& step) {
  try {
    step();
  } catch (const Error& error) {
    if (!IsIndexTrouble(error)) throw;
    if (error.kind() == ErrorKind::kHomeUnreachable) {
      WarnOfHome(io_, home_, error);
      return Add(index, "UNREACHABLE", error.what());
    }
    if (!is_last_attempt_) {
      needs_another_attempt_ = true;
      Recheck::MakeDue(io_.cache, home_.path());
      Recheck::MakeDue(io_.cache, index.folder());
      return;
    }
    const std::string message = Concat(error.what(), " ", index.RepairAdvice(io_.host));
    io_.host.Warn(error.what(), Concat("Queries do not use the index ", Quote(index.name()), ". ", message));
    Add(index, "DAMAGED", message);
  }
}

}  // namespace lakedex
