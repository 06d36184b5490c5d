#include "maintenance/sketching.h"

#include "common/parallel.h"
#include "index/skipping/sketch_leaf.h"

namespace lakedex {
namespace {

uint64_t KeptRows(const RunFile& one) {
  return one.file.rows - (one.omission ? one.omission->All().CountIn(0, one.file.rows) : 0);
}

bool OmitAlike(const Omission* left, const Omission* right) {
  if (left == nullptr || right == nullptr) return left == right;
  return left->All().size() == right->All().size() && left->All().ContainsAll(right->All());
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
    for (FileSketches& sketches : work.engine.Sketch(work.io, some)) visit(first++, std::move(sketches));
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

}  // namespace

std::vector<FileSketches> Engine::Sketch(const Io& /*io*/, const EntrySource& source) {
  const Arrangement& arrangement = source.layout.arrangement();
  std::vector<FileSketches> sketches(source.files.size());
  ParallelFor(threads(), sketches.size(), [&](size_t file) {
    CheckInterrupt();
    const RunFile& one = source.files[file];
    const Bitmap omitted = one.omission ? one.omission->All() : Bitmap();
    std::vector<SketchBuilder> builders;
    builders.reserve(arrangement.sketches.size());
    for (const uint8_t kinds : arrangement.sketches) builders.emplace_back(kinds, arrangement.false_positive_rate);
    ReadRows(one.file, source.layout.columns(), source.on_missing, [&](uint64_t position, std::span<const Scalar> row) {
      if (one.omission && omitted.Contains(position)) return;
      for (size_t key = 0; key < row.size(); ++key) builders[key].Add(row[key]);
    });
    for (SketchBuilder& builder : builders) sketches[file].push_back(std::move(builder).Finish());
  });
  return sketches;
}

void WriteSketches(const Workspace& work, const EntrySource& source, RunWriter& run) {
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
}

std::vector<Digest> SketchDigests(const Workspace& work, const EntrySource& source) {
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

}  // namespace lakedex
