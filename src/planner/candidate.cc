#include "planner/candidate.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>
#include <utility>

#include "common/parallel.h"
#include "index/pages/packed_map.h"
#include "planner/fetching.h"
#include "planner/reasons.h"
#include "storage/path.h"

namespace lakedex {

namespace {

double LoadedWidth(const RunScan& scan) {
  const std::vector<PrimitiveColumn>& primitives = scan.coverage->run->layout().primitives();
  double width = 0;
  for (const size_t primitive : scan.primitives) {
    width += cost::WidthInBlocks(
        Field{.kind = primitives[primitive].physical == Physical::kBytes ? TypeKind::kString : TypeKind::kLong});
  }
  return width;
}

// From the directory of one leaf in each run.
void EstimateBytes(const Io& io, IndexScan& scan) {
  size_t sampled = SIZE_MAX;
  Int128 stored = 0;
  Int128 plain = 0;
  uint64_t rows = 0;
  for (LeafScan& leaf : scan.leaves) {
    if (std::exchange(sampled, leaf.run) != leaf.run) {
      const auto directory = scan.runs[leaf.run].coverage->run->Directory(io, leaf.leaf);
      stored = plain = rows = 0;
      for (size_t block = 0; block < directory->block_count(); ++block) {
        rows += directory->RowsOf(block);
        for (const size_t primitive : scan.runs[leaf.run].primitives) {
          stored += directory->PagesOf(block)[primitive].stored_size;
          plain += directory->PagesOf(block)[primitive].plain_size;
        }
      }
    }
    leaf.stored_bytes = static_cast<uint64_t>(stored * leaf.rows / rows);
    leaf.plain_bytes = static_cast<uint64_t>(plain * leaf.rows / rows);
  }
}

}  // namespace

Candidate::Candidate(const Io& io, std::unique_ptr<IndexScan> scan) : scan_(std::move(scan)) {
  const Definition& definition = scan_->state->definition;
  const bool awaits_keys = AwaitsKeys(definition, *scan_->request);
  path_.is_filtered = IsFiltered(definition, *scan_->request);
  if (definition.kind->entry_order()->follows_keys()) path_.leading_key = &definition.keys.front().term;
  for (size_t position = 0; position < scan_->runs.size() && !awaits_keys; ++position) {
    const RunScan& run = scan_->runs[position];
    for (const Hit& leaf : run.search->Leaves(run.coverage->run->header().bounds))
      leaves_.push_back({{position, leaf.number}, leaf});
  }
  Survey(io);
  auto hit = leaves_.begin();
  for (size_t position = 0; position < scan_->runs.size(); ++position) {
    const RunScan& run_scan = scan_->runs[position];
    const Run& run = *run_scan.coverage->run;
    cost::Blocks blocks;
    for (; hit != leaves_.end() && hit->scan.run == position; ++hit) {
      const cost::Blocks& more = hit->totals;
      blocks = {blocks.count + more.count, blocks.rows + more.rows, blocks.wanted_rows + more.wanted_rows};
    }
    path_.index_cost +=
        cost::OfBlocks(blocks, {run_scan.primitives.size(), LoadedWidth(run_scan), run_scan.follows_pointers,
                                run_scan.may_fetch, run.layout().order().is_spatial()});
    path_.rows += static_cast<double>(blocks.wanted_rows);
    if (!run_scan.may_fetch) continue;
    path_.may_fetch = true;
    const uint64_t owned = run_scan.coverage->owned;
    path_.fetch.rows += static_cast<double>(blocks.wanted_rows + (awaits_keys ? 1 : 0));
    path_.fetch.files.Add(FileTotals{owned, run.ref().rows / run.header().file_count * owned});
    path_.fetch.has_pages = HasPages(run.File(io, 0));
  }
  const Schema& schema = scan_->snapshot->schema();
  path_.fetch.columns = scan_->request->columns.size();
  path_.fetch_cost = cost::OfFetch(path_.fetch, schema.columns.size(), cost::WidthOf(*scan_->request, schema));
}

std::unique_ptr<IndexScan> Candidate::Prepare(const Io& io, std::vector<FileScan>& files) && {
  if (path_.fetch.rows > static_cast<double>(scan_->request->most_fetched_rows)) {
    Fail(ErrorKind::kUnsupported, "The driver has too little memory to fetch so many rows through ",
         Quote(scan_->index.name()), ". Give it more, or include the columns that the query reads.");
  }
  uint64_t pages = 0;
  for (const LeafHit& hit : leaves_) pages += PagesOf(hit);
  if (pages > scan_->request->most_listed_pages && !path_.may_fetch) {
    ListLeaves(io);
    return std::move(scan_);
  }
  ListBlocks(io);
  Preload(io);
  if (path_.may_fetch) FindRowsToFetch(io, files);
  return std::move(scan_);
}

void Candidate::FindBlocks(const Io& io, LeafHit& hit) const {
  constexpr size_t kFewLeaves = 64;
  const RunScan& run = scan_->runs[hit.scan.run];
  hit.directory = run.coverage->run->Directory(io, hit.leaf.number);
  hit.blocks = run.search->Within(hit.directory->bounds, hit.leaf.ranges);
  if (hit.leaf.whole) return;
  hit.scan.blocks.clear();
  hit.totals = {};
  std::vector<size_t> numbers;
  const Hit* before = nullptr;
  for (const Hit& block : hit.blocks) {
    if (numbers.empty() || numbers.back() + 1 != block.number)
      hit.scan.blocks.push_back({static_cast<uint32_t>(block.number), 0});
    ++hit.scan.blocks.back().count;
    numbers.push_back(block.number);
    const uint32_t all = hit.directory->RowsOf(block.number);
    ++hit.totals.count;
    hit.totals.rows += all;
    hit.totals.wanted_rows += block.whole ? all : run.search->RowsIn(block, before, all);
    before = &block;
  }
  // Many keys must not each keep a whole directory in memory.
  if (leaves_.size() <= kFewLeaves || 2 * numbers.size() > hit.directory->block_count()) return;
  hit.directory = std::make_shared<LeafDirectory>(hit.directory->Only(numbers));
  for (size_t i = 0; i < hit.blocks.size(); ++i) hit.blocks[i].number = i;
}

// Counts the blocks and the rows. A whole leaf's are in the run's header.
void Candidate::Survey(const Io& io) {
  std::vector<LeafHit*> partial;
  for (LeafHit& hit : leaves_) {
    if (!hit.leaf.whole) {
      partial.push_back(&hit);
      continue;
    }
    const LeafInfo& leaf = scan_->runs[hit.scan.run].coverage->run->header().leaves[hit.leaf.number];
    hit.scan.blocks = {{0, static_cast<uint32_t>(leaf.blocks)}};
    hit.totals = {leaf.blocks, leaf.rows, leaf.rows};
  }
  std::atomic<uint64_t> pages = 0;
  ParallelFor(ReadersFor(scan_->index.folder()), partial.size(), [&](size_t i) {
    LeafHit& hit = *partial[i];
    FindBlocks(io, hit);
    const uint64_t so_far = pages += PagesOf(hit);
    if (so_far <= scan_->request->most_listed_pages) return;
    hit.directory.reset();
    hit.blocks = std::vector<Hit>();
  });
}

uint64_t Candidate::PagesOf(const LeafHit& hit) const {
  return hit.totals.count * scan_->runs[hit.scan.run].coverage->run->layout().primitives().size();
}

// One listing shows that the leaves are there. Their checksums are left to the workers.
void Candidate::ListLeaves(const Io& io) {
  const std::string& folder = scan_->index.folder();
  std::unordered_map<std::string, uint64_t> sizes;
  for (StoredFile& file : ReadingOwn(folder, [&] { return io.store.ListFiles(folder, {}); }))
    sizes.emplace(std::move(file.name), file.info.size);
  for (LeafHit& hit : leaves_) {
    if (hit.totals.count == 0) continue;
    const Run& run = *scan_->runs[hit.scan.run].coverage->run;
    const std::string path = run.LeafPath(hit.leaf.number);
    const auto found = sizes.find(std::string(NameOf(path)));
    if (found == sizes.end() || found->second != run.header().leaves[hit.leaf.number].file.size)
      Fail(ErrorKind::kIndexDamaged, Quote(path), found == sizes.end() ? " is missing." : " has the wrong size.");
    hit.scan.rows = hit.totals.rows;
    scan_->leaves.push_back(std::move(hit.scan));
  }
  EstimateBytes(io, *scan_);
}

void Candidate::ListBlocks(const Io& io) {
  std::vector<LeafHit*> unknown;
  for (LeafHit& hit : leaves_) {
    if (!hit.directory) unknown.push_back(&hit);
  }
  ParallelFor(ReadersFor(scan_->index.folder()), unknown.size(), [&](size_t i) { FindBlocks(io, *unknown[i]); });
  for (const LeafHit& hit : leaves_) {
    const Run& run = *scan_->runs[hit.scan.run].coverage->run;
    for (const Hit& block : hit.blocks) {
      scan_->blocks.push_back(
          {hit.scan.run, Block{&run, hit.leaf.number, block.number, hit.directory}, block.ranges, block.whole});
    }
  }
}

// Damage that is found before the first row leaves costs only speed. So the blocks are read now, as many as fit in a
// modest buffer; the leaves of the others must at least be there.
void Candidate::Preload(const Io& io) {
  constexpr uint64_t kPreloadBytes = uint64_t{16} << 20;
  // Reading local bytes twice costs less than this much fresh memory.
  constexpr uint64_t kKeptLocalBytes = uint64_t{1} << 20;
  uint64_t bytes = 0;
  // Small runs, as refreshes make them, soon need no request at all. A process that asks only once pays nothing for it.
  constexpr size_t kSmallRunsPerCache = 32;
  std::vector<bool> keeps;
  for (const RunScan& scan : scan_->runs) {
    const Run& run = *scan.coverage->run;
    keeps.push_back(run.MarkSearched() && run.ref().bytes <= io.cache.capacity() / kSmallRunsPerCache);
  }
  ReadAhead ahead;
  std::vector<BlockScan*> loaded;
  std::vector<const Block*> probed;
  for (BlockScan& scan : scan_->blocks) {
    if (bytes < kPreloadBytes) {
      bytes += scan.block.StoredBytes(scan_->runs[scan.run].primitives);
      ahead.Expect(scan.block, scan_->runs[scan.run].primitives, keeps[scan.run]);
      loaded.push_back(&scan);
    } else if (probed.empty() || probed.back()->directory != scan.block.directory) {
      probed.push_back(&scan.block);
    }
  }
  ahead.Fetch(io);
  if (!IsRemote(scan_->index.folder())) {
    io.store.Announce(loaded.size(),
                      [&](size_t i) { return loaded[i]->block.PartWith(scan_->runs[loaded[i]->run].primitives); });
  }
  if (bytes > kKeptLocalBytes && !IsRemote(scan_->index.folder())) {
    Check(io, loaded);
  } else {
    for (BlockScan* scan : loaded) scan->block.Load(io.store, scan_->runs[scan->run].primitives, ahead);
  }
  PreloadFiles(io, loaded);
  ParallelFor(ReadersFor(scan_->index.folder()), probed.size(), [&](size_t i) {
    const std::string path = probed[i]->run->LeafPath(probed[i]->leaf);
    ReadingOwn(path, [&] { io.store.ReadRange(path, probed[i]->directory->pages.back().end(), 1); });
  });
}

void Candidate::Check(const Io& io, const std::vector<BlockScan*>& blocks) const {
  ParallelFor(io.host.threads(), (blocks.size() + kBlocksAtOnce - 1) / kBlocksAtOnce, [&](size_t task) {
    ReadAhead ahead;
    Block loaded;
    for (size_t i = task * kBlocksAtOnce; i < std::min(blocks.size(), (task + 1) * kBlocksAtOnce); ++i) {
      loaded.Become(blocks[i]->block);
      loaded.Load(io.store, scan_->runs[blocks[i]->run].primitives, ahead);
    }
  });
}

// The data files that entries point to are listed in the run's own file.
void Candidate::PreloadFiles(const Io& io, const std::vector<BlockScan*>& blocks) {
  constexpr uint64_t kFewFiles = 4 * RunHeader::kFilesPerSection;
  EntrySelector selector(io, *scan_);
  size_t listed_run = SIZE_MAX;
  for (BlockScan* block : blocks) {
    if (!scan_->runs[block->run].follows_pointers) continue;
    const Run& run = *block->block.run;
    if (run.header().file_count > kFewFiles) {
      selector.Select(*block);
    } else if (std::exchange(listed_run, block->run) != block->run) {
      for (uint32_t file = 0; file < run.header().file_count; file += RunHeader::kFilesPerSection) run.File(io, file);
    }
  }
}

void Candidate::FindRowsToFetch(const Io& io, std::vector<FileScan>& files) {
  const size_t tasks = (scan_->blocks.size() + kBlocksAtOnce - 1) / kBlocksAtOnce;
  const size_t threads = std::min(io.host.threads(), tasks);
  std::atomic<size_t> next_task = 0;
  std::mutex mutex;
  std::map<std::pair<size_t, uint32_t>, EntrySelector::File> by_number;
  ParallelFor(threads, threads, [&](size_t /*thread*/) {
    EntrySelector selector(io, *scan_);
    for (size_t task = next_task++; task < tasks; task = next_task++) {
      io.host.CheckInterrupt();
      selector.Expect(task * kBlocksAtOnce);
      for (BlockScan& block :
           scan_->blocks | std::views::drop(task * kBlocksAtOnce) | std::views::take(kBlocksAtOnce)) {
        if (scan_->runs[block.run].may_fetch) block.is_spent = selector.Select(block).empty();
      }
    }
    const std::scoped_lock lock(mutex);
    for (EntrySelector::File& file : selector.files()) {
      if (file.to_fetch.empty()) continue;
      EntrySelector::File& all = by_number[{file.run, file.number}];
      file.to_fetch.insert(file.to_fetch.end(), all.to_fetch.begin(), all.to_fetch.end());
      all = std::move(file);
    }
  });
  std::vector<EntrySelector::File*> found;
  found.reserve(by_number.size());
  for (auto& [number, file] : by_number) found.push_back(&file);
  const size_t first = files.size();
  files.resize(first + found.size());
  ParallelFor(threads, found.size(), [&](size_t i) {
    EntrySelector::File& one = *found[i];
    scan_->snapshot->Locate(one.file);
    const RunRef& run = scan_->state->runs[scan_->runs[one.run].coverage - scan_->coverage->runs.data()];
    files[first + i] = {std::make_shared<DataFile>(std::move(one.file)),
                        std::make_shared<Bitmap>(Bitmap::Of(std::move(one.to_fetch))),
                        StoredMapOf(scan_->index, run, one.number)};
  });
}

}  // namespace lakedex
