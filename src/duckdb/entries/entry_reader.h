#pragma once

#include <atomic>
#include <functional>

#include "duckdb/files/file_cursor.h"
#include "maintenance/engine.h"

namespace lakedex::duck {

// While entries are sorted, a row pointer is one integer: the file's number above the position.
constexpr int kPositionBits = 40;
constexpr int64_t PointerTo(uint64_t file, uint64_t position) {
  return static_cast<int64_t>((file << kPositionBits) | position);
}
constexpr uint64_t FileOfPointer(int64_t pointer) {
  return static_cast<uint64_t>(pointer) >> kPositionBits;
}
constexpr uint64_t PositionOfPointer(int64_t pointer) {
  return pointer & ((int64_t{1} << kPositionBits) - 1);
}

// Reads the entries of a source as chunks of the table's columns in its layout, then the row pointer. Thread-safe.
class EntryReader {
 public:
  using Consume = std::function<void(DataChunk& entries)>;

  // All three must outlive the reader. With `keeps_files_whole`, one thread reads all of a file, in order.
  EntryReader(ClientContext& context, const Io& io, const EntrySource& source, bool keeps_files_whole = false);

  size_t task_count() const { return source_.runs.empty() ? files_.size() : leaves_.size(); }
  // Reads tasks until none is left, or `pauses` says so. After a failure on one thread, the others stop too.
  void Drain(const Consume& consume, const std::function<bool()>& pauses = nullptr);
  bool is_drained() const { return next_task_ >= task_count(); }
  bool met_missing_ids() const { return files_.met_missing_ids(); }

 private:
  struct Leaf {
    const EntrySource::OldRun* run;
    size_t number;
  };

  void ReadFile(FileCursor& cursor, size_t task, DataChunk& chunk, const Consume& consume);
  void ReadLeaf(const Leaf& leaf, DataChunk& chunk, const Consume& consume);

  ClientContext& context_;
  const Io& io_;
  const EntrySource& source_;
  std::vector<Output> outputs_;
  // By file; null for most.
  std::vector<std::shared_ptr<const Bitmap>> omitted_;
  FileTasks files_;
  std::vector<Leaf> leaves_;
  std::atomic<size_t> next_task_ = 0;
};

}  // namespace lakedex::duck
