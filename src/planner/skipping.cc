#include "planner/skipping.h"

#include <algorithm>

#include "common/parallel.h"
#include "index/calendar.h"
#include "index/skipping/bloom.h"
#include "index/skipping/sketch_leaf.h"

namespace lakedex {
namespace {

// With more values than this, most files would pass by chance.
bool FitsBloom(const Arrangement& arrangement, size_t key, const ValueSet& values) {
  return (arrangement.sketches[key] & kBloom) != 0 && values.has_only_points() &&
         static_cast<double>(values.ranges().size()) * arrangement.false_positive_rate <= 2;
}

bool CanJudge(const Arrangement& arrangement, size_t key, const ValueSet& values) {
  return arrangement.sketches[key] != kBloom || FitsBloom(arrangement, key, values);
}

bool Judges(const Definition& definition, const Predicate& all, const std::vector<std::vector<Condition>>& any) {
  for (size_t key = 0; key < definition.keys.size(); ++key) {
    const auto values = all.find(definition.keys[key].term);
    if (values != all.end() && CanJudge(definition.arrangement, key, values->second)) return true;
  }
  return std::ranges::any_of(any, [&](const std::vector<Condition>& alternatives) {
    return std::ranges::any_of(alternatives,
                               [&](const Condition& one) { return Judges(definition, one.all, one.any); });
  });
}

std::vector<uint64_t> HashesOf(const ValueSet& points) {
  std::vector<uint64_t> hashes;
  for (const Range& point : points.ranges()) {
    if (!point.low.is_null()) hashes.push_back(bloom::HashOf(point.low));
  }
  std::ranges::sort(hashes);
  return hashes;
}

// The files of a scan that one leaf has.
struct LeafFiles {
  const Run* run;
  size_t leaf;
  // Each one's place in the scan's list, and in the leaf.
  std::vector<std::pair<size_t, size_t>> places;
};

std::vector<LeafFiles> FindInLeaves(const Io& io, const Coverage& coverage, const std::vector<FileScan>& files) {
  std::vector<LeafFiles> found;
  for (const RunCoverage& run : coverage.runs) {
    std::vector<std::pair<size_t, size_t>> numbers;
    for (size_t file = 0; run.owned > 0 && file < files.size(); ++file) {
      const auto number = run.run->FindFile(io, *files[file].file);
      if (number && run.Owns(*number)) numbers.emplace_back(*number, file);
    }
    std::ranges::sort(numbers);
    auto next = numbers.begin();
    const std::vector<LeafInfo>& leaves = run.run->header().leaves;
    for (size_t leaf = 0, first = 0; leaf < leaves.size(); first += leaves[leaf++].blocks) {
      LeafFiles own{run.run.get(), leaf};
      for (; next != numbers.end() && next->first < first + leaves[leaf].blocks; ++next) {
        own.places.emplace_back(next->second, next->first - first);
      }
      if (!own.places.empty()) found.push_back(std::move(own));
    }
  }
  return found;
}

}  // namespace

Skipping::Skipping(const ScanRequest& request, std::vector<Member> members) : members_(std::move(members)) {
  if (!members_.empty()) root_ = Compile(request.predicate, request.alternatives);
}

bool Skipping::Concerns(const Definition& definition, const ScanRequest& request) {
  return Judges(definition, request.predicate, request.alternatives);
}

bool Skipping::Uses(size_t member) const {
  return std::ranges::find(tests_, member, &Test::member) != tests_.end();
}

Skipping::Node Skipping::Compile(const Predicate& all, const std::vector<std::vector<Condition>>& any) {
  Node node;
  for (size_t member = 0; member < members_.size(); ++member) {
    const Definition& definition = members_[member].version.state->definition;
    for (size_t key = 0; key < definition.keys.size(); ++key) {
      const auto values = all.find(definition.keys[key].term);
      if (values == all.end() || !CanJudge(definition.arrangement, key, values->second)) continue;
      node.all.push_back(tests_.size());
      tests_.push_back({member, key, &values->second});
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

SketchUse Skipping::Judge(const Io& io, size_t member, const std::vector<FileScan>& files, Verdicts& verdicts) const {
  const auto& [index, version] = members_[member];
  const std::vector<LeafFiles> leaves = FindInLeaves(io, *version.coverage, files);
  SketchUse use{index.name()};
  for (const LeafFiles& own : leaves) use.files.push_back(own.run->LeafPath(own.leaf));
  std::mutex mutex;
  for (size_t i = 0; i < tests_.size(); ++i) {
    const Test& test = tests_[i];
    if (test.member != member) continue;
    const bool probes = FitsBloom(version.state->definition.arrangement, test.key, *test.values);
    const std::vector<uint64_t> hashes = probes ? HashesOf(*test.values) : std::vector<uint64_t>();
    ParallelFor(ReadersFor(index.folder()), leaves.size(), [&](size_t leaf) {
      io.host.CheckInterrupt();
      uint64_t bytes = 0;
      const bool filters = probes && !MayMiss(*leaves[leaf].run, test.key, *test.values);
      const std::vector<bool> may_hold = SketchLeaf(io, *leaves[leaf].run, leaves[leaf].leaf)
                                             .MayHold(test.key, *test.values, filters ? &hashes : nullptr, bytes);
      const std::scoped_lock lock(mutex);
      use.bytes += bytes;
      for (const auto& [file, in_leaf] : leaves[leaf].places) verdicts[i][file] = may_hold[in_leaf];
    });
  }
  return use;
}

bool Skipping::Admits(const Node& node, const Verdicts& verdicts, size_t file) {
  return std::ranges::all_of(node.all, [&](size_t test) { return verdicts[test][file]; }) &&
         std::ranges::all_of(node.any, [&](const std::vector<Node>& alternatives) {
           return std::ranges::any_of(alternatives, [&](const Node& one) { return Admits(one, verdicts, file); });
         });
}

std::vector<SketchUse> Skipping::Prune(const Io& io, const Guard& guard, std::vector<FileScan>& files) const {
  std::vector<SketchUse> uses;
  if (tests_.empty()) return uses;
  Verdicts verdicts(tests_.size(), std::vector<bool>(files.size(), true));
  for (size_t member = 0; member < members_.size(); ++member) {
    if (!Uses(member)) continue;
    guard(members_[member].index, [&] {
      if (SketchUse use = Judge(io, member, files, verdicts); !use.files.empty()) uses.push_back(std::move(use));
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
