#pragma once

#include <variant>

#include "planner/candidate.h"
#include "planner/pruning.h"
#include "planner/reasons.h"

namespace lakedex {

// A scan, put to an active index whose keys the snapshot has.
struct Inquiry {
  const Io& io;
  const Index& index;
  const std::shared_ptr<const IndexState>& head;
  const std::shared_ptr<const Snapshot>& snapshot;
  const std::shared_ptr<const ScanRequest>& request;
  const PlanOptions& options;

  const Definition& definition() const { return head->definition; }
  // The version that covers most of the snapshot. It reads the index, so ask only if the index could help.
  IndexVersion Version() const;
  // Nothing if that version covers some of the table.
  std::optional<Rejection> IfNothingCovered(const IndexVersion& version) const;
  // Nothing if the query can do with single rows, in any order.
  std::optional<Rejection> IfWholeFilesAreNeeded() const;
};

// What an index can do for a scan: nothing; give its entries in place of the files that it covers, as at most one index
// does; or rule out data files or rows, together with any others.
using Offer = std::variant<Rejection, Candidate, std::unique_ptr<Pruner>>;

// A kind's side for the planner.
class KindPlanning {
 public:
  virtual ~KindPlanning() = default;

  // Fails with kIndexDamaged.
  virtual Offer Judge(const Inquiry& inquiry) const = 0;
  // What an index that offers entries can do besides: find its part of the rows of an OR. Null if nothing.
  virtual std::unique_ptr<Pruner> JudgeInOr(const Inquiry& /*inquiry*/) const { return nullptr; }
  // For a query with no condition that the index can search.
  virtual Rejection Unsearched(const Definition& definition, const Schema& schema) const = 0;
};

}  // namespace lakedex
