#include <algorithm>
#include <mutex>

#include "common/parallel.h"
#include "index/calendar.h"
#include "kinds/skipping/bloom.h"
#include "kinds/skipping/sketch_leaf.h"
#include "kinds/skipping/skipping.h"

namespace lakedex::skipping {
namespace {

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

std::vector<LeafFiles> FindInLeaves(const Io& io, const Coverage& coverage, std::span<const FileScan> files) {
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

bool CanJudgeTest(const Skipping& kind, const Definition& definition, const KeyTest& test) {
  return test.values != nullptr && *test.term == definition.keys[test.key].term &&
         kind.CanJudge(test.key, static_cast<double>(test.values->ranges().size()), test.values->has_only_points());
}

// Whether the run's Bloom filters of a key may have one of these values under another calendar.
bool MayMiss(const Run& run, size_t key, const ValueSet& points) {
  const PrimitiveColumn& primitive = run.layout().primitives()[key];
  return !run.ref().is_checked && run.header().calendar.empty() && IsTime(primitive) &&
         !points.Intersect(AncientIn(primitive)).empty();
}

class SketchPruner final : public Pruner {
 public:
  SketchPruner(std::shared_ptr<const Skipping> kind, Index index, IndexVersion version)
      : Pruner(std::move(index), std::move(version)), kind_(std::move(kind)) {}

  bool CanJudge(const KeyTest& test) const override { return CanJudgeTest(*kind_, version().state->definition, test); }

  PrunerUse Judge(const Io& io, std::span<const KeyTest> tests, std::span<FileScan> files,
                  Verdicts& verdicts) override {
    const std::vector<LeafFiles> leaves = FindInLeaves(io, *version().coverage, files);
    if (leaves.empty()) return {};
    PrunerUse use{index().name()};
    for (const LeafFiles& own : leaves) use.files.push_back(own.run->LeafPath(own.leaf));
    std::mutex mutex;
    for (const KeyTest& test : tests) {
      std::vector<Rows>& verdict = verdicts[&test - tests.data()];
      const ValueSet& values = *test.values;
      const bool probes =
          kind_->FitsBloom(test.key, static_cast<double>(values.ranges().size()), values.has_only_points());
      const std::vector<uint64_t> hashes = probes ? HashesOf(values) : std::vector<uint64_t>();
      ParallelFor(ReadersFor(index().folder()), leaves.size(), [&](size_t leaf) {
        io.host.CheckInterrupt();
        uint64_t bytes = 0;
        const bool filters = probes && !MayMiss(*leaves[leaf].run, test.key, values);
        const std::vector<bool> may_hold = SketchLeaf(io, *leaves[leaf].run, leaves[leaf].leaf)
                                               .MayHold(test.key, values, filters ? &hashes : nullptr, bytes);
        const std::scoped_lock lock(mutex);
        use.bytes += bytes;
        for (const auto& [file, in_leaf] : leaves[leaf].places) verdict[file] = may_hold[in_leaf] ? nullptr : NoRows();
      });
    }
    return use;
  }

  Rejection InUnjudgedOr() const override {
    return {index().name(), "NO_SKETCH",
            "An OR in the query has a side that no sketch can judge. Sketch its column too."};
  }

 private:
  std::shared_ptr<const Skipping> kind_;
};

}  // namespace

Offer Skipping::Judge(const Inquiry& inquiry) const {
  const Definition& definition = inquiry.definition();
  const auto can_judge = [&](const KeyTest& test) { return CanJudgeTest(*this, definition, test); };
  if (!Pruning::Concerns(definition, *inquiry.request, can_judge) && !AwaitsKeys(definition, *inquiry.request)) {
    return Unsearched(definition, inquiry.snapshot->schema());
  }
  IndexVersion version = inquiry.Version();
  if (auto rejection = inquiry.IfNothingCovered(version)) return std::move(*rejection);
  return std::make_unique<SketchPruner>(shared_from_this(), inquiry.index, std::move(version));
}

Rejection Skipping::Unsearched(const Definition& definition, const Schema& schema) const {
  return {definition.name, "NO_SKETCH",
          Concat("The query has no condition that its sketches of ", QuotedKeys(definition, schema),
                 " can judge. Sketch the column that the query filters: bloom serves =, IN (…) and IS NULL, and minmax "
                 "and values serve ranges too.")};
}

}  // namespace lakedex::skipping
