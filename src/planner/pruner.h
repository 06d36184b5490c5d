#pragma once

#include <functional>

#include "planner/candidate.h"
#include "planner/reasons.h"
#include "planner/versions.h"

namespace lakedex {

class RowFinder;

// Some rows of a data file, by position. Null stands for all.
using Rows = std::shared_ptr<const Bitmap>;
const Rows& NoRows();
Rows Both(const Rows& left, const Rows& right);
Rows EitherOf(const Rows& left, const Rows& right);

// What a plan read of an index that rules out data files or rows.
struct PrunerUse {
  // Empty if it was not asked.
  std::string index;
  std::vector<std::string> files;
  uint64_t bytes = 0;
  // Whether it counts as used only if it has spared the plan some rows.
  bool must_gain = false;
};

// One of a condition's parts, which is about the column of an index's key. It has either values or a clue.
struct KeyTest {
  size_t key;
  const Term* term;
  const ValueSet* values;
  const Clue* clue;
};

// Those among the parts that a condition joins with AND.
std::vector<KeyTest> KeyTestsOf(const std::vector<Term>& keys, const Predicate& all, const std::vector<Clue>& clues);
std::vector<Term> TermsOf(const std::vector<ColumnRef>& columns);

// An index that tells which rows of data files cannot pass a test. It serves one plan.
class Pruner {
 public:
  // By test, then by file: the rows that may pass.
  using Verdicts = std::vector<std::vector<Rows>>;

  Pruner(Index index, IndexVersion version) : index_(std::move(index)), version_(std::move(version)) {}
  virtual ~Pruner() = default;

  const Index& index() const { return index_; }
  const IndexVersion& version() const { return version_; }
  virtual RowFinder* finder() { return nullptr; }

  virtual bool CanJudge(const KeyTest& test) const = 0;
  // Narrows the verdicts of the files that it covers, which start as all rows, and gives those files its page maps. The
  // tests are the same in each call.
  virtual PrunerUse Judge(const Io& io, std::span<const KeyTest> tests, std::span<FileScan> files,
                          Verdicts& verdicts) = 0;
  // For a query that compares its keys only in an OR with something that no index can judge.
  virtual Rejection InUnjudgedOr() const = 0;

 private:
  Index index_;
  IndexVersion version_;
};

}  // namespace lakedex
