#pragma once

#include <functional>

#include "planner/pruner.h"

namespace lakedex {

// Makes the scan of a file fetch only some rows, where that costs less than reading it.
struct Narrowing {
  const Snapshot& snapshot;
  size_t wanted_columns = 0;
  double width = 0;
  bool is_forced = false;

  // Returns false if the file need not be read.
  bool Apply(const Io& io, Rows rows, FileScan& scan) const;
};

// Drops data files and rows by any number of pruners, combined as the request's ANDs and ORs say.
class Pruning {
 public:
  // Runs a step that reads an index, and deals with its damage.
  using Guard = std::function<void(const Index&, const std::function<void()>& step)>;
  using Accept = std::function<bool(const KeyTest& test)>;

  Pruning() = default;
  // `snapshot` and `request` must outlive it.
  Pruning(const Snapshot& snapshot, const ScanRequest& request, bool is_forced,
          std::vector<std::unique_ptr<Pruner>> pruners);

  // Whether the request has such a test anywhere; and whether it has one within an OR.
  static bool Concerns(const Definition& definition, const ScanRequest& request, const Accept& accept);
  static bool ConcernsInOr(const Definition& definition, const ScanRequest& request, const Accept& accept);

  const std::vector<std::unique_ptr<Pruner>>& pruners() const { return pruners_; }
  bool Uses(const Pruner& pruner) const;
  // The table's files that the predicate may admit; or fewer of them, if an index can name those.
  std::vector<FileScan> FilesToPrune(const Io& io, const Guard& guard) const;
  // With `finders_only`, the files are those that another index has picked rows of.
  std::vector<PrunerUse> Prune(const Io& io, const Guard& guard, std::vector<FileScan>& files,
                               bool finders_only = false) const;

 private:
  struct Test {
    Pruner* pruner;
    KeyTest test;
  };

  // A Condition, with places in `tests_`.
  struct Node {
    std::vector<size_t> all;
    std::vector<std::vector<Node>> any;
  };

  // Tests of one pruner, by their places among its own. Each row that a node admits passes one of them.
  struct Lead {
    std::vector<size_t> tests;
    uint64_t rows = 0;
  };

  Node Compile(const Predicate& all, const std::vector<std::vector<Condition>>& any, const std::vector<Clue>& clues);
  // Its tests, and their places in `tests_`.
  std::pair<std::vector<KeyTest>, std::vector<size_t>> TestsOf(const Pruner& pruner) const;
  static std::optional<Lead> LeadOf(const Node& node, const std::map<size_t, Lead>& by_test);
  static Rows Admitted(const Node& node, const Pruner::Verdicts& verdicts, size_t file);

  const Snapshot* snapshot_ = nullptr;
  const ScanRequest* request_ = nullptr;
  bool is_forced_ = false;
  double width_ = 0;
  std::vector<std::unique_ptr<Pruner>> pruners_;
  std::vector<Test> tests_;
  Node root_;
};

}  // namespace lakedex
