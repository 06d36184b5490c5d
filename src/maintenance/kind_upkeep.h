#pragma once

#include "maintenance/operations.h"
#include "planner/pruning.h"

namespace lakedex {

// A kind's side for maintenance.
class KindUpkeep {
 public:
  // Whether the item may have one of the values, in a column of the run's layout.
  using ValueTest = std::function<bool(size_t column, const ValueSet& values)>;
  // An item stands for one row of a data file or, without a position, for all of them.
  using ItemVisitor = std::function<void(uint32_t file, std::optional<uint64_t> position, const ValueTest& may_hold)>;

  virtual ~KindUpkeep() = default;

  // Writes a run's leaves: builds them from data files, or merges those of older runs. Returns whether some data file
  // may have been read through the name mapping.
  virtual bool Write(const Workspace& work, const EntrySource& source, RunWriter& run) const = 0;
  // One for each of `source.files`. Verify compares those from a run with those from the data files.
  virtual std::vector<Digest> Digests(const Workspace& work, const EntrySource& source) const = 0;
  // Null unless it builds through an Exchange.
  virtual const ExchangeTasks* exchange_tasks() const { return nullptr; }

  // A kind has one of these two for an audit. The first visits all that a leaf stores, and only `columns` are tested.
  virtual void VisitItems(const Io& /*io*/, const Run& /*run*/, size_t /*leaf*/, const std::vector<size_t>& /*columns*/,
                          const ItemVisitor& /*visit*/) const {}
  // For each file, the rows that may match a condition in the run's own terms.
  virtual std::optional<std::vector<Rows>> Suspects(const Io& /*io*/, const Run& /*run*/,
                                                    const Condition& /*condition*/) const {
    return std::nullopt;
  }
};

}  // namespace lakedex
