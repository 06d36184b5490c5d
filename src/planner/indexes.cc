#include "planner/indexes.h"

#include <algorithm>

#include "planner/reasons.h"

namespace lakedex {
namespace {

bool AnyActive(const Io& io, const Home& home, const std::string& table_id,
               const std::function<bool(const Definition&)>& accept) {
  return std::ranges::any_of(IndexesOf(io, home, table_id), [&](const Index& index) {
    try {
      const auto head = index.RecentHead(io);
      return head->status == Status::kActive && accept(head->definition);
    } catch (const Error&) {
      return true;  // planning will say what is wrong with it
    }
  });
}

}  // namespace

void WarnOfHome(const Io& io, const Home& home, const Error& error) {
  const bool is_damage = error.kind() == ErrorKind::kIndexDamaged;
  io.host.Warn(
      "home " + home.path(),
      Concat("Queries use no index, since the home ", Quote(home.path()), " cannot be read. ", error.what(),
             is_damage ? Concat(" Run ", io.host.Spell({Remedy::Step::kRepair, "NAME"}), ", with any of its indexes.")
                       : ""));
}

std::shared_ptr<const HomeState> ReadHome(const Io& io, const Home& home) {
  try {
    return home.ReadRecent(io);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kInterrupted) throw;
    WarnOfHome(io, home, error);
    return std::make_shared<HomeState>();
  }
}

std::vector<Index> IndexesOf(const Io& io, const Home& home, const std::string& table_id) {
  std::vector<Index> indexes;
  const auto state = ReadHome(io, home);
  for (const Registration* registration : state->OfTable(table_id)) indexes.push_back(home.IndexOf(*registration));
  return indexes;
}

std::vector<Index> IndexesIn(const Io& io, const Home& home) {
  std::vector<Index> indexes;
  const auto state = ReadHome(io, home);
  for (const auto& [name, registration] : state->indexes()) indexes.push_back(home.IndexOf(registration));
  return indexes;
}

bool MayServe(const Io& io, const Home& home, const std::string& table_id, const ColumnNeeds& needs) {
  return AnyActive(io, home, table_id, [&](const Definition& definition) {
    const auto is_stored = [&](int id) {
      const auto is_of_column = [&](const ColumnRef& column) { return column.term.id == id; };
      return std::ranges::any_of(definition.keys, is_of_column) ||
             std::ranges::any_of(definition.include, is_of_column);
    };
    return std::ranges::any_of(definition.keys,
                               [&](const ColumnRef& key) { return needs.tested.contains(key.term.id); }) ||
           (!needs.read.empty() && definition.kind->entry_order() != nullptr &&
            std::ranges::all_of(needs.read, is_stored));
  });
}

std::map<Term, bool> IndexedTerms(const Io& io, const Home& home, const std::string& table_id) {
  std::map<Term, bool> terms;
  for (const Index& index : IndexesOf(io, home, table_id)) {
    try {
      const auto head = index.RecentHead(io);
      if (head->status != Status::kActive) continue;
      for (const ColumnRef& key : head->definition.keys) {
        terms[key.term] |= IsSearchable(head->definition, [&](const Term& term) { return term == key.term; });
      }
    } catch (const Error&) {
      continue;  // planning will say what is wrong with it
    }
  }
  return terms;
}

void RequireNoKnownDamage(const Io& io, const Index& index, const IndexState& state) {
  if (const auto cause = io.known_damage.CauseOf(index.folder(), state.number)) Fail(ErrorKind::kIndexDamaged, *cause);
}

bool HasIndexes(const Io& io, const Home& home, const std::string& table_id) {
  return AnyActive(io, home, table_id, [](const Definition&) { return true; });
}

void FailDamagedScan(const Io& io, const IndexScan& scan, const Error& damage) {
  const std::string cause =
      Concat("The index ", Quote(scan.index.name()), " failed in the middle of the query. ", damage.what());
  if (damage.kind() == ErrorKind::kHomeUnreachable) Fail(damage.kind(), cause, " Repeat the query.");
  io.known_damage.Note(scan.index.folder(), scan.state->number, damage.what());
  Fail(damage.kind(), cause, " Repeat the query: it will read the table. ", scan.index.RepairAdvice(io.host));
}

}  // namespace lakedex
