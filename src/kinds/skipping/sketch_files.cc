#include "kinds/skipping/sketch_files.h"

#include "common/parallel.h"
#include "kinds/skipping/bloom.h"
#include "kinds/skipping/skipping.h"

namespace lakedex::skipping {
namespace {

// Workers give a Bloom filter, and the few values that decide the rest of a sketch. Spark's are in Sketches.scala.
std::optional<std::vector<FileSketches>> SketchOnWorkers(const Workspace& work, const Skipping& kind,
                                                         const EntrySource& source) {
  std::string parameters;
  PutVarint(parameters, kind.sketches().size());
  for (const uint8_t set : kind.sketches()) PutVarint(parameters, set);
  PutFixed(parameters, bloom::BytesPerValue(kind.false_positive_rate()));
  PutVarint(parameters, SketchBuilder::kLongestList);
  const auto answer = work.engine.RunOnWorkers(work.io, "sketch", source, parameters);
  if (!answer) return std::nullopt;
  // A file without rows has no answer.
  std::vector<FileSketches> sketches(source.files.size(), FileSketches(kind.sketches().size()));
  for (ByteReader in(*answer); !in.done();) {
    FileSketches& of_file = sketches.at(in.Varint());
    for (size_t key = 0; key < of_file.size(); ++key) {
      SketchBuilder builder(kind.sketches()[key], kind.false_positive_rate());
      for (size_t count = in.Length(); count > 0; --count) builder.Add(Scalar::Decode(in));
      of_file[key] = std::move(builder).Finish();
      of_file[key].bloom = in.String();
    }
  }
  return sketches;
}

FileSketches SketchHere(Engine& engine, const Skipping& kind, const EntrySource& source, const RunFile& one) {
  const Bitmap omitted = one.omission ? one.omission->All() : Bitmap();
  std::vector<SketchBuilder> builders;
  builders.reserve(kind.sketches().size());
  for (const uint8_t set : kind.sketches()) builders.emplace_back(set, kind.false_positive_rate());
  engine.ReadRows(one.file, source.layout.columns(), source.on_missing,
                  [&](uint64_t position, std::span<const Scalar> row) {
                    if (one.omission && omitted.Contains(position)) return;
                    for (size_t key = 0; key < row.size(); ++key) builders[key].Add(row[key]);
                  });
  engine.FinishRows(one.file.rows);
  FileSketches sketches;
  for (SketchBuilder& builder : builders) sketches.push_back(std::move(builder).Finish());
  return sketches;
}

}  // namespace

std::vector<FileSketches> SketchFiles(const Workspace& work, const EntrySource& source) {
  const auto& kind = dynamic_cast<const Skipping&>(*source.layout.kind());
  if (auto sketches = SketchOnWorkers(work, kind, source)) return std::move(*sketches);
  std::vector<FileSketches> sketches(source.files.size());
  ParallelFor(work.engine.threads(), sketches.size(), [&](size_t file) {
    work.engine.CheckInterrupt();
    sketches[file] = SketchHere(work.engine, kind, source, source.files[file]);
  });
  return sketches;
}

}  // namespace lakedex::skipping
