#include "index/calendar.h"
#include "kinds/skipping/bloom.h"
#include "kinds/skipping/sketch_files.h"
#include "kinds/skipping/sketch_leaf.h"
#include "kinds/skipping/skipping.h"

namespace lakedex::skipping {
namespace {

uint64_t KeptRows(const RunFile& one) {
  return one.file.rows - (one.omission ? one.omission->All().CountIn(0, one.file.rows) : 0);
}

using SketchVisitor = std::function<void(size_t file, FileSketches sketches)>;

void SketchTable(const Workspace& work, const EntrySource& source, const SketchVisitor& visit) {
  constexpr uint64_t kValuesAtOnce = 64'000'000;
  constexpr size_t kFilesAtOnce = 1024;
  EntrySource some{source.layout, source.on_missing};
  for (size_t first = 0; first < source.files.size(); some.files.clear()) {
    for (uint64_t values = 0; first + some.files.size() < source.files.size() &&
                              ((values < kValuesAtOnce && some.files.size() < kFilesAtOnce) ||
                               some.files.size() < work.engine.files_at_once());) {
      values += some.files.emplace_back(source.files[first + some.files.size()]).file.rows * source.layout.key_count();
    }
    for (FileSketches& sketches : SketchFiles(work, some)) visit(first++, std::move(sketches));
  }
}

// A sketch cannot forget a value, so a file that now omits other rows is read again.
void SketchRuns(const Workspace& work, const EntrySource& source, const SketchVisitor& visit) {
  for (const auto& [run, numbers] : source.runs) {
    uint32_t number = 0;
    for (size_t leaf = 0; leaf < run->header().leaves.size(); ++leaf) {
      work.io.host.CheckInterrupt();
      std::vector<std::pair<size_t, FileSketches>> kept;
      std::vector<size_t> outdated;
      EntrySource again{source.layout, source.on_missing};
      for (FileSketches& sketches : SketchLeaf(work.io, *run, leaf).ReadAll()) {
        const auto omission = run->OmissionOf(number);
        const int64_t file = numbers.at(number++);
        if (file == EntrySource::kDropped) continue;
        if (!OmitAlike(omission.get(), source.files[file].omission.get())) {
          outdated.push_back(kept.size());
          again.files.push_back(source.files[file]);
        }
        kept.emplace_back(file, std::move(sketches));
      }
      SketchTable(work, again, [&](size_t i, FileSketches fresh) { kept[outdated[i]].second = std::move(fresh); });
      for (auto& [file, sketches] : kept) visit(file, std::move(sketches));
    }
  }
}

// In the order of `source.files`.
void VisitSketches(const Workspace& work, const EntrySource& source, const SketchVisitor& visit) {
  (source.runs.empty() ? SketchTable : SketchRuns)(work, source, visit);
}

bool MayHold(const Sketch& sketch, const ValueSet& wanted) {
  const auto passes_filter = [&](const Range& range) {
    if (sketch.bloom.empty() || !range.is_point() || range.low.is_null()) return true;
    const uint64_t hash = bloom::HashOf(range.low);
    const uint64_t block = bloom::StretchOf(hash, sketch.bloom.size() / bloom::kBlockBytes);
    return bloom::BlockMayHave(sketch.bloom.data() + (block * bloom::kBlockBytes), hash);
  };
  return std::ranges::any_of(wanted.ranges(),
                             [&](const Range& range) { return sketch.values.Overlaps(range) && passes_filter(range); });
}

}  // namespace

// It holds only some files' sketches at a time.
bool Skipping::Write(const Workspace& work, const EntrySource& source, RunWriter& run) const {
  // A lookup reads a page of each leaf, which has about a kilobyte of each file.
  constexpr size_t kFilesPerLeaf = 2048;
  constexpr size_t kBytesPerLeaf = size_t{128} << 20;
  std::vector<FileSketches> files;
  uint64_t rows = 0;
  size_t bytes = 0;
  VisitSketches(work, source, [&](size_t file, FileSketches sketches) {
    for (const Sketch& sketch : sketches)
      bytes += sketch.bloom.size() + (sketch.values.ranges().size() * sizeof(Range));
    for (size_t key = 0; key < sketches.size(); ++key) {
      if (sketches[key].least_integer < ModernFrom(source.layout.columns()[key])) run.NoteAncient();
    }
    rows += KeptRows(source.files[file]);
    files.push_back(std::move(sketches));
    if (files.size() < kFilesPerLeaf && bytes < kBytesPerLeaf && file + 1 < source.files.size()) return;
    SketchLeaf::Write(files, rows, run);
    files.clear();
    rows = bytes = 0;
  });
  // Sketching does not tell whether the name mapping was needed, only whether there is one.
  return source.runs.empty() && source.on_missing == MissingColumnPolicy::kFill;
}

std::vector<Digest> Skipping::Digests(const Workspace& work, const EntrySource& source) const {
  std::vector<Digest> digests(source.files.size());
  VisitSketches(work, source, [&](size_t file, const FileSketches& sketches) {
    std::string bytes;
    for (const Sketch& sketch : sketches) {
      sketch.EncodeValues(bytes);
      PutString(bytes, sketch.bloom);
    }
    digests[file] = {KeptRows(source.files[file]), Fingerprint(bytes)};
  });
  return digests;
}

void Skipping::VisitItems(const Io& io, const Run& run, size_t leaf, const std::vector<size_t>& /*columns*/,
                          const ItemVisitor& visit) const {
  io.host.CheckInterrupt();
  uint32_t file = 0;
  for (const LeafInfo& earlier : std::span(run.header().leaves).first(leaf)) file += earlier.blocks;
  for (const FileSketches& sketches : SketchLeaf(io, run, leaf).ReadAll()) {
    visit(file++, std::nullopt, [&](size_t key, const ValueSet& values) { return MayHold(sketches.at(key), values); });
  }
}

// Bloom filters alone do not tell, so the planner does not trust those of an unchecked run with ancient values.
bool Skipping::HasAncient(const Io& io, const Run& run, size_t leaf) const {
  for (size_t key = 0; key < sketches_.size(); ++key) {
    const PrimitiveColumn& primitive = run.layout().primitives()[key];
    if (!IsTime(primitive) || sketches_[key] == kBloom) continue;
    uint64_t bytes = 0;
    const auto holders = SketchLeaf(io, run, leaf).MayHold(key, AncientIn(primitive), nullptr, bytes);
    if (std::count(holders.begin(), holders.end(), true) > 0) return true;
  }
  return false;
}

}  // namespace lakedex::skipping
