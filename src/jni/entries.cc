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
  // Set if only the entries of these files count: by number, each as a DataFile.
  std::optional<std::map<uint32_t, std::string>> files;
  bool needs_positions = false;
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
    primitives.assign(wanted.begin(), wanted.end());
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
    PutFlag(out, read.files.has_value());
    if (!read.files) return;
    PutList(out, *read.files, [](std::string& to, const auto& numbered) {
      PutVarint(to, numbered.first);
      to += numbered.second;
    });
  }
};

class BlockList {
 public:
  // `rows` is null for all of them. With `sends_bytes`, a loaded block is not read again.
  void Add(size_t run, const RunRead& read, const Block& block, const std::vector<uint32_t>* rows, bool sends_bytes) {
    if (std::exchange(directory_, block.directory) != block.directory)
      leaves_.push_back(block.run->LeafPath(block.leaf));
    const bool is_hashed = block.run->layout().order().buckets() > 0;
    const auto bucket = [&](Key key) { return is_hashed ? static_cast<uint64_t>(key.front().integer()) : 0; };
    const KeyBounds& bounds = block.directory->bounds;
    for (const uint64_t number : {run, leaves_.size() - 1, uint64_t{block.rows()}, bucket(bounds.First(block.number)),
                                  bucket(bounds.Last(block.number)), read.primitives.size()}) {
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

  void Put(std::string& out, const std::vector<RunRead>& runs) const {
    PutList(out, runs, RunRead::Put);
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

// For blocks that the driver does not look into: the files whose entries count, and their deleted positions.
void ListLiveFiles(const Io& io, const IndexScan& scan, const RunCoverage& coverage, RunRead& read) {
  read.files.emplace();
  for (uint32_t number = 0; number < coverage.files.size(); ++number) {
    if (!coverage.Owns(number)) continue;
    const DataFile file = read.run->File(io, number);
    if (!scan.filter.MayMatch(file)) continue;
    const auto deleted = scan.snapshot->DeletesOf(io, file).positions;
    read.needs_positions = read.needs_positions || deleted;
    PutDataFile((*read.files)[number], file, number, deleted.get());
  }
}

}  // namespace

void PutScannedEntries(std::string& out, const Io& io, const IndexScan& scan) {
  constexpr uint64_t kMostSentBytes = 512 << 10;
  uint64_t bytes = 0;
  for (const BlockScan& one : scan.blocks) bytes += one.block.StoredBytes(scan.runs[one.run].primitives);
  // The driver chooses the rows if it has their blocks anyway, or if equality deletes or fetches decide.
  const bool selects = std::ranges::all_of(scan.blocks, [](const BlockScan& one) { return one.block.is_loaded(); }) ||
                       std::ranges::any_of(scan.runs, &RunScan::may_fetch) ||
                       !scan.snapshot->Deletes(io).equality_field_ids.empty();
  std::vector<RunRead> reads;
  for (const RunScan& run : scan.runs) {
    RunRead& read = reads.emplace_back(RunRead{run.coverage->run.get()});
    for (size_t i = 0; i < run.columns.size(); ++i) {
      auto& stored = read.columns.emplace_back();
      if (!run.columns[i].empty())
        stored = StoredAt(read.run->layout(), run.columns[i][0].place, *scan.request->columns[i]);
      if (!stored) read.files.emplace();
    }
    if (!selects && run.follows_pointers) ListLiveFiles(io, scan, *run.coverage, read);
    read.ChoosePrimitives();
  }
  BlockList blocks;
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
      const auto [file, is_new] = read.files->try_emplace(selector.decoder().FileAt((*rows)[at]));
      if (is_new) PutDataFile(file->second, selector.FileAt((*rows)[at]), file->first);
    }
    blocks.Add(one.run, read, one.block, rows, bytes <= kMostSentBytes);
  }
  blocks.Put(out, reads);
}

void PutOldEntries(std::string& out, const Io& io, const EntrySource& source) {
  std::vector<RunRead> reads;
  BlockList blocks;
  for (const auto& [run, numbers] : source.runs) {
    RunRead& read = reads.emplace_back(RunRead{.run = run.get(), .needs_positions = true});
    for (const Field& column : source.layout.table_columns()) {
      read.columns.emplace_back(StoredAt(run->layout(), run->FindColumn(column).value(), column));
    }
    read.files.emplace();
    for (uint32_t number = 0; number < numbers.size(); ++number) {
      if (numbers[number] == EntrySource::kDropped) continue;
      const auto& omission = source.files[numbers[number]].omission;
      const Bitmap omitted = omission ? omission->All() : Bitmap();
      PutDataFile((*read.files)[number], {}, numbers[number], &omitted);
    }
    read.ChoosePrimitives();
    for (size_t leaf = 0; leaf < run->header().leaves.size(); ++leaf) {
      for (Block block{run.get(), leaf, 0, run->Directory(io, leaf)}; block.number < block.directory->block_count();
           ++block.number) {
        blocks.Add(reads.size() - 1, read, block, nullptr, false);
      }
    }
  }
  blocks.Put(out, reads);
}

}  // namespace lakedex::jni
