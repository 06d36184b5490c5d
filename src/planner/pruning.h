#pragma once

#include <functional>

#include "planner/candidate.h"
#include "planner/reasons.h"
#include "planner/versions.h"

namespace lakedex {

// What a plan read of an index that rules out data files.
struct PrunerUse {
  std::string index;
  std::vector<std::string> files;
  uint64_t bytes = 0;
};

// An index that tells which data files cannot have a value.
class Pruner {
 public:
  struct Test {
    size_t key;
    const ValueSet* values;
    // By file. It starts as true.
    std::vector<bool>* may_hold;
  };

  Pruner(Index index, IndexVersion version) : index_(std::move(index)), version_(std::move(version)) {}
  virtual ~Pruner() = default;

  const Index& index() const { return index_; }
  const IndexVersion& version() const { return version_; }

  virtual bool CanJudge(size_t key, const ValueSet& values) const = 0;
  // Answers the tests for the files that it covers. It may say "no" only of a file that has none of the values.
  virtual PrunerUse Judge(const Io& io, std::span<const Test> tests, const std::vector<FileScan>& files) const = 0;
  // For a query that compares its keys only in an OR with something that no index can judge.
  virtual Rejection InUnjudgedOr() const = 0;

 private:
  Index index_;
  IndexVersion version_;
};

// Drops data files by any number of pruners, combined as the request's ANDs and ORs say.
class Pruning {
 public:
  // Runs a step that reads an index, and deals with its damage.
  using Guard = std::function<void(const Index&, const std::function<void()>& step)>;
  using KeyTest = std::function<bool(size_t key, const ValueSet& values)>;

  Pruning() = default;
  // `request` must outlive it.
  Pruning(const ScanRequest& request, std::vector<std::unique_ptr<Pruner>> pruners);

  // Whether the request, anywhere, compares a key in a way that `can_judge` accepts.
  static bool Concerns(const Definition& definition, const ScanRequest& request, const KeyTest& can_judge);

  const std::vector<std::unique_ptr<Pruner>>& pruners() const { return pruners_; }
  bool Uses(const Pruner& pruner) const;
  std::vector<PrunerUse> Prune(const Io& io, const Guard& guard, std::vector<FileScan>& files) const;

 private:
  struct Test {
    const Pruner* pruner;
    size_t key;
    const ValueSet* values;
  };

  // A Condition, with places in `tests_`.
  struct Node {
    std::vector<size_t> all;
    std::vector<std::vector<Node>> any;
  };

  // By test, then by file.
  using Verdicts = std::vector<std::vector<bool>>;

  Node Compile(const Predicate& all, const std::vector<std::vector<Condition>>& any);
  static bool Admits(const Node& node, const Verdicts& verdicts, size_t file);

  std::vector<std::unique_ptr<Pruner>> pruners_;
  std::vector<Test> tests_;
  Node root_;
};

}  // namespace lakedex
