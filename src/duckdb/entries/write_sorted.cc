#include "duckdb/entries/write_sorted.h"

#include <numeric>

#include "common/parallel.h"
#include "duckdb/entries/sorter.h"
#include "duckdb/entries/spilling.h"
#include "maintenance/build.h"
#include "maintenance/merge_runs.h"

namespace lakedex::duck {
namespace {

// A merge holds a block of each run on each thread, outside DuckDB's accounts.
bool MergeFits(uint64_t bytes_of_blocks, size_t threads, uint64_t limit) {
  return bytes_of_blocks * threads <= limit / 4;
}

uint64_t BytesOfBlocks(const EntrySource& source) {
  constexpr uint64_t kUnpacked = 8;
  uint64_t bytes = 0;
  for (const EntrySource::OldRun& old : source.runs) {
    const RunRef& run = old.run->ref();
    bytes += kUnpacked * run.bytes * kBlockRows / std::max<uint64_t>(run.rows, kBlockRows);
  }
  return bytes;
}

// Sorted pieces, as temporary runs whose entries point to the source's files.
class Pieces {
 public:
  Pieces(db::BufferManager& buffers, const Io& io, const EntrySource& source)
      : store_(buffers), io_{store_, cache_, io.host, io.known_damage}, source_(source), pieces_{source.layout} {
    cache_.SetCapacity(0);
    pieces_.files.resize(source.files.size());
  }

  void Add(Sorter& sorter) {
    const Index index("sort", "temporary");
    RunWriter piece(Concat(pieces_.runs.size()), source_.layout,
                    [&](const std::string& name, std::string_view bytes) { store_.Write(index.PathOf(name), bytes); });
    sorter.Write(io_.host.threads(), piece);
    RunRef ref = piece.Finish(pieces_.files, false, "");
    ref.is_checked = true;
    std::vector<int64_t> numbers(source_.files.size());
    std::iota(numbers.begin(), numbers.end(), 0);
    pieces_.runs.push_back({Run::Open(io_, index, ref), std::move(numbers)});
  }

  void MergeInto(RunWriter& run) const {
    MergeRuns(io_, pieces_, run, [](uint64_t /*entries*/) {});
  }

 private:
  SpillingStore store_;
  Cache cache_;
  Io io_;
  const EntrySource& source_;
  EntrySource pieces_;
};

}  // namespace

bool WriteSortedEntries(ClientContext& context, const Io& io, const EntrySource& source, RunWriter& run,
                        std::atomic<uint64_t>& steps) {
  db::BufferManager& buffers = db::BufferManager::GetBufferManager(context);
  const uint64_t limit = buffers.GetMaxMemory();
  const size_t threads = io.host.threads();
  if (CanMergeRuns(source) && MergeFits(BytesOfBlocks(source), threads, limit)) {
    MergeRuns(io, source, run, [&](uint64_t entries) { steps += 2 * entries; });
    return false;
  }
  EntryReader reader(context, io, source);
  const Placement placement(context, io, source);
  const uint64_t rows = TotalsOf(source.files).rows;
  const uint64_t piece_bytes = limit / 5 * 2;
  std::optional<Pieces> pieces;
  do {
    Sorter sorter(context, source.layout, placement, steps);
    const auto is_full = [&] {
      const SortMemory::Totals taken = sorter.taken();
      if (source.layout.order().is_spatial() || taken.bytes < piece_bytes) return false;
      return pieces ||
             MergeFits(((rows / taken.entries) + 1) * kBlockRows * (taken.bytes / taken.entries), threads, limit);
    };
    ParallelFor(threads, std::min(threads, reader.task_count()),
                [&](size_t /*thread*/) { sorter.Add(reader, is_full); });
    if (reader.is_drained() && !pieces) {
      sorter.Write(threads, run);
      return reader.met_missing_ids();
    }
    if (!pieces) pieces.emplace(buffers, io, source);
    pieces->Add(sorter);
  } while (!reader.is_drained());
  pieces->MergeInto(run);
  return reader.met_missing_ids();
}

}  // namespace lakedex::duck
