#pragma once

#include "maintenance/operations.h"
#include "table/snapshot.h"

namespace lakedex {

// An index by its name, with its newest entry.
struct NamedIndex {
  Index index;
  IndexState state;
};

// These fail with the cause and the remedy if there is no such index, or a log is damaged.
std::shared_ptr<const HomeState> OpenHome(const Workspace& work);
Index FindIndex(const Workspace& work, const std::string& name);
NamedIndex OpenIndex(const Workspace& work, const std::string& name);
NamedIndex OpenActiveIndex(const Workspace& work, const std::string& name);

// Fail unless an entry, possibly a newer one than the operation began with, has this status.
void RequirePresent(const IndexState& state);
void RequireActive(Host& host, const IndexState& state);

// The newest entry, or if that is damaged the best that is left, under the newest entry's number.
IndexState Salvage(const Io& io, const Index& index);

// The current snapshot of the index's table. Open it after reading the index, so that it is as new as every run.
std::shared_ptr<const Snapshot> OpenTableOf(const Io& io, const Definition& definition);

// Fails with kConflict if another process removed the files that an operation missed, else with the remedy for damage.
[[noreturn]] void FailForDamage(const Workspace& work, const Index& index, const Error& damage);

template <typename Operation>
auto AdvisingRepair(const Workspace& work, const Index& index, const Operation& operation) -> decltype(operation()) {
  try {
    return operation();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kIndexDamaged) throw;
    FailForDamage(work, index, error);
  }
}

}  // namespace lakedex
