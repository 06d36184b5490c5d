#include "maintenance/deleted_count.h"

#include <algorithm>
#include <mutex>
#include <unordered_set>

#include "common/parallel.h"

namespace lakedex {
namespace {

// These bound the memory, and the reading of the table, that a mere count may take.
constexpr uint64_t kMostComparedEntries = 20'000'000;
constexpr uint64_t kMostComparedRows = 200'000'000;
constexpr uint64_t kMostReadEntries = 1'000'000'000;

// The files of one run that have left the table, without those that a newer run lists too.
struct Departure {
  const HeldRun* held;
  std::vector<bool> files;
  uint64_t rows = 0;
};

struct Departures {
  std::vector<Departure> runs;
  uint64_t rows = 0;
  // All the entries of those runs.
  uint64_t among = 0;
};

Departures DeparturesOf(const Io& io, const std::vector<HeldRun>& held,
                        const std::function<bool(const DataFile&)>& is_gone) {
  Departures all;
  std::unordered_set<uint64_t> seen;
  for (const HeldRun& one : held) {
    if (!one.run) continue;
    Departure departure{&one, std::vector<bool>(one.run->header().file_count)};
    ForEachFile(io, *one.run, [&](uint32_t number, const DataFile& file) {
      if (!seen.insert(FileKey(file)).second || !is_gone(file)) return;
      departure.files[number] = true;
      departure.rows += file.rows - std::min(file.rows, OmittedRows(one.run->OmissionOf(number).get()));
    });
    if (departure.rows == 0) continue;
    all.rows += departure.rows;
    all.among += one.ref().rows;
    all.runs.push_back(std::move(departure));
  }
  return all;
}

// A run's files were all in the table at one time, after those of the runs before it. So none of them is the rewritten
// copy of one of the run's.
std::vector<const DataFile*> NewerFiles(const Io& io, const std::vector<HeldRun>& held, const Departures& departures,
                                        const LiveFiles& live) {
  std::unordered_map<uint64_t, size_t> older_than;
  for (const Departure& departure : departures.runs) {
    const auto before = std::span(departure.held->entry->runs).first(departure.held->place + 1);
    std::unordered_set<uint64_t> older;
    for (const HeldRun& one : held) {
      if (!one.run || std::ranges::find(before, one.ref().stem, &RunRef::stem) == before.end()) continue;
      ForEachFile(io, *one.run, [&](uint32_t /*number*/, const DataFile& file) { older.insert(FileKey(file)); });
    }
    for (const uint64_t key : older) ++older_than[key];
  }
  std::vector<const DataFile*> newer;
  for (const auto& [key, file] : live.by_key()) {
    if (older_than[key] < departures.runs.size()) newer.push_back(file.get());
  }
  return newer;
}

// The scalar columns that all these runs hold as the table reads them.
std::vector<Field> SharedColumns(const Departures& departures, const Schema& schema) {
  std::vector<Field> columns;
  const Layout& layout = departures.runs.front().held->run->layout();
  if (!layout.kind()->stores_entries()) return columns;
  for (const Field& stored : layout.table_columns()) {
    auto column = schema.Resolve(stored.term());
    const auto holds = [&](const Departure& one) { return one.held->run->FindColumn(*column).has_value(); };
    if (column && column->is_scalar() && std::ranges::all_of(departures.runs, holds)) columns.push_back(*column);
  }
  return columns;
}

// A sorted multiset of the fingerprints of the departed rows' values. A row that was rewritten twice is in two runs,
// so runs are united and not added.
std::vector<uint64_t> DepartedValues(const Io& io, const Departures& departures, const std::vector<Field>& columns) {
  std::vector<uint64_t> all;
  for (const Departure& departure : departures.runs) {
    const Run& run = *departure.held->run;
    std::vector<size_t> places;
    places.reserve(columns.size());
    for (const Field& column : columns) places.push_back(*run.FindColumn(column));
    std::vector<uint64_t> hashes;
    std::mutex mutex;
    ParallelFor(io.host.threads(), run.header().leaves.size(), [&](size_t leaf) {
      std::vector<uint64_t> of_leaf;
      std::string encoded;
      ForEachRow(io, run, leaf, places, [&](BlockDecoder& block, uint32_t row) {
        if (!departure.files[block.FileAt(row)]) return;
        encoded.clear();
        for (const size_t place : places) block.ScalarAt(run.layout().FirstPrimitive(place), row).Encode(encoded);
        of_leaf.push_back(Fingerprint(encoded));
      });
      const std::scoped_lock lock(mutex);
      hashes.insert(hashes.end(), of_leaf.begin(), of_leaf.end());
    });
    std::ranges::sort(hashes);
    std::vector<uint64_t> united;
    std::ranges::set_union(all, hashes, std::back_inserter(united));
    all = std::move(united);
  }
  return all;
}

class Counter {
 public:
  Counter(const Io& io, Engine& engine, const Erasure& erasure) : io_(io), engine_(engine), erasure_(erasure) {}

  // The deleted rows of files that are still in the table.
  uint64_t CountInPlace(const std::vector<HeldRun>& held, const LiveFiles& live) {
    for (const HeldRun& one : held) {
      if (!one.run) continue;
      ForEachFile(io_, *one.run, [&](uint32_t number, const DataFile& listed) {
        const DataFile* file = live.Find(listed);
        const auto deleted = file == nullptr ? nullptr : erasure_.OmissionOf(*file);
        if (!deleted) return;
        const auto omission = one.run->OmissionOf(number);
        const Bitmap omitted = omission ? omission->All() : Bitmap();
        Bitmap& counted = counted_[file];
        deleted->All().ForEachIn(0, INT64_MAX, [&](uint64_t position) {
          if (!omitted.Contains(position)) counted.Add(position);
        });
      });
    }
    uint64_t rows = 0;
    for (const auto& [file, counted] : counted_) rows += counted.size();
    return rows;
  }

  // How many of `values` have no copy in the newer files.
  uint64_t CountWithoutCopy(const std::vector<uint64_t>& values, const std::vector<const DataFile*>& newer,
                            const std::vector<Field>& columns) const {
    // At the first of equal values: how many of them have a copy.
    std::vector<uint32_t> copies(values.size());
    uint64_t copied = 0;
    std::mutex mutex;
    ParallelFor(io_.host.threads(), newer.size(), [&](size_t i) {
      io_.host.CheckInterrupt();
      const Bitmap lost = LostRows(newer[i]);
      std::string encoded;
      engine_.ScanRows(*newer[i], columns, MissingColumnPolicy::kFill,
                       [&](uint64_t position, std::span<const Scalar> row) {
                         EncodeRow(row, encoded);
                         const auto equal = std::ranges::equal_range(values, Fingerprint(encoded));
                         if (equal.empty() || lost.Contains(position)) return;
                         const std::scoped_lock lock(mutex);
                         uint32_t& found = copies[equal.begin() - values.begin()];
                         if (found == equal.size()) return;
                         ++found;
                         ++copied;
                       });
    });
    return values.size() - copied;
  }

  uint64_t PossibleCopies(const std::vector<const DataFile*>& newer) const {
    uint64_t rows = 0;
    for (const DataFile* file : newer) rows += file->rows - std::min(file->rows, LostRows(file).size());
    return rows;
  }

 private:
  // Its deleted rows that have not been counted in place.
  Bitmap LostRows(const DataFile* file) const {
    Bitmap lost;
    const auto deleted = erasure_.OmissionOf(*file);
    if (!deleted) return lost;
    const auto counted = counted_.find(file);
    deleted->All().ForEachIn(0, INT64_MAX, [&](uint64_t position) {
      if (counted == counted_.end() || !counted->second.Contains(position)) lost.Add(position);
    });
    return lost;
  }

  const Io& io_;
  Engine& engine_;
  const Erasure& erasure_;
  std::map<const DataFile*, Bitmap> counted_;
};

}  // namespace

DeletedCount CountDeleted(const Io& io, Engine& engine, const std::vector<HeldRun>& held, const Snapshot& snapshot,
                          const LiveFiles& live, const Erasure& erasure) {
  Counter counter(io, engine, erasure);
  const uint64_t in_place = counter.CountInPlace(held, live);
  const Departures departures =
      DeparturesOf(io, held, [&](const DataFile& file) { return live.Find(file) == nullptr; });
  if (departures.runs.empty()) return {in_place};
  const std::vector<const DataFile*> newer = NewerFiles(io, held, departures, live);
  const uint64_t copies = counter.PossibleCopies(newer);
  const std::vector<Field> columns = SharedColumns(departures, snapshot.schema());
  try {
    if (!columns.empty() && departures.rows <= kMostComparedEntries && departures.among <= kMostReadEntries &&
        copies <= kMostComparedRows) {
      return {in_place + counter.CountWithoutCopy(DepartedValues(io, departures, columns), newer, columns)};
    }
  } catch (const Error& error) {
    // A count is no reason for a purge to fail.
    if (error.kind() == ErrorKind::kInterrupted) throw;
  }
  return {in_place + departures.rows - std::min(departures.rows, copies), false};
}

DeletedCount CountDeleted(const Io& io, const std::vector<HeldRun>& held,
                          const std::function<bool(const DataFile&)>& is_gone) {
  DeletedCount count;
  count.rows = DeparturesOf(io, held, [&](const DataFile& file) {
                 const bool has_gone = is_gone(file);
                 count.is_exact = count.is_exact && (!has_gone || file.format == FileFormat::kParquet);
                 return has_gone;
               }).rows;
  return count;
}

}  // namespace lakedex
