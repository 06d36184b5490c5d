#include <utility>

#include "maintenance/build.h"
#include "maintenance/integrity.h"
#include "maintenance/kind_upkeep.h"
#include "maintenance/lookup.h"

namespace lakedex {
namespace {

// The problem that `read` meets in lakedex's own files, if any.
template <typename Read>
std::optional<std::string> ProblemOf(const Read& read) {
  try {
    read();
    return std::nullopt;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kIndexDamaged) throw;
    return error.what();
  }
}

// Each index's folder says what it is, so the home's log can be made again. Of namesakes, the newest was the last to be
// created.
void RepairHome(const Workspace& work) {
  std::map<std::string, std::pair<int64_t, Registration>> newest;
  for (const std::string& id : work.io.store.List(work.home.indexes_folder())) {
    const Index index = work.home.IndexOf({.id = id});
    const auto created = Home::IsId(id) ? work.io.store.Stat(index.log().PathOf(0)) : std::nullopt;
    if (!created) continue;
    ProblemOf([&] {
      const Definition definition = Salvage(work.io, index).definition;
      auto& [time_ms, registration] = newest[AsciiLower(definition.name)];
      if (created->modified_ms < time_ms) return;
      time_ms = created->modified_ms;
      registration = {definition.name, id, definition.table_id};
    });
  }
  std::vector<Registration> all;
  all.reserve(newest.size());
  for (const auto& [name, found] : newest) all.push_back(found.second);
  work.home.Reset(work.io, all);
}

void CompareWithTable(const Workspace& work, const Snapshot& snapshot, const RunCoverage& run, Damage& damage) {
  const Layout& layout = run.run->layout();
  std::vector<Field> columns;
  for (const Field& stored : layout.table_columns()) {
    auto column = snapshot.schema().Resolve(stored.term());
    if (column && run.run->FindColumn(*column)) columns.push_back(std::move(*column));
  }
  EntrySource source{Layout(std::move(columns), layout.table_keys().size(), layout.kind())};
  const auto digests = [&] { return layout.kind()->upkeep().Digests(work, source); };
  AddOwnedFiles(work.io, run, source);
  const std::vector<Digest> in_index = digests();
  source.runs.clear();
  std::vector<RunFile> files = std::exchange(source.files, {});
  // The table is read in the batches of a build, so that no job has a task for each of its files.
  auto stored = in_index.begin();
  for (auto next = files.begin(); next != files.end();) {
    source.files = TakeBatch(work, next, files.end());
    for (RunFile& one : source.files) snapshot.Locate(one.file);
    const std::vector<Digest> in_table = digests();
    for (size_t i = 0; i < source.files.size(); ++i, ++stored) {
      if (*stored == in_table[i]) continue;
      damage.Add(run.run->ref().stem, Concat("The index has other rows than the data file ",
                                             Quote(source.files[i].file.path), " (", stored->rows, " against ",
                                             in_table[i].rows, "). The file may have been overwritten in place."));
    }
  }
}

Damage Examine(const Workspace& work, const Index& index, const IndexState& state, const Snapshot& snapshot) {
  Damage damage = CheckFiles(work.io, index, state, &work.engine);
  IndexState intact = state;
  damage.RemoveFrom(intact);
  const Coverage coverage = Coverage::Compute(work.io, snapshot, index, intact, Need::kKeys);
  work.engine.ExpectRows(coverage.covered.rows);
  for (size_t i = 0; i < coverage.runs.size(); ++i) {
    const RunCoverage& run = coverage.runs[i];
    if (run.owned == 0) continue;
    CompareWithTable(work, snapshot, run, damage);
    const auto& pages = intact.runs[i].pages;
    if (pages && !damage.stems.contains(intact.runs[i].stem)) CompareMaps(work, snapshot, run, *pages, damage);
  }
  return damage;
}

void Rebuild(const Workspace& work, const Index& index, const IndexState& state,
             std::shared_ptr<const Snapshot> snapshot, const Damage& damage) {
  IndexState intact = state;
  damage.RemoveFrom(intact);
  std::vector<RunFile> files;
  if (intact.runs.size() < state.runs.size() || state.runs.empty()) {
    files = PendingFiles(work, *snapshot, state.definition,
                         Coverage::Compute(work.io, *snapshot, index, intact, Need::kAllColumns));
  }
  Transaction transaction(work.io, index, state);
  Build build(work, transaction, std::move(snapshot), "repair");
  build.Amend([&](IndexState& next) {
    damage.RemoveFrom(next);
    // Earlier versions have the damage too.
    next.retained_from = next.number;
  });
  build.Run(std::move(files));
}

Verification VerifyAfresh(const Workspace& work, const std::string& name, bool repair) {
  Verification result{name};
  std::vector<std::string>& found = repair ? result.repaired : result.problems;
  if (const auto problem = ProblemOf([&] { work.home.Read(work.io); })) {
    found.push_back(*problem);
    if (!repair) return result;
    RepairHome(work);
  }
  const Index index = FindIndex(work, name);
  result.name = index.name();
  const auto log_problem = ProblemOf([&] { index.Head(work.io); });
  if (log_problem) found.push_back(*log_problem);
  if (log_problem && !repair) return result;
  const IndexState state = Salvage(work.io, index);
  RequirePresent(state);
  if (const auto problem =
          ProblemOf([&] { ReadSealed(work.io.store, index.definition_path(), Definition::FromJson); })) {
    found.push_back(*problem);
    if (repair) work.io.store.Remove(index.definition_path());
    if (repair) work.io.store.PutIfAbsent(index.definition_path(), Seal(state.definition.ToJson()));
  }
  const auto snapshot = OpenTableOf(work.io, state.definition);
  const Damage damage = Examine(work, index, state, *snapshot);
  found.insert(found.end(), damage.problems.begin(), damage.problems.end());
  if (repair && (log_problem || !damage.problems.empty())) Rebuild(work, index, state, snapshot, damage);
  if (repair) work.io.known_damage.Forget(index.folder());
  return result;
}

}  // namespace

Verification Verify(const Workspace& work, const std::string& name, bool repair) {
  // What this process has cached says nothing about the files as they are now.
  Cache fresh;
  Verification result = VerifyAfresh(
      {{work.io.store, fresh, work.io.host, work.io.known_damage}, work.engine, work.home, work.batch_rows}, name,
      repair);
  if (repair) work.io.cache.Clear();
  return result;
}

}  // namespace lakedex
