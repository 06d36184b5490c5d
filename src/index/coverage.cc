#include "index/coverage.h"

#include <algorithm>
#include <unordered_map>

#include "common/parallel.h"
#include "index/calendar.h"

namespace lakedex {
namespace {

using File = RunCoverage::File;

// Spark matches the columns of some ORC files by position. An unchecked run may be from a build that gave it just the
// run's columns, in the run's order, for that. Such a build failed on a file with more columns.
bool MayHaveSwappedColumns(const Run& run, const Definition& definition, const Schema& schema) {
  if (run.ref().is_checked || definition.format != "orc") return false;
  std::vector<int> in_files;
  size_t nameless = 0;
  for (const Field& column : schema.columns) {
    if (run.IsConstant(column.id)) continue;
    in_files.push_back(column.id);
    if (column.name.starts_with("_col")) ++nameless;
  }
  if (nameless > 0 && nameless < in_files.size()) return true;
  std::vector<int> in_run;
  for (const Field& column : run.layout().table_columns()) {
    const int id = column.stored().id;
    if (!run.IsConstant(id) && std::ranges::count(in_run, id) == 0) in_run.push_back(id);
  }
  return in_run.size() >= in_files.size() && in_run != in_files;
}

bool IsUsable(const Run& run, const Definition& definition, const Schema& schema, Need need) {
  if (run.layout().kind()->number() != definition.kind->number() ||
      !std::ranges::equal(run.layout().table_keys(), definition.keys, {}, &Field::term, &ColumnRef::term)) {
    Fail(ErrorKind::kIndexDamaged, Quote(run.index().PathOf(Run::FileName(run.ref().stem))),
         " is damaged: it has other keys than its index.");
  }
  if (!definition.HasKeysIn(schema) || MayHaveSwappedColumns(run, definition, schema)) return false;
  const auto holds = [&](const ColumnRef& wanted) {
    const auto column = schema.Resolve(wanted.term);
    return !column || !IsStorable(*column) || run.FindColumn(*column).has_value();
  };
  return std::ranges::all_of(definition.keys, holds) &&
         (need == Need::kKeys || std::ranges::all_of(definition.include, holds));
}

class Matcher {
 public:
  Matcher(const Io& io, const Snapshot& snapshot, Cover* record) : io_(io), snapshot_(snapshot), record_(record) {}

  void AddRun(std::shared_ptr<const Run> run, bool usable) {
    positions_[run->ref().stem] = static_cast<uint32_t>(coverage_.runs.size());
    if (record_ != nullptr) record_->stems.push_back(run->ref().stem);
    RunCoverage& added = coverage_.runs.emplace_back(RunCoverage{std::move(run), usable});
    added.files.resize(added.run->header().file_count, File::kMasked);
    if (!usable) return;
    for (const auto& [number, omission] : added.run->header().omissions) {
      const DataFile file = added.run->File(io_, number);
      if (!omission->HoldsUnder(snapshot_.DeletesOf(io_, file), file.sequence)) added.files[number] = File::kIncomplete;
    }
  }

  // Returns the groups that `cover` does not account for.
  std::vector<size_t> MatchFromCover(const Cover& cover) {
    std::vector<RunCoverage*> runs;
    for (const std::string& stem : cover.stems) {
      const auto found = positions_.find(stem);
      runs.push_back(found != positions_.end() && coverage_.runs[found->second].usable ? &coverage_.runs[found->second]
                                                                                       : nullptr);
    }
    const std::vector<FileGroup>& groups = snapshot_.Groups(io_);
    std::vector<size_t> unknown;
    for (size_t group = 0; group < groups.size(); ++group) {
      const auto found = cover.groups.find(groups[group].key);
      if (found == cover.groups.end() || !Claim(found->second, runs)) {
        unknown.push_back(group);
      } else if (record_ != nullptr) {
        GroupCover& copy = record_->groups[found->first] = found->second;
        for (GroupCover::Span& span : copy.spans) {
          span.run = static_cast<uint32_t>(runs[span.run] - coverage_.runs.data());
        }
      }
    }
    return unknown;
  }

  void MatchFiles(size_t group, const std::vector<DataFile>& files) {
    UncoveredFiles uncovered{group};
    GroupCover covered;
    for (uint32_t position = 0; position < files.size(); ++position) {
      bool is_new = true;
      if (Claim(files[position], covered, is_new)) continue;
      uncovered.files.push_back({position, is_new});
      coverage_.uncovered.Add(files[position]);
    }
    coverage_.covered.Add(covered.totals);
    if (!uncovered.files.empty()) {
      coverage_.uncovered_files.push_back(std::move(uncovered));
    } else if (record_ != nullptr) {
      record_->groups[snapshot_.Groups(io_)[group].key] = std::move(covered);
    }
  }

  Coverage Finish() { return std::move(coverage_); }

 private:
  bool Claim(const GroupCover& group, const std::vector<RunCoverage*>& runs) {
    for (const auto& [position, first, count] : group.spans) {
      const RunCoverage* run = runs[position];
      if (run == nullptr || uint64_t{first} + count > run->files.size()) return false;
      if (std::ranges::count(std::span(run->files).subspan(first, count), File::kMasked) != count) return false;
    }
    for (const auto& [position, first, count] : group.spans) {
      std::ranges::fill(std::span(runs[position]->files).subspan(first, count), File::kOwned);
      runs[position]->owned += count;
    }
    coverage_.covered.Add(group.totals);
    return true;
  }

  bool Claim(const DataFile& file, GroupCover& group, bool& is_new) {
    for (auto position = static_cast<uint32_t>(coverage_.runs.size()); position-- > 0;) {
      RunCoverage& run = coverage_.runs[position];
      const auto number = run.usable ? run.run->FindFile(io_, file) : std::nullopt;
      if (!number) continue;
      is_new = false;
      if (run.files[*number] == File::kIncomplete) continue;
      if (run.Owns(*number)) return false;
      run.files[*number] = File::kOwned;
      ++run.owned;
      group.totals.Add(file);
      GroupCover::Span* last = group.spans.empty() ? nullptr : &group.spans.back();
      if (last != nullptr && last->run == position && last->first_file + last->count == *number) {
        ++last->count;
      } else {
        group.spans.push_back({position, *number, 1});
      }
      return true;
    }
    return false;
  }

  const Io& io_;
  const Snapshot& snapshot_;
  Cover* record_;
  Coverage coverage_;
  std::unordered_map<std::string, uint32_t> positions_;
};

}  // namespace

std::shared_ptr<const Coverage> Coverage::Of(const Io& io, const Snapshot& snapshot, const Index& index,
                                             const IndexState& state, Need need) {
  const std::string key = Concat("coverage ", static_cast<int>(need), " ", state.number, index.folder(),
                                 snapshot.info().cache_key, io.host.calendar());
  return io.cache.GetOrLoad<Coverage>(key, [&] {
    io.cache.AddToFamily<Coverage>(Concat("coverage ", index.folder(), snapshot.info().root), key);
    return Compute(io, snapshot, index, state, need);
  });
}

Coverage Coverage::Compute(const Io& io, const Snapshot& snapshot, const Index& index, const IndexState& state,
                           Need need, Cover* cover) {
  Matcher matcher(io, snapshot, cover);
  std::vector<std::shared_ptr<const Run>> runs(state.runs.size());
  auto stored = std::make_shared<const Cover>();
  ParallelFor(ReadersFor(index.folder()), runs.size() + 1, [&](size_t i) {
    if (i < runs.size()) {
      runs[i] = Run::Open(io, index, state.runs[i]);
    } else if (state.cover) {
      stored = Cover::Open(io, index, *state.cover);
    }
  });
  for (const auto& run : runs) {
    matcher.AddRun(run, run->SharesCalendar(io.host) && IsUsable(*run, state.definition, snapshot.schema(), need));
  }
  const std::vector<size_t> unknown = matcher.MatchFromCover(*stored);
  // So that the lists of a million files are not all in memory.
  constexpr size_t kGroupsAtOnce = 64;
  for (size_t first = 0; first < unknown.size(); first += kGroupsAtOnce) {
    const auto some = std::span(unknown).subspan(first, std::min(kGroupsAtOnce, unknown.size() - first));
    const auto lists = ReadGroups(io, snapshot, {some.begin(), some.end()}, UsualBounds(state.definition));
    for (size_t i = 0; i < some.size(); ++i) matcher.MatchFiles(some[i], lists[i]->files);
  }
  return matcher.Finish();
}

std::vector<size_t> Coverage::RunsToMarkChecked(const IndexState& state) const {
  std::vector<size_t> places;
  for (size_t i = 0; i < runs.size(); ++i) {
    const Run& run = *runs[i].run;
    const bool was_read = !state.runs[i].is_checked && run.header().calendar.empty() && HasTimes(run);
    // Only entries tell all their values, so any other run stays in doubt.
    if (was_read && runs[i].usable && run.layout().kind()->stores_entries()) places.push_back(i);
  }
  return places;
}

size_t Coverage::MemoryBytes() const {
  size_t bytes = (uncovered_files.size() * sizeof(UncoveredFiles)) + (uncovered.files * sizeof(UncoveredFiles::File));
  for (const RunCoverage& run : runs) bytes += sizeof(RunCoverage) + run.files.size();
  return bytes;
}

}  // namespace lakedex
