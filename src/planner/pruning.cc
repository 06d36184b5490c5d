#include "planner/pruning.h"

#include <algorithm>

#include "index/pages/packed_map.h"
#include "planner/row_finder.h"
#include "planner/table_files.h"

namespace lakedex {
namespace {

bool AnyAccepts(const std::vector<Term>& keys, const std::vector<std::vector<Condition>>& any,
                const Pruning::Accept& accept) {
  return std::ranges::any_of(any, [&](const std::vector<Condition>& alternatives) {
    return std::ranges::any_of(alternatives, [&](const Condition& one) {
      return std::ranges::any_of(KeyTestsOf(keys, one.all, one.clues), accept) || AnyAccepts(keys, one.any, accept);
    });
  });
}

}  // namespace

Pruning::Pruning(const Snapshot& snapshot, const ScanRequest& request, bool is_forced,
                 std::vector<std::unique_ptr<Pruner>> pruners)
    : snapshot_(&snapshot), request_(&request), is_forced_(is_forced), pruners_(std::move(pruners)) {
  if (pruners_.empty()) return;
  width_ = cost::WidthOf(request, snapshot.schema());
  root_ = Compile(request.predicate, request.alternatives, request.clues);
}

bool Pruning::Concerns(const Definition& definition, const ScanRequest& request, const Accept& accept) {
  return std::ranges::any_of(KeyTestsOf(TermsOf(definition.keys), request.predicate, request.clues), accept) ||
         ConcernsInOr(definition, request, accept);
}

bool Pruning::ConcernsInOr(const Definition& definition, const ScanRequest& request, const Accept& accept) {
  return !request.alternatives.empty() && AnyAccepts(TermsOf(definition.keys), request.alternatives, accept);
}

bool Pruning::Uses(const Pruner& pruner) const {
  return std::ranges::find(tests_, &pruner, &Test::pruner) != tests_.end();
}

Pruning::Node Pruning::Compile(const Predicate& all, const std::vector<std::vector<Condition>>& any,
                               const std::vector<Clue>& clues) {
  Node node;
  for (const auto& pruner : pruners_) {
    for (const KeyTest& test : KeyTestsOf(TermsOf(pruner->version().state->definition.keys), all, clues)) {
      if (!pruner->CanJudge(test)) continue;
      node.all.push_back(tests_.size());
      tests_.push_back({pruner.get(), test});
    }
  }
  for (const std::vector<Condition>& alternatives : any) {
    const size_t tests_before = tests_.size();
    std::vector<Node> nodes;
    nodes.reserve(alternatives.size());
    for (const Condition& one : alternatives) nodes.push_back(Compile(one.all, one.any, one.clues));
    if (std::ranges::any_of(nodes, [](const Node& one) { return one.all.empty() && one.any.empty(); })) {
      tests_.resize(tests_before);
    } else {
      node.any.push_back(std::move(nodes));
    }
  }
  return node;
}

std::pair<std::vector<KeyTest>, std::vector<size_t>> Pruning::TestsOf(const Pruner& pruner) const {
  std::pair<std::vector<KeyTest>, std::vector<size_t>> own;
  for (size_t i = 0; i < tests_.size(); ++i) {
    if (tests_[i].pruner != &pruner) continue;
    own.first.push_back(tests_[i].test);
    own.second.push_back(i);
  }
  return own;
}

std::optional<Pruning::Lead> Pruning::LeadOf(const Node& node, const std::map<size_t, Lead>& by_test) {
  std::optional<Lead> best;
  const auto consider = [&](const Lead& lead) {
    if (!best || lead.rows < best->rows) best = lead;
  };
  for (const size_t test : node.all) {
    if (by_test.contains(test)) consider(by_test.at(test));
  }
  for (const std::vector<Node>& alternatives : node.any) {
    Lead sum;
    const auto add = [&](const Node& one) {
      const std::optional<Lead> lead = LeadOf(one, by_test);
      if (!lead) return false;
      sum.tests.insert(sum.tests.end(), lead->tests.begin(), lead->tests.end());
      sum.rows += lead->rows;
      return true;
    };
    if (std::ranges::all_of(alternatives, add)) consider(sum);
  }
  return best;
}

std::vector<FileScan> Pruning::FilesToPrune(const Io& io, const Guard& guard) const {
  for (const auto& pruner : pruners_) {
    RowFinder* finder = pruner->finder();
    if (finder == nullptr || !Uses(*finder)) continue;
    std::optional<std::vector<FileScan>> files;
    guard(finder->index(), [&] {
      const auto [tests, places] = TestsOf(*finder);
      const auto counts = finder->Count(io, tests);
      std::map<size_t, Lead> by_test;
      for (size_t i = 0; i < counts.size(); ++i) {
        if (const auto& count = counts[i]) by_test[places[i]] = {{i}, *count};
      }
      if (const auto lead = LeadOf(root_, by_test)) files = finder->FilesFor(io, *snapshot_, lead->tests);
    });
    if (!files) continue;
    DropOtherPartitions(io, *snapshot_, request_->predicate, *files);
    std::ranges::move(UncoveredFilesOf(io, *snapshot_, *finder->version().coverage, request_->predicate),
                      std::back_inserter(*files));
    return std::move(*files);
  }
  return FilesOf(io, *snapshot_, request_->predicate);
}

Rows Pruning::Admitted(const Node& node, const Pruner::Verdicts& verdicts, size_t file) {
  Rows rows;
  for (const size_t test : node.all) {
    if (!verdicts[test].empty()) rows = Both(rows, verdicts[test][file]);
  }
  for (const std::vector<Node>& alternatives : node.any) {
    Rows some = NoRows();
    for (const Node& one : alternatives) some = EitherOf(some, Admitted(one, verdicts, file));
    rows = Both(rows, some);
  }
  return rows;
}

bool Narrowing::Apply(const Io& io, Rows rows, FileScan& scan) const {
  if (!rows) return true;
  if (rows->empty()) return false;
  if (scan.only) {
    scan.only = Both(scan.only, rows);
    return !scan.only->empty();
  }
  const DataFile& file = *scan.file;
  const auto count = static_cast<double>(rows->size());
  if (!HasPages(file) || !cost::AreFewRows(count, static_cast<double>(file.rows))) return true;
  const size_t columns = snapshot.schema().columns.size();
  const FileTotals whole{1, file.rows};
  const double fetch = cost::OfFetch({count, whole, wanted_columns}, columns, width);
  if (!is_forced && fetch > cost::OfDataFiles(whole, columns, width)) return true;
  if (const auto deleted = snapshot.DeletesOf(io, file).positions) {
    auto live = std::make_shared<Bitmap>(*rows);
    live->RemoveAll(*deleted);
    rows = std::move(live);
  }
  scan.only = std::move(rows);
  return !scan.only->empty();
}

std::vector<PrunerUse> Pruning::Prune(const Io& io, const Guard& guard, std::vector<FileScan>& files,
                                      bool finders_only) const {
  std::vector<PrunerUse> uses;
  if (tests_.empty()) return uses;
  Pruner::Verdicts verdicts(tests_.size());
  for (const auto& pruner : pruners_) {
    if (!Uses(*pruner) || (finders_only && pruner->finder() == nullptr)) continue;
    guard(pruner->index(), [&] {
      const auto [tests, places] = TestsOf(*pruner);
      Pruner::Verdicts own(tests.size(), std::vector<Rows>(files.size()));
      PrunerUse use = pruner->Judge(io, tests, files, own);
      if (!use.index.empty()) uses.push_back(std::move(use));
      for (size_t i = 0; i < own.size(); ++i) verdicts[places[i]] = std::move(own[i]);
    });
  }
  const Narrowing narrowing{*snapshot_, request_->columns.size(), width_, is_forced_};
  std::vector<FileScan> kept;
  bool has_gained = files.empty();
  for (size_t file = 0; file < files.size(); ++file) {
    const bool is_needed = narrowing.Apply(io, Admitted(root_, verdicts, file), files[file]);
    has_gained = has_gained || !is_needed || files[file].only;
    if (is_needed) kept.push_back(std::move(files[file]));
  }
  files = std::move(kept);
  if (!has_gained && !is_forced_) std::erase_if(uses, std::mem_fn(&PrunerUse::must_gain));
  return uses;
}

}  // namespace lakedex
