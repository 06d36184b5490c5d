#include "maintenance/rewrite.h"

#include <algorithm>

#include "maintenance/erasure.h"
#include "maintenance/holdings.h"

namespace lakedex {
namespace {

bool CanReadAgain(Host& host, const Run& run, const Snapshot& snapshot) {
  return run.SharesCalendar(host) && std::ranges::all_of(run.layout().table_keys(), [&](const Field& stored) {
           const auto column = snapshot.schema().Resolve(stored.term());
           return column && run.FindColumn(*column);
         });
}

}  // namespace

Rewrite::Rewrite(const Workspace& work, const Index& index, const IndexState& state, const Snapshot* snapshot,
                 const Sieve& sieve)
    : work_(work), runs_(state.runs) {
  for (size_t place = 0; place < runs_.size(); ++place) {
    const auto run = Run::Open(work.io, index, runs_[place]);
    EntrySource source{run->layout()};
    std::vector<int64_t> numbers(run->header().file_count, EntrySource::kDropped);
    source.files.reserve(numbers.size());
    bool omits_more = false;
    for (uint32_t number = 0; number < numbers.size(); ++number) {
      RunFile listed{run->File(work.io, number), run->OmissionOf(number)};
      const uint64_t omitted = OmittedRows(listed.omission.get());
      if (!sieve(listed) || OmitsAllRows(listed.omission.get(), listed.file)) continue;
      if (OmittedRows(listed.omission.get()) != omitted) {
        // Only entries can be dropped one by one. If this engine would read other values, the file waits for a refresh.
        if (!run->layout().kind()->stores_entries()) {
          if (!CanReadAgain(work.io.host, *run, *snapshot)) continue;
          if (!omits_more) source.layout = state.definition.LayoutIn(snapshot->schema());
          snapshot->Locate(listed.file);
        }
        omits_more = true;
      }
      numbers[number] = std::ssize(source.files);
      source.files.push_back(std::move(listed));
    }
    if (!omits_more && source.files.size() == numbers.size()) continue;
    source.runs.push_back({run, std::move(numbers)});
    changes_.emplace(place, std::move(source));
    replaced_leaves_ += runs_[place].leaves;
  }
}

std::vector<RunRef> Rewrite::Write(Transaction& transaction) const {
  std::vector<RunRef> runs;
  for (size_t place = 0; place < runs_.size(); ++place) {
    const auto change = changes_.find(place);
    if (change == changes_.end()) {
      runs.push_back(runs_[place]);
    } else if (!change->second.files.empty()) {
      work_.engine.ExpectRows(runs_[place].rows);
      try {
        runs.push_back(WriteRun(work_, transaction, change->second));
      } catch (const Error& error) {
        // Erasing comes first: a run with a type that this engine cannot write goes whole.
        if (error.kind() != ErrorKind::kUnsupported) throw;
      }
    }
  }
  return runs;
}

std::vector<RunRef> Rewrite::Untouched() const {
  std::vector<RunRef> runs;
  for (size_t place = 0; place < runs_.size(); ++place) {
    if (!changes_.contains(place)) runs.push_back(runs_[place]);
  }
  return runs;
}

}  // namespace lakedex
