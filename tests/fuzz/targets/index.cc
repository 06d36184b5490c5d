// The target whose input is a home.

#include <numeric>

#include "folder.h"
#include "index/cover.h"
#include "index/pages/page_maps.h"
#include "index/runs/key_search.h"
#include "kinds/search/search.h"
#include "kinds/skipping/sketch_leaf.h"
#include "maintenance/erasure.h"
#include "maintenance/integrity.h"
#include "targets.h"

namespace lakedex::fuzz {
namespace {

void ReadEntries(const Io& io, const Run& run, size_t leaf, const KeySearch& search, KeyRanges ranges) {
  const Layout& layout = run.layout();
  std::vector<size_t> primitives(layout.primitives().size());
  std::iota(primitives.begin(), primitives.end(), 0);
  Block block{&run, leaf, 0, run.Directory(io, leaf)};
  const std::vector<Hit> hits = search.Within(block.directory->bounds, ranges);
  BlockDecoder decoder;
  std::vector<uint32_t> rows;
  for (; block.number < block.directory->block_count(); ++block.number) {
    block.Load(io.store, primitives);
    decoder.Open(block);
    for (const Hit& hit : hits) search.Rows(decoder, hit.ranges, true, rows);
    for (size_t row = 0; row < block.rows(); ++row) {
      decoder.FileAt(row);
      decoder.PositionAt(row);
      for (const size_t primitive : primitives) decoder.ScalarAt(primitive, row);
    }
  }
}

void ReadSketches(const Io& io, const Run& run, size_t leaf) {
  const skipping::SketchLeaf sketches(io, run, leaf);
  const std::vector<uint64_t> hashes = {0, UINT64_MAX / 2, UINT64_MAX};
  uint64_t bytes = 0;
  for (size_t key = 0; key < run.layout().key_count(); ++key)
    sketches.MayHold(key, ValueSet::NotNull(), &hashes, bytes);
  sketches.ReadAll();
}

void ReadRun(const Io& io, const Run& run) {
  for (uint32_t file = 0; file < run.header().file_count; ++file) {
    const DataFile listed = run.File(io, file);
    FormatName(listed.format);
    run.FindFile(io, listed);
    if (const auto omission = run.OmissionOf(file)) omission->All();
  }
  for (const auto& [tag, section] : run.header().tagged) run.ReadTagged(io, tag);
  Predicate predicate;
  std::vector<ColumnRef> keys;
  for (const Field& key : run.layout().table_keys()) {
    keys.push_back({key.term()});
    predicate[key.term()] = ValueSet::OneOf({ValueFor(key, 1), ValueFor(key, 7)});
  }
  for (const Field& column : run.layout().table_columns()) {
    column.TypeName();
    run.FindColumn(column);
  }
  if (run.layout().kind()->number() == search::Search::kNumber) return ReadTokens(io, run);
  if (!run.layout().kind()->stores_entries()) {
    for (size_t leaf = 0; leaf < run.header().leaves.size(); ++leaf) ReadSketches(io, run, leaf);
    return;
  }
  const std::vector<KeyRange> ranges = RangesOf(predicate, keys);
  const auto owned = run.layout().order().Search(predicate, ranges, run.layout());
  const KeySearch& search = *owned;
  for (const Hit& leaf : search.Leaves(run.header().bounds)) ReadEntries(io, run, leaf.number, search, leaf.ranges);
  const std::vector<KeyRange> everything(1);
  for (size_t leaf = 0; leaf < run.header().leaves.size(); ++leaf) ReadEntries(io, run, leaf, search, everything);
}

void ReadPageMaps(const Io& io, const PageMaps& maps) {
  for (uint32_t file = 0; file < 4; ++file) {
    const auto entry = maps.Find(io, file);
    if (!entry || entry->parts.empty()) continue;
    std::vector<uint64_t> numbers(std::min<uint64_t>(entry->parts.back().end, 100));
    std::iota(numbers.begin(), numbers.end(), 0);
    uint64_t bytes = 0;
    for (const auto& chunk : maps.Chunks(io, *entry, numbers, bytes))
      chunk->RangeOf(chunk->StretchOf(chunk->rows() - 1));
  }
}

}  // namespace

void FeedIndex(std::string_view input) {
  Folder folder(input);
  const Io io = folder.io();
  const Home home(Folder::kRoot);
  const auto state = home.Read(io);
  for (const auto& [name, registration] : state->indexes()) {
    const Index index = home.IndexOf(registration);
    const auto head = index.Head(io);
    head->ToJson();
    CheckFiles(io, index, *head);
    if (head->cover) Cover::Open(io, index, *head->cover);
    for (const RunRef& ref : head->runs) {
      if (ref.pages) ReadPageMaps(io, *PageMaps::Open(io, index, *ref.pages));
      ReadRun(io, *Run::Open(io, index, ref));
    }
    Erasure::Load(io, home, registration.table_id);
  }
}

}  // namespace lakedex::fuzz
