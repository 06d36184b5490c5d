#include "planner/pruning.h"

#include <algorithm>

namespace lakedex {
namespace {

bool Judges(const Definition& definition, const Predicate& all, const std::vector<std::vector<Condition>>& any,
            const Pruning::KeyTest& can_judge) {
  for (size_t key = 0; key < definition.keys.size(); ++key) {
    const auto values = all.find(definition.keys[key].term);
    if (values != all.end() && can_judge(key, values->second)) return true;
  }
  return std::ranges::any_of(any, [&](const std::vector<Condition>& alternatives) {
    return std::ranges::any_of(alternatives,
                               [&](const Condition& one) { return Judges(definition, one.all, one.any, can_judge); });
  });
}

}  // namespace

Pruning::Pruning(const ScanRequest& request, std::vector<std::unique_ptr<Pruner>> pruners)
    : pruners_(std::move(pruners)) {
  if (!pruners_.empty()) root_ = Compile(request.predicate, request.alternatives);
}

bool Pruning::Concerns(const Definition& definition, const ScanRequest& request, const KeyTest& can_judge) {
  return Judges(definition, request.predicate, request.alternatives, can_judge);
}

bool Pruning::Uses(const Pruner& pruner) const {
  return std::ranges::find(tests_, &pruner, &Test::pruner) != tests_.end();
}

Pruning::Node Pruning::Compile(const Predicate& all, const std::vector<std::vector<Condition>>& any) {
  Node node;
  for (const auto& pruner : pruners_) {
    const std::vector<ColumnRef>& keys = pruner->version().state->definition.keys;
    for (size_t key = 0; key < keys.size(); ++key) {
      const auto values = all.find(keys[key].term);
      if (values == all.end() || !pruner->CanJudge(key, values->second)) continue;
      node.all.push_back(tests_.size());
      tests_.push_back({pruner.get(), key, &values->second});
    }
  }
  for (const std::vector<Condition>& alternatives : any) {
    const size_t tests_before = tests_.size();
    std::vector<Node> nodes;
    nodes.reserve(alternatives.size());
    for (const Condition& one : alternatives) nodes.push_back(Compile(one.all, one.any));
    if (std::ranges::any_of(nodes, [](const Node& one) { return one.all.empty() && one.any.empty(); })) {
      tests_.resize(tests_before);
    } else {
      node.any.push_back(std::move(nodes));
    }
  }
  return node;
}

bool Pruning::Admits(const Node& node, const Verdicts& verdicts, size_t file) {
  return std::ranges::all_of(node.all, [&](size_t test) { return verdicts[test][file]; }) &&
         std::ranges::all_of(node.any, [&](const std::vector<Node>& alternatives) {
           return std::ranges::any_of(alternatives, [&](const Node& one) { return Admits(one, verdicts, file); });
         });
}

std::vector<PrunerUse> Pruning::Prune(const Io& io, const Guard& guard, std::vector<FileScan>& files) const {
  std::vector<PrunerUse> uses;
  if (tests_.empty()) return uses;
  Verdicts verdicts(tests_.size(), std::vector<bool>(files.size(), true));
  for (const auto& pruner : pruners_) {
    std::vector<Pruner::Test> own;
    for (size_t i = 0; i < tests_.size(); ++i) {
      if (tests_[i].pruner == pruner.get()) own.push_back({tests_[i].key, tests_[i].values, &verdicts[i]});
    }
    if (own.empty()) continue;
    guard(pruner->index(), [&] {
      if (PrunerUse use = pruner->Judge(io, own, files); !use.files.empty()) uses.push_back(std::move(use));
    });
  }
  std::vector<FileScan> kept;
  for (size_t file = 0; file < files.size(); ++file) {
    if (Admits(root_, verdicts, file)) kept.push_back(std::move(files[file]));
  }
  files = std::move(kept);
  return uses;
}

}  // namespace lakedex
