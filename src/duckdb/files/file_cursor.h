#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <mutex>

#include "duckdb/files/opened_file.h"

namespace lakedex::duck {

// Data files to read, cut into tasks so that threads share a large one. Thread-safe.
class FileTasks {
 public:
  // Gives a file's deletes when the file is opened.
  using Describe = std::function<FileRead(size_t file)>;

  // `store` and `outputs` must outlive the tasks.
  FileTasks(Store& store, const std::vector<Output>& outputs, MissingColumnPolicy on_missing, Describe describe)
      : store_(store), outputs_(outputs), on_missing_(on_missing), describe_(std::move(describe)) {}

  // These add the next file, before any task is read.
  void Add(const DataFile& file);
  void AddWhole() { Add({}); }
  // It has a task for each portion of that fetch. `fetches` must outlive the tasks.
  void AddFetch(Fetches& fetches, size_t fetch, size_t portions);
  size_t size() const { return tasks_.size(); }
  size_t FileOf(size_t task) const { return tasks_[task].file; }
  // With `checks_ids`: whether a file that was opened lacks field ids.
  bool met_missing_ids() const { return met_missing_ids_; }

  bool checks_ids = false;
  // As for a build, whose files are not worth caching.
  bool reads_once = false;
  // Takes the place of the path in the file name output.
  std::function<std::string(const DataFile&)> display_path;

 private:
  friend class FileCursor;

  struct Task {
    size_t file;
    size_t slice;
  };

  struct Shared {
    size_t slices = 1;
    size_t started = 0;
    Fetches* fetches = nullptr;
    size_t fetch = 0;
    std::mutex mutex;
    std::shared_ptr<const OpenedFile> opened;
  };

  Shared& AddSliced(size_t slices);

  Store& store_;
  const std::vector<Output>& outputs_;
  MissingColumnPolicy on_missing_;
  Describe describe_;
  std::vector<Task> tasks_;
  std::deque<Shared> files_;
  std::atomic<bool> met_missing_ids_ = false;
};

// Reads the live rows of one task after another. One for each thread.
class FileCursor {
 public:
  FileCursor(ClientContext& context, FileTasks& tasks);

  void Open(size_t task);
  // Fills `chunk`, which has the outputs' types, with at least one row, or returns false at the task's end.
  bool Next(DataChunk& chunk);
  // Since the last call: the footers, the pages that were fetched, and the column chunks of the row groups that
  // statistics did not rule out.
  uint64_t TakeBytesRead() { return std::exchange(bytes_read_, 0); }

 private:
  // These set `file_`, unless there is nothing to read.
  void OpenShared(size_t number, size_t slice);
  void OpenPortion(size_t number, size_t portion);
  std::shared_ptr<const OpenedFile> OpenFile(const FileRead& read);
  bool ReadRaw();
  bool StartNextGroup();
  void Convert(DataChunk& chunk);
  void FillLineage(const OpenedFile::Source& stored, bool is_row_id, Vector& result);
  void DropEqualityDeleted(Survivors& survivors);

  ClientContext& context_;
  FileTasks& tasks_;
  OutputFilters filters_;
  std::shared_ptr<const OpenedFile> file_;
  // Declared after the file, since it points into it.
  std::unique_ptr<RowGroupScan> scan_;
  // The row groups that are left, last first.
  db::vector<idx_t> groups_;
  DataChunk raw_;
  idx_t raw_capacity_ = 0;
  // For a task that only counts, and so need not open its file.
  uint64_t rows_to_count_ = 0;
  bool has_rows_ = false;
  bool is_in_group_ = false;
  uint64_t bytes_read_ = 0;
};

}  // namespace lakedex::duck
