#pragma once

#include "index/pages/packed_map.h"
#include "maintenance/exchange.h"
#include "planner/request.h"
#include "table/io.h"

namespace lakedex {

// Entries to read: from data files, from existing runs, or both.
struct EntrySource {
  static constexpr int64_t kDropped = -1;

  struct OldRun {
    std::shared_ptr<const Run> run;
    // For each of its files, the place in `files`, or kDropped.
    std::vector<int64_t> numbers;
  };

  Layout layout;
  MissingColumnPolicy on_missing = MissingColumnPolicy::kFill;
  // The entries point to these, and leave out their omitted rows.
  std::vector<RunFile> files;
  // If there are none, the entries are read from `files` themselves. Each holds all the columns of `layout`.
  std::vector<OldRun> runs;
};

// Stands for all the entries of one data file, whatever their order and the file's number.
struct Digest {
  uint64_t rows = 0;
  uint64_t hash_sum = 0;

  bool operator==(const Digest&) const = default;
};

// A leaf to compare with its checksums.
struct LeafCheck {
  std::string path;
  Section file;
  std::string directory_path;
  Section directory;
};

// What maintenance needs from the engine that it runs in.
class Engine : public Host {
 public:
  // Puts the entries in the layout's order, within the engine's memory limit, and writes them as the leaves of `run`.
  // Returns whether some data file was read through the name mapping.
  virtual bool WriteSorted(const Io& io, const EntrySource& source, RunWriter& run) = 0;
  // One for each of `source.files`.
  virtual std::vector<Digest> Digests(const Io& io, const EntrySource& source) = 0;
  // Has an engine with workers run a kind's own task on the rows of `source`, and gives their answer. Else nothing, and
  // the kind reads the rows itself.
  virtual std::optional<std::string> RunOnWorkers(const Io& /*io*/, std::string_view /*task*/,
                                                  const EntrySource& /*source*/, std::string_view /*parameters*/) {
    return std::nullopt;
  }
  // Runs the first step of the kind's ExchangeTasks on `source.files`, which may be none. `io` and `source` must
  // outlive the result.
  virtual std::unique_ptr<Exchange> Scatter(const Io& io, const EntrySource& source, size_t partitions) = 0;
  // MapFiles, on its workers if it has any.
  virtual std::vector<std::optional<PackedMap>> MapPages(const Io& io, std::span<const DataFile> files,
                                                         bool walks_remote) {
    return MapFiles(io, files, walks_remote);
  }
  // ProblemsOf these leaves, if it has workers that find them sooner.
  virtual std::optional<std::vector<std::string>> CheckOnWorkers(std::span<const LeafCheck> /*leaves*/) {
    return std::nullopt;
  }
  // How many files such a task should get at least, to keep the engine busy.
  virtual size_t files_at_once() { return threads(); }
  // Visits every row of a data file, in any order. Unlike ReadRows, it is for any format and size.
  virtual void ScanRows(const DataFile& file, const std::vector<Field>& columns, MissingColumnPolicy on_missing,
                        const RowVisitor& visit) {
    ReadRows(file, columns, on_missing, visit);
  }
  // What a condition in the engine's SQL says about the columns.
  virtual Condition ParseCondition(const std::string& sql, const std::vector<Field>& columns) = 0;
  // The user's say, for an operation that plans as a query does.
  virtual PlanOptions plan_options() { return {}; }
  virtual bool guesses_versions() { return false; }
  // For a progress display: about this many more entries will be read.
  virtual void ExpectRows(uint64_t rows) = 0;
  // This many of them are done, which a kind has read itself.
  virtual void FinishRows(uint64_t /*rows*/) {}
  // A value as the engine writes it.
  virtual std::string Show(const Scalar& value, const Field& column) = 0;
  // What to tell a user of the types that the engine detects in the files of a new index, if it does.
  virtual std::string NoticeOfTypes(const Definition& /*definition*/) { return ""; }
};

}  // namespace lakedex
