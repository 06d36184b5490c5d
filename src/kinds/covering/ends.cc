#include "kinds/covering/ends.h"

#include <algorithm>

#include "common/parallel.h"
#include "storage/path.h"

namespace lakedex::covering {
namespace {

// Appends up to `count` of a run's live leading keys, from one end.
void TakeKeys(const Io& io, const IndexScan& scan, size_t position, bool from_top, uint64_t count,
              std::vector<Scalar>& keys) {
  constexpr uint64_t kFewBlocks = 64;
  const RunScan& run_scan = scan.runs[position];
  const Run& run = *run_scan.coverage->run;
  // Deleted entries, or those that only the table can vouch for, may go on and on.
  uint64_t blocks_left = kFewBlocks + (((4 * count) + (run.ref().rows / 32)) / kBlockRows);
  const auto in_order = [&](auto items) {
    if (from_top) std::ranges::reverse(items);
    return items;
  };
  EntrySelector selector(io, scan);
  for (const Hit& leaf : in_order(run_scan.search->Leaves(run.header().bounds))) {
    const auto directory = run.Directory(io, leaf.number);
    for (const Hit& hit : in_order(run_scan.search->Within(directory->bounds, leaf.ranges))) {
      if (blocks_left-- == 0) return;
      const BlockScan block{position, Block{&run, leaf.number, hit.number, directory}, hit.ranges, hit.whole};
      for (const uint32_t row : in_order(selector.Select(block))) {
        keys.push_back(selector.decoder().ScalarAt(0, row));
        if (--count == 0) return;
      }
      if (IsRemote(run.index().folder())) blocks_left /= 2;
    }
  }
}

// A value that at least `count` live rows reach, from one end.
std::optional<Scalar> Threshold(const Io& io, const IndexScan& scan, bool from_top, uint64_t count) {
  std::vector<std::vector<Scalar>> by_run(scan.runs.size());
  ParallelFor(ReadersFor(scan.index.folder()), by_run.size(),
              [&](size_t run) { TakeKeys(io, scan, run, from_top, count, by_run[run]); });
  std::vector<Scalar> keys;
  for (std::vector<Scalar>& some : by_run) std::ranges::move(some, std::back_inserter(keys));
  if (keys.size() < count) return std::nullopt;
  const auto nth = keys.begin() + static_cast<ptrdiff_t>(from_top ? keys.size() - count : count - 1);
  std::nth_element(keys.begin(), nth, keys.end());
  return *nth;
}

}  // namespace

bool HasEnds(const Definition& definition, const ScanRequest& request) {
  constexpr uint64_t kMostRows = 100'000;
  if (!request.ends || !definition.kind->entry_order()->follows_keys()) return false;
  const Ends& ends = *request.ends;
  return ends.term == definition.keys.front().term && std::max(ends.lowest, ends.highest) <= kMostRows &&
         request.predicate.size() == request.predicate.count(ends.term);
}

std::shared_ptr<const ScanRequest> NarrowToEnds(const Io& io, const Index& index, const IndexVersion& version,
                                                const std::shared_ptr<const Snapshot>& snapshot,
                                                const ScanRequest& request) {
  const Ends& ends = request.ends.value();
  auto keys_only = std::make_shared<ScanRequest>(ScanRequest{.predicate = request.predicate});
  Restrict(keys_only->predicate, ends.term, ValueSet::NotNull());
  const IndexScan scan(io, index, version.state, version.coverage, snapshot, keys_only);
  std::vector<Range> wanted;
  if (ends.nulls_come_first) wanted.push_back(Range::Point(Scalar()));
  for (const bool from_top : {false, true}) {
    const uint64_t count = from_top ? ends.highest : ends.lowest;
    if (count == 0) continue;
    const auto threshold = Threshold(io, scan, from_top, count);
    if (!threshold) return nullptr;
    wanted.push_back((from_top ? ValueSet::Above : ValueSet::Below)(*threshold, true).ranges().front());
  }
  auto narrowed = std::make_shared<ScanRequest>(request);
  Restrict(narrowed->predicate, ends.term, ValueSet(std::move(wanted)));
  return narrowed;
}

}  // namespace lakedex::covering
