#include "jni/entries.h"

#include <algorithm>
#include <utility>

#include "jni/wire.h"

namespace lakedex::jni {
namespace {

// Where a leaf has a wanted column.
struct Stored {
  size_t first_primitive;
  size_t primitive_count;
  // The leaf has the whole map, of which one value is wanted.
  bool is_whole_map;
};

// `place` holds the column, or a struct or a map around it.
Stored StoredAt(const Layout& layout, size_t place, const Field& column) {
  const Field* field = &layout.columns()[place];
  const Term around = field->term();
  const Term term = column.term();
  size_t first = layout.FirstPrimitive(place);
  for (size_t step = around.path.size(); step < term.path.size(); ++step) {
    for (field = field->children.data(); field->id != term.path[step]; ++field) first += PrimitiveCount(*field);
  }
  return {first, PrimitiveCount(*field), around.entry != term.entry};
}

struct RunRead {
  const Run* run;
  // Nothing for a partition value.
  std::vector<std::optional<Stored>> columns;
  // Set if only the entries of these files count: each as its number and a DataFile.
  std::optional<std::string> files;
  bool needs_positions = false;
  // By field id: the primitive columns that the files' equality deletes compare.
  std::map<int, size_t> compared;
  std::vector<size_t> primitives;

  void ChoosePrimitives() {
    const Layout& layout = run->layout();
    // Something must say how many rows a block has, and the first primitive column of a hash layout has the bucket.
    std::set<size_t> wanted = {0};
    if (files) wanted.insert(layout.file_primitive());
    if (needs_positions) wanted.insert(layout.position_primitive());
    for (const auto& column : columns) {
      for (size_t i = 0; column && i < column->primitive_count; ++i) wanted.insert(column->first_primitive + i);
    }
    for (const auto& [id, primitive] : compared) wanted.insert(primitive);
    primitives.assign(wanted.begin(), wanted.end());
  }

  // LeafFormat.
  void PutFormat(std::string& out) const {
    PutString(out, run->index().PathOf(run->ref().stem));
    PutFlag(out, run->header().leaves_own_directories());
    PutVarint(out, run->layout().key_count());
    PutFlag(out, run->layout().order().buckets() > 0);
    PutVarint(out, run->layout().primitives().size());
    PutList(out, primitives, PutVarint);
  }

  void PutPlaceOf(std::string& out, size_t primitive) const {
    const auto found = std::ranges::find(primitives, primitive);
    PutZigzag(out, found == primitives.end() ? -1 : found - primitives.begin());
  }

  static void Put(std::string& out, const RunRead& read) {
    const Layout& layout = read.run->layout();
    PutList(out, read.primitives,
            [&](std::string& to, size_t primitive) { PutPrimitive(to, layout.primitives()[primitive]); });
    read.PutPlaceOf(out, layout.file_primitive());
    read.PutPlaceOf(out, layout.position_primitive());
    PutList(out, read.columns, [&](std::string& to, const std::optional<Stored>& column) {
      read.PutPlaceOf(to, column ? column->first_primitive : SIZE_MAX);
      PutFlag(to, column && column->is_whole_map);
    });
    PutList(out, read.compared, [&](std::string& to, const auto& column) {
      PutZigzag(to, column.first);
      read.PutPlaceOf(to, column.second);
    });
    read.PutFormat(out);
    PutFlag(out, read.files.has_value());
    if (read.files) PutString(out, *read.files);
  }

  // `dropped` and `equality` are as in PutDataFile.
  void AddFile(uint32_t number, const DataFile& file, size_t new_number, const Bitmap* dropped = nullptr,
               std::span<const size_t> equality = {}) {
    std::string encoded;
    PutDataFile(encoded, file, new_number, dropped, equality);
    PutVarint(files.value(), number);
    PutString(files.value(), encoded);
  }
};

uint64_t BucketOf(const Run& run, Key key) {
  return run.layout().order().buckets() > 0 ? static_cast<uint64_t>(key.front().integer()) : 0;
}

void PutLeaf(std::string& out, const Run& run, const LeafScan& scan) {
  const LeafInfo& leaf = run.header().leaves[scan.leaf];
  const KeyBounds& bounds = run.header().bounds;
  for (const uint64_t number : {scan.run, leaf.number, scan.rows, scan.stored_bytes, scan.plain_bytes,
                                BucketOf(run, bounds.First(scan.leaf)), BucketOf(run, bounds.Last(scan.leaf))}) {
    PutVarint(out, number);
  }
  leaf.directory.Encode(out);
  PutList(out, scan.blocks, [](std::string& to, const LeafScan::Span& span) {
    PutVarint(to, span.first);
    PutVarint(to, span.count);
  });
}

class BlockList {
 public:
  // `rows` is null for all of them. With `sends_bytes`, a loaded block is not read again.
  void Add(size_t run, const RunRead& read, const Block& block, const std::vector<uint32_t>* rows, bool sends_bytes) {
    if (std::exchange(directory_, block.directory) != block.directory)
      leaves_.push_back(block.run->LeafPath(block.leaf));
    const KeyBounds& bounds = block.directory->bounds;
    for (const uint64_t number :
         {run, leaves_.size() - 1, uint64_t{block.rows()}, BucketOf(*block.run, bounds.First(block.number)),
          BucketOf(*block.run, bounds.Last(block.number)), read.primitives.size()}) {
      PutVarint(blocks_, number);
    }
    std::string bodies;
    for (const size_t primitive : read.primitives) {
      const PageInfo& page = block.directory->PagesOf(block.number)[primitive];
      PutVarint(blocks_, page.body_offset());
      for (const uint32_t number : {page.stored_size, page.plain_size, page.slots}) PutVarint(blocks_, number);
      PutFixed(blocks_, page.crc);
      sends_bytes = sends_bytes && block.is_loaded() && block.offsets[primitive] != std::string::npos;
      if (sends_bytes) bodies.append(block.bytes, block.offsets[primitive], page.stored_size);
    }
    const bool is_partial = rows != nullptr && rows->size() < block.rows();
    PutFlag(blocks_, is_partial);
    if (is_partial) PutList(blocks_, *rows, PutVarint);
    PutFlag(blocks_, sends_bytes);
    if (sends_bytes) PutString(blocks_, bodies);
    ++count_;
  }

  void Put(std::string& out) const {
    PutList(out, leaves_, PutString);
    PutVarint(out, count_);
    out += blocks_;
  }

 private:
  std::shared_ptr<const LeafDirectory> directory_;
  std::vector<std::string> leaves_;
  std::string blocks_;
  size_t count_ = 0;
};

// For blocks that the driver does not look into: the files whose entries count, and their deletes.
void ListLiveFiles(const Io& io, const IndexScan& scan, const RunCoverage& coverage, EqualityList& equality,
                   RunRead& read) {
  read.files.emplace();
  for (uint32_t number = 0; number < coverage.files.size(); ++number) {
    if (!coverage.Owns(number)) continue;
    const DataFile file = read.run->File(io, number);
    if (!scan.filter.MayMatch(file)) continue;
    const FileDeletes deletes = scan.snapshot->DeletesOf(io, file);
    read.needs_positions = read.needs_positions || deletes.positions;
    // A scan that fetches nothing has each compared column in its entries, or in its files' partitions.
    for (const auto& set : deletes.equality) {
      for (const Field& column : set->columns) {
        if (read.compared.contains(column.id)) continue;
        if (const auto place = read.run->FindColumn(column))
          read.compared[column.id] = read.run->layout().FirstPrimitive(*place);
      }
    }
    read.AddFile(number, file, number, deletes.positions.get(), equality.Add(deletes));
  }
}

}  // namespace

void PutScannedEntries(std::string& out, const Io& io, const IndexScan& scan) {
  constexpr uint64_t kMostSentBytes = 512 << 10;
  uint64_t bytes = 0;
  for (const BlockScan& one : scan.blocks) bytes += one.block.StoredBytes(scan.runs[one.run].primitives);
  // The driver chooses the rows if it has their blocks anyway, or if fetches decide.
  const bool selects = scan.leaves.empty() &&
                       (std::ranges::all_of(scan.blocks, [](const BlockScan& one) { return one.block.is_loaded(); }) ||
                        std::ranges::any_of(scan.runs, &RunScan::may_fetch));
  EqualityList equality;
  std::vector<RunRead> reads;
  for (const RunScan& run : scan.runs) {
    RunRead& read = reads.emplace_back(RunRead{run.coverage->run.get()});
    for (size_t i = 0; i < run.columns.size(); ++i) {
      auto& stored = read.columns.emplace_back();
      if (!run.columns[i].empty())
        stored = StoredAt(read.run->layout(), run.columns[i][0].place, *scan.request->columns[i]);
      if (!stored) read.files.emplace();
    }
    if (!selects && run.follows_pointers) ListLiveFiles(io, scan, *run.coverage, equality, read);
    read.ChoosePrimitives();
  }
  BlockList blocks;
  std::set<std::pair<size_t, uint32_t>> listed;
  EntrySelector selector(io, scan);
  for (size_t i = 0; i < scan.blocks.size(); ++i) {
    if (selects && i % kBlocksAtOnce == 0) {
      io.host.CheckInterrupt();
      selector.Expect(i);
    }
    const BlockScan& one = scan.blocks[i];
    if (one.is_spent) continue;
    RunRead& read = reads[one.run];
    const std::vector<uint32_t>* rows = selects ? &selector.Select(one) : nullptr;
    if (rows != nullptr && rows->empty()) continue;
    for (size_t at = 0; rows != nullptr && read.files && at < rows->size(); ++at) {
      const uint32_t number = selector.decoder().FileAt((*rows)[at]);
      if (listed.emplace(one.run, number).second) read.AddFile(number, selector.FileAt((*rows)[at]), number);
    }
    blocks.Add(one.run, read, one.block, rows, bytes <= kMostSentBytes);
  }
  PutList(out, reads, RunRead::Put);
  equality.Put(out);
  blocks.Put(out);
  PutList(out, scan.leaves, [&](std::string& to, const LeafScan& leaf) { PutLeaf(to, *reads[leaf.run].run, leaf); });
}

void PutOldEntries(std::string& out, const EntrySource& source) {
  PutVarint(out, source.runs.size());
  size_t leaves = 0;
  for (const auto& [run, numbers] : source.runs) {
    RunRead read{.run = run.get(), .needs_positions = true};
    for (const Field& column : source.layout.table_columns()) {
      read.columns.emplace_back(StoredAt(run->layout(), run->FindColumn(column).value(), column));
    }
    read.files.emplace();
    for (uint32_t number = 0; number < numbers.size(); ++number) {
      if (numbers[number] == EntrySource::kDropped) continue;
      const auto& omission = source.files[numbers[number]].omission;
      const Bitmap omitted = omission ? omission->All() : Bitmap();
      read.AddFile(number, {}, numbers[number], &omitted);
    }
    read.ChoosePrimitives();
    RunRead::Put(out, read);
    leaves += run->header().leaves.size();
  }
  EqualityList().Put(out);
  BlockList().Put(out);
  PutVarint(out, leaves);
  for (size_t place = 0; place < source.runs.size(); ++place) {
    const Run& run = *source.runs[place].run;
    for (size_t number = 0; number < run.header().leaves.size(); ++number) {
      const LeafInfo& leaf = run.header().leaves[number];
      PutLeaf(out, run, {place, number, {{0, static_cast<uint32_t>(leaf.blocks)}}, leaf.rows, leaf.file.size});
    }
  }
}

}  // namespace lakedex::jni
