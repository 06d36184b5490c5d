#include "duckdb/files/file_cursor.h"

#include <algorithm>

#include "duckdb/base/values.h"

namespace lakedex::duck {

void FileTasks::Add(const DataFile& file) {
  const uint64_t rows = file.format == FileFormat::kParquet ? file.rows : 0;
  constexpr uint64_t kRowsPerSlice = 100'000;
  constexpr uint64_t kMostSlices = 64;
  AddSliced(std::clamp<uint64_t>(rows / kRowsPerSlice, 1, kMostSlices));
}

void FileTasks::AddFetch(Fetches& fetches, size_t fetch, size_t portions) {
  Shared& shared = AddSliced(portions);
  shared.fetches = &fetches;
  shared.fetch = fetch;
}

FileTasks::Shared& FileTasks::AddSliced(size_t slices) {
  for (size_t slice = 0; slice < slices; ++slice) tasks_.push_back({files_.size(), slice});
  files_.emplace_back().slices = slices;
  return files_.back();
}

FileCursor::FileCursor(ClientContext& context, FileTasks& tasks)
    : context_(context), tasks_(tasks), filters_(context, tasks.outputs_) {}

void FileCursor::Open(size_t task) {
  const auto [number, slice] = tasks_.tasks_[task];
  FileTasks::Shared& shared = tasks_.files_[number];
  has_rows_ = is_in_group_ = false;
  scan_.reset();
  file_.reset();
  const bool is_by_page = shared.fetches != nullptr && shared.fetches->WayOf(shared.fetch) == FetchWay::kPages;
  is_by_page ? OpenPortion(number, slice) : OpenShared(number, slice);
  if (!file_) return;
  if (file_->is_parquet()) {
    groups_ = is_by_page ? file_->RowGroups(0, 1) : file_->RowGroups(slice, shared.slices);
    std::ranges::reverse(groups_);
    if (groups_.empty()) return;
    scan_ = std::make_unique<RowGroupScan>(context_, file_->parquet());
  }
  has_rows_ = true;
  // For a wide row, making full vectors takes longer than the fetch.
  const auto& fetched = file_->read().fetched;
  const idx_t capacity = std::min<idx_t>(fetched ? fetched->positions.size() : SIZE_MAX, STANDARD_VECTOR_SIZE);
  if (raw_.GetTypes() == file_->raw_types() && capacity <= raw_capacity_) return;
  raw_.Destroy();
  raw_.Initialize(context_, file_->raw_types(), raw_capacity_ = capacity);
}

void FileCursor::OpenShared(size_t number, size_t slice) {
  FileTasks::Shared& shared = tasks_.files_[number];
  const std::scoped_lock lock(shared.mutex);
  if (!shared.opened) {
    const FileRead read = tasks_.describe_(number);
    const bool only_counts = std::ranges::all_of(
        tasks_.outputs_, [](const Output& output) { return output.kind == Output::Kind::kNothing; });
    if (only_counts && read.file->rows_are_exact && read.deletes.equality.empty() && !read.only) {
      const uint64_t deleted = read.deletes.positions ? read.deletes.positions->CountIn(0, read.file->rows) : 0;
      rows_to_count_ = slice == 0 ? read.file->rows - deleted : 0;
      return;
    }
    shared.opened = OpenFile(read);
  }
  file_ = ++shared.started == shared.slices ? std::move(shared.opened) : shared.opened;
}

void FileCursor::OpenPortion(size_t number, size_t portion) {
  const FileTasks::Shared& shared = tasks_.files_[number];
  auto fetched = std::make_shared<Fetches::Portion>(shared.fetches->Take(shared.fetch, portion));
  bytes_read_ += shared.fetches->TakeBytesRead();
  FileRead read = tasks_.describe_(number);
  if (fetched->excerpt) {
    read = {read.file, {nullptr, std::move(read.deletes.equality)}, nullptr, std::move(fetched)};
  } else {
    read.only = std::make_shared<Bitmap>(Bitmap::Of(std::move(fetched->positions)));
  }
  file_ = OpenFile(read);
}

std::shared_ptr<const OpenedFile> FileCursor::OpenFile(const FileRead& read) {
  auto file = Parsing(read.file->path, [&] {
    return std::make_shared<OpenedFile>(context_, tasks_.store_, read, tasks_.outputs_, tasks_.on_missing_);
  });
  if (!read.fetched) bytes_read_ += file->is_parquet() ? file->parquet().footer_bytes() : read.file->bytes;
  if (tasks_.checks_ids && LacksIds(file->columns())) tasks_.met_missing_ids_ = true;
  return file;
}

bool FileCursor::Next(DataChunk& chunk) {
  chunk.Reset();
  if (rows_to_count_ > 0) {
    SetRows(chunk, std::min<uint64_t>(rows_to_count_, STANDARD_VECTOR_SIZE));
    rows_to_count_ -= chunk.size();
    for (Vector& nothing : chunk.data) Repeat(Value(nothing.GetType()), chunk.size(), nothing);
    return true;
  }
  while (has_rows_) {
    has_rows_ = ReadRaw();
    if (!has_rows_) break;
    Parsing(file_->read().file->path, [&] { Convert(chunk); });
    if (chunk.size() > 0) return true;
    chunk.Reset();
  }
  if (tasks_.reads_once && file_ && file_->is_parquet()) Uncache(context_, file_->parquet().reader().GetFileName());
  return false;
}

bool FileCursor::ReadRaw() {
  while (!file_->is_parquet()) {
    if (IsInterrupted(context_)) throw db::InterruptException();
    if (!Parsing(file_->read().file->path, [&] { return file_->NextRows(raw_); })) return false;
    if (raw_.size() > 0) return true;
  }
  while (is_in_group_ || !groups_.empty()) {
    if (IsInterrupted(context_)) throw db::InterruptException();
    is_in_group_ = (is_in_group_ || StartNextGroup()) && scan_->Next(raw_);
    if (is_in_group_ && raw_.size() > 0) return true;
  }
  return false;
}

bool FileCursor::StartNextGroup() {
  const idx_t group = groups_.back();
  groups_.pop_back();
  if (!scan_->Start(group, raw_)) return false;
  if (!file_->read().fetched) bytes_read_ += file_->StoredBytes(group);
  return true;
}

void FileCursor::Convert(DataChunk& chunk) {
  const DataFile& file = *file_->read().file;
  file_->RestorePositions(raw_);
  SetRows(chunk, raw_.size());
  for (size_t i = 0; i < chunk.ColumnCount(); ++i) {
    Vector& result = chunk.data[i];
    const OpenedFile::Source& source = file_->sources()[i];
    switch (const Output::Kind kind = tasks_.outputs_[i].kind) {
      case Output::Kind::kColumn:
        try {
          source.Apply(raw_, result);
        } catch (const db::ConversionException& failure) {
          throw db::ConversionException(Concat("The column ", Quote(tasks_.outputs_[i].field->name), " of ",
                                               Quote(file.path), " does not fit the table's type, ",
                                               result.GetType().ToString(), ": ", db::ErrorData(failure).RawMessage()));
        }
        break;
      case Output::Kind::kPosition:
        result.Reference(raw_.data[file_->position_input()]);
        break;
      case Output::Kind::kFileName:
        Repeat(Value(tasks_.display_path ? tasks_.display_path(file) : file.path), raw_.size(), result);
        break;
      case Output::Kind::kNothing:
        Repeat(Value(result.GetType()), raw_.size(), result);
        break;
      default:
        FillLineage(source, kind == Output::Kind::kRowId, result);
    }
  }
  Survivors survivors(chunk.size());
  DropEqualityDeleted(survivors);
  for (size_t i = 0; i < chunk.ColumnCount(); ++i) {
    if (!file_->sources()[i].is_filtered) filters_.Apply(i, chunk, survivors);
  }
  survivors.ApplyTo(chunk);
}

// A row has the value that its file stores, else the one that it inherits. As in the official reader, the sequence
// number is inherited in every format version.
void FileCursor::FillLineage(const OpenedFile::Source& stored, bool is_row_id, Vector& result) {
  const DataFile& file = *file_->read().file;
  Vector values(LogicalType::BIGINT);
  stored.Apply(raw_, values);
  if (is_row_id && !file.first_row_id) return result.Reference(values);
  const ScalarReader own(values, raw_.size());
  const ScalarReader positions(is_row_id ? raw_.data[file_->position_input()] : values, raw_.size());
  auto* out = MutableData<int64_t>(result);
  for (idx_t row = 0; row < raw_.size(); ++row) {
    const Int128 inherited = is_row_id ? *file.first_row_id + positions.At(row).integer() : file.sequence;
    const Scalar value = own.At(row);
    out[row] = static_cast<int64_t>(value.is_null() ? inherited : value.integer());
  }
}

void FileCursor::DropEqualityDeleted(Survivors& survivors) {
  const FileRead& read = file_->read();
  std::string encoded;
  for (size_t set = 0; set < read.deletes.equality.size(); ++set) {
    const EqualityDeletes& deletes = *read.deletes.equality[set];
    std::deque<Vector> vectors;
    std::deque<ScalarReader> columns;
    for (size_t i = 0; i < deletes.columns.size(); ++i) {
      file_->equality_sources()[set][i].Apply(raw_, vectors.emplace_back(TypeOf(deletes.columns[i]), nullptr));
      columns.emplace_back(vectors.back(), raw_.size());
    }
    survivors.KeepIf([&](idx_t row) {
      encoded.clear();
      for (const ScalarReader& column : columns) column.At(row).Encode(encoded);
      return !deletes.Removes(encoded, read.file->sequence);
    });
  }
}

}  // namespace lakedex::duck
