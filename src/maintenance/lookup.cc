#include "maintenance/lookup.h"

#include <algorithm>

#include "table/open.h"

namespace lakedex {

namespace {

using LastFoundName = CachedText<struct LastFoundNameTag>;

// A catalog cannot be asked for a UUID, so this opens one table after another.
std::shared_ptr<const Snapshot> FindRenamed(const Io& io, const Definition& definition) {
  if (!MayNameCatalogTable(definition.source)) return nullptr;
  const std::string& key = definition.table_id;
  std::vector<std::string> names = io.host.TablesBeside(definition.source);
  if (const auto last = io.cache.Find<LastFoundName>(key)) {
    std::ranges::stable_partition(names, [&](const std::string& name) { return name == last->text; });
  }
  for (const std::string& name : names) {
    try {
      auto snapshot = OpenTable(io, definition.SourceAt(name));
      if (snapshot->info().table_id != definition.table_id) continue;
      io.cache.Put<LastFoundName>(key, std::make_shared<LastFoundName>(LastFoundName{name}));
      return snapshot;
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kInterrupted) throw;
    }
  }
  return nullptr;
}

}  // namespace

std::shared_ptr<const HomeState> OpenHome(const Workspace& work) {
  try {
    return work.home.Read(work.io);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kIndexDamaged) throw;
    Fail(error.kind(), error.what(), " Run ", work.io.host.Spell({Remedy::Step::kRepair, "NAME"}),
         ", with any index of this home.");
  }
}

Index FindIndex(const Workspace& work, const std::string& name) {
  const auto home = OpenHome(work);
  if (const Registration* found = home->Find(name)) return work.home.IndexOf(*found);
  std::vector<std::string> names;
  for (const auto& [key, registration] : home->indexes()) names.push_back(registration.name);
  const std::string hint = DidYouMean(name, names);
  Fail(ErrorKind::kNotFound, "There is no index named ", Quote(name), " in ", Quote(work.home.path()), ".",
       hint.empty() ? Concat(" ", work.io.host.Spell({Remedy::Step::kList}), " shows those that there are.") : hint);
}

void FailForDamage(const Workspace& work, const Index& index, const Error& damage) {
  const auto home = OpenHome(work);
  const Registration* registration = home->Find(index.name());
  if (registration == nullptr || work.home.IndexOf(*registration).folder() != index.folder() ||
      index.WasOvertaken(work.io)) {
    Fail(ErrorKind::kConflict, "Another process removed files of ", Quote(index.name()),
         " that this operation was using. Try again.");
  }
  Fail(ErrorKind::kIndexDamaged, damage.what(), " ", index.RepairAdvice(work.io.host));
}

NamedIndex OpenIndex(const Workspace& work, const std::string& name) {
  const Index index = FindIndex(work, name);
  const auto head = AdvisingRepair(work, index, [&] { return index.Head(work.io); });
  RequirePresent(*head);
  return {index, *head};
}

NamedIndex OpenActiveIndex(const Workspace& work, const std::string& name) {
  NamedIndex opened = OpenIndex(work, name);
  RequireActive(work.io.host, opened.state);
  return opened;
}

void RequirePresent(const IndexState& state) {
  if (state.status == Status::kGone) {
    Fail(ErrorKind::kNotFound, "There is no index named ", Quote(state.definition.name),
         ": it was deleted and vacuumed.");
  }
}

void RequireActive(Host& host, const IndexState& state) {
  RequirePresent(state);
  const std::string& name = state.definition.name;
  if (state.status == Status::kDeleted) {
    Fail(ErrorKind::kUsage, "The index ", Quote(name), " is deleted. Run ", host.Spell({Remedy::Step::kRestore, name}),
         " first.");
  }
}

IndexState Salvage(const Io& io, const Index& index) {
  const int64_t last = index.log().Last(io.store, -1);
  for (int64_t number = last; number >= 0; --number) {
    if (const auto intact = index.EntryIfIntact(io, number)) {
      IndexState state = *intact;
      state.number = last;
      return state;
    }
  }
  try {
    return {.number = last, .definition = ReadSealed(io.store, index.definition_path(), Definition::FromJson)};
  } catch (const Error& error) {
    Fail(error.kind(), "Nothing is left of the definition of ", Quote(index.name()), ". ", error.what(),
         " Create the index again, with replace.");
  }
}

std::shared_ptr<const Snapshot> OpenTableOf(const Io& io, const Definition& definition) {
  std::string problem;
  try {
    auto snapshot = OpenTable(io, definition.SourceAt(definition.source));
    if (snapshot->info().table_id == definition.table_id) return snapshot;
    problem = Concat(Quote(definition.source), " holds another table than the one that ", Quote(definition.name),
                     " was made for. Create the index again, with replace.");
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNotFound) throw;
    problem =
        Concat(error.what(), " If the table has moved, run ", io.host.Spell({Remedy::Step::kRelocate, definition.name}),
               ". If it is gone, delete the index and vacuum it.");
  }
  if (auto renamed = FindRenamed(io, definition)) return renamed;
  Fail(ErrorKind::kNotFound, problem);
}

}  // namespace lakedex
