#include "duckdb/entries/entry_reader.h"

#include "duckdb/entries/assemble.h"

namespace lakedex::duck {

EntryReader::EntryReader(ClientContext& context, const Io& io, const EntrySource& source, bool keeps_files_whole)
    : context_(context),
      io_(io),
      source_(source),
      outputs_(OutputsOf(source.layout.table_columns())),
      files_(io.store, outputs_, source.on_missing, [this](size_t file) {
        return FileRead{std::make_shared<DataFile>(source_.files[file].file), {omitted_[file]}};
      }) {
  constexpr uint64_t kMostFiles = uint64_t{1} << (64 - kPositionBits);
  if (source.files.size() > kMostFiles) {
    Fail(ErrorKind::kUnsupported, "A run of more than ", kMostFiles, " data files is not supported.");
  }
  outputs_.push_back({Output::Kind::kPosition, LogicalType::BIGINT});
  files_.checks_ids = files_.reads_once = true;
  for (const auto& [file, omission] : source.files) {
    omitted_.push_back(omission ? std::make_shared<Bitmap>(omission->All()) : nullptr);
    if (source.runs.empty()) keeps_files_whole ? files_.AddWhole() : files_.Add(file);
  }
  for (const EntrySource::OldRun& old : source.runs) {
    for (size_t leaf = 0; leaf < old.run->header().leaves.size(); ++leaf) leaves_.push_back({&old, leaf});
  }
}

void EntryReader::Drain(const Consume& consume, const std::function<bool()>& pauses) {
  try {
    DataChunk chunk;
    chunk.Initialize(context_, TypesOf(outputs_));
    FileCursor cursor(context_, files_);
    for (size_t task = next_task_++; task < task_count(); task = next_task_++) {
      if (source_.runs.empty()) {
        ReadFile(cursor, task, chunk, consume);
      } else {
        ReadLeaf(leaves_[task], chunk, consume);
      }
      if (pauses && pauses()) break;
    }
  } catch (...) {
    next_task_ = task_count();
    throw;
  }
}

void EntryReader::ReadFile(FileCursor& cursor, size_t task, DataChunk& chunk, const Consume& consume) {
  const size_t file = files_.FileOf(task);
  Vector pointers(LogicalType::BIGINT);
  for (cursor.Open(task); cursor.Next(chunk);) {
    db::UnaryExecutor::Execute<int64_t, int64_t>(chunk.data.back(), pointers, chunk.size(),
                                                 [&](int64_t position) { return PointerTo(file, position); });
    chunk.data.back().Reference(pointers);
    consume(chunk);
  }
}

void EntryReader::ReadLeaf(const Leaf& leaf, DataChunk& chunk, const Consume& consume) {
  const Run& run = *leaf.run->run;
  const Layout& layout = run.layout();
  std::vector<size_t> columns;
  std::vector<size_t> primitives = {layout.file_primitive(), layout.position_primitive()};
  for (const Field& field : source_.layout.table_columns()) {
    columns.push_back(layout.Find(field.term()).value());
    for (size_t i = 0; i < PrimitiveCount(field); ++i) primitives.push_back(layout.FirstPrimitive(columns.back()) + i);
  }
  std::ranges::sort(primitives);
  Block block{&run, leaf.number, 0, run.Directory(io_, leaf.number)};
  BlockDecoder decoder;
  std::vector<uint32_t> rows;
  ReadAhead ahead;
  for (; block.number < block.directory->block_count(); ++block.number) ahead.Expect(block, primitives);
  ahead.Fetch(io_);
  for (block.number = 0; block.number < block.directory->block_count(); ++block.number) {
    io_.host.CheckInterrupt();
    block.Load(io_.store, primitives, ahead);
    decoder.Open(block);
    chunk.Reset();
    rows.clear();
    auto* pointers = MutableData<int64_t>(chunk.data.back());
    for (uint32_t row = 0; row < block.rows(); ++row) {
      const int64_t file = leaf.run->numbers[decoder.FileAt(row)];
      if (file == EntrySource::kDropped || (omitted_[file] && omitted_[file]->Contains(decoder.PositionAt(row)))) {
        continue;
      }
      pointers[rows.size()] = PointerTo(file, decoder.PositionAt(row));
      rows.push_back(row);
    }
    for (size_t i = 0; i < columns.size(); ++i) Assemble(decoder, columns[i], rows, chunk.data[i], 0);
    SetRows(chunk, rows.size());
    if (!rows.empty()) consume(chunk);
  }
}

}  // namespace lakedex::duck
