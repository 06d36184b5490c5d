#include "planner/advisor/advise.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>

#include "planner/advisor/obstacle.h"
#include "planner/indexes.h"
#include "planner/kind_planning.h"
#include "planner/reasons.h"
#include "storage/path.h"
#include "table/parse_term.h"

namespace lakedex::advisor {
namespace {

using States = std::vector<std::shared_ptr<const IndexState>>;

// Of the active indexes of the workload's tables.
States PresentStates(const Io& io, const Home& home, const Workload& workload) {
  std::set<std::string> tables;
  for (const ScanShape& scan : workload.scans) tables.insert(scan.snapshot->info().table_id);
  States states;
  for (const std::string& table : tables) {
    for (const Index& index : IndexesOf(io, home, table)) {
      try {
        if (auto head = index.RecentHead(io); head->status == Status::kActive) states.push_back(std::move(head));
      } catch (const Error& error) {
        if (!IsIndexTrouble(error)) throw;
      }
    }
  }
  return states;
}

std::vector<Definition> DefinitionsOf(const States& states) {
  std::vector<Definition> definitions;
  definitions.reserve(states.size());
  for (const auto& state : states) definitions.push_back(state->definition);
  return definitions;
}

PlannedIndex Planned(Model& model, const Definition& definition, uint64_t bytes) {
  PlannedIndex index{.design = {definition.kind}, .bytes = static_cast<double>(bytes), .name = definition.name};
  while (model.tables().at(index.table).snapshot->info().table_id != definition.table_id) ++index.table;
  for (const ColumnRef& key : definition.keys) index.design.keys.push_back(key.term);
  for (const ColumnRef& column : definition.include) index.include.insert(column.term);
  return index;
}

std::vector<PlannedIndex> Present(Model& model, const States& states) {
  std::vector<PlannedIndex> indexes;
  for (const auto& state : states) indexes.push_back(Planned(model, state->definition, state->Bytes()));
  return indexes;
}

// Letters and digits, with one '_' for each run of others.
std::string AsWords(std::string_view text) {
  constexpr size_t kLongest = 40;
  std::string words;
  for (const char letter : AsciiLower(text.substr(0, kLongest))) {
    if ((letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9')) {
      words += letter;
    } else if (!words.empty() && !words.ends_with('_')) {
      words += '_';
    }
  }
  return words.ends_with('_') ? words.substr(0, words.size() - 1) : words;
}

std::string NameFor(const Definition& definition, std::set<std::string>& taken) {
  std::string_view path = definition.source;
  while (path.find_first_of("*?[") != std::string_view::npos || NameOf(path) == "metadata" ||
         path.ends_with(".metadata.json")) {
    path = ParentOf(path);
  }
  const std::string stem =
      AsWords(Concat(AsWords(NameOf(path)), " by")) + "_" + AsWords(Join(NamesOf(definition.keys, nullptr), " "));
  std::string name = stem;
  for (int number = 2; !taken.insert(name).second; ++number) name = Concat(stem, "_", number);
  return name;
}

Definition DefinitionOf(const PlannedIndex& index, const TableModel& table) {
  const SnapshotInfo& info = table.snapshot->info();
  const Design& design = index.design;
  Definition definition{.table_id = info.table_id,
                        .source = info.root,
                        .format = info.format,
                        .reader_options = table.reader_options,
                        .kind = design.kind};
  const auto column = [&](const Term& term) { return ColumnRef{term, TermText(table.snapshot->schema(), term)}; };
  std::ranges::transform(design.keys, std::back_inserter(definition.keys), column);
  std::ranges::transform(index.include, std::back_inserter(definition.include), column);
  return definition;
}

void Reject(const PlannedIndex& index, const Definition& definition, const ScanModel& scan, const Access& access,
            Forecast::Scan& forecast) {
  const Schema& schema = scan.shape->snapshot->schema();
  std::vector<std::string> lacked;
  for (const Term& term : scan.columns) {
    if (!index.Holds(term)) lacked.push_back(TermText(schema, term));
  }
  const bool is_searched = IsSearchable(definition, [&](const Term& term) { return scan.lookups.contains(term); });
  if (definition.kind->stores_entries() ? !is_searched : std::isinf(access.fetching.cost)) {
    Rejection rejection = access.rejection.value_or(definition.kind->planning().Unsearched(definition, schema));
    forecast.code = std::move(rejection.code);
    forecast.message = std::move(rejection.message);
  } else if (access.covered.entries && !lacked.empty()) {
    forecast.code = "LACKS_COLUMN";
    forecast.message = LackMessage(lacked);
  } else {
    forecast.code = "COSTLIER";
    forecast.message = "The table, or another index, looks cheaper.";
  }
}

// Timing knows only DuckDB's operators.
double SpeedupOf(const Timer& timer, const Selection& before, const Selection& after, size_t query, Target target) {
  if (target == Target::kSpark) return before.query_costs[query] / after.query_costs[query];
  return timer.Of(before, query).total() / timer.Of(after, query).total();
}

}  // namespace

Advice Advise(const Io& io, const Home& home, const Workload& workload, std::optional<uint64_t> budget, Target target) {
  const States states = PresentStates(io, home, workload);
  Model model(io, workload, target, DefinitionsOf(states));
  const std::vector<PlannedIndex> present = Present(model, states);
  uint64_t table_bytes = 0;
  for (const TableModel& table : model.tables()) table_bytes += table.sample.value().table().bytes;
  const Selection before(model, present);
  const Selection after = Search(io, model, present, static_cast<double>(budget.value_or(table_bytes)));

  const Timer timer(model, after, io.host.threads());
  Advice advice;
  for (size_t query = 0; query < workload.queries.size(); ++query) {
    constexpr double kNoticed = 1.2;
    const double speedup = SpeedupOf(timer, before, after, query, target);
    advice.estimates.push_back({speedup, {}, speedup < kNoticed ? ObstacleOf(model, timer, before, after, query) : ""});
  }

  std::vector<std::pair<double, Recommendation>> by_gain;
  for (size_t place = present.size(); place < after.indexes.size(); ++place) {
    const PlannedIndex& index = after.indexes[place];
    const TableModel& table = model.tables()[index.table];
    Recommendation one{DefinitionOf(index, table), static_cast<uint64_t>(index.bytes)};
    // By query: the share of its cost that this index saves.
    std::map<size_t, double> shares;
    for (const size_t scan : table.scans) {
      if (after.winners[scan] != place) continue;
      const size_t query = workload.scans[scan].query;
      shares[query] += (before.costs[scan] - after.costs[scan]) / before.query_costs[query];
    }
    if (shares.empty()) continue;
    constexpr double kWorthNaming = 0.01;
    const double least = std::min(kWorthNaming, std::ranges::max(shares | std::views::values));
    double gain = 0;
    double logarithms = 0;
    for (const auto& [query, share] : shares) {
      gain += workload.queries[query].weight * share;
      if (share < least) continue;
      one.queries.push_back(query);
      logarithms += std::log(advice.estimates[query].speedup);
    }
    one.speedup = std::exp(logarithms / static_cast<double>(one.queries.size()));
    by_gain.emplace_back(gain, std::move(one));
  }
  std::ranges::stable_sort(by_gain, std::greater(), &std::pair<double, Recommendation>::first);
  std::set<std::string> taken;
  const auto registered = home.Read(io);
  for (const auto& [name, registration] : registered->indexes()) taken.insert(name);
  for (auto& [gain, one] : by_gain) {
    one.definition.name = NameFor(one.definition, taken);
    for (const size_t query : one.queries) advice.estimates[query].indexes.push_back(one.definition.name);
    advice.recommendations.push_back(std::move(one));
  }
  return advice;
}

Forecast WhatIf(const Io& io, const Home& home, const Workload& workload, const Definition& definition, Target target) {
  const auto is_of_table = [&](const ScanShape& scan) { return scan.snapshot->info().table_id == definition.table_id; };
  if (std::ranges::none_of(workload.scans, is_of_table)) {
    Fail(ErrorKind::kUsage, "The query has no scan of ", Quote(definition.source),
         " that an index could serve. Name the table as the query does.");
  }
  for (const ScanShape& scan : workload.scans) {
    if (is_of_table(scan)) RequireIndexable(io, scan);
  }
  const States states = PresentStates(io, home, workload);
  Model model(io, workload, target, DefinitionsOf(states), &definition);
  std::vector<PlannedIndex> indexes = Present(model, states);
  const Selection before(model, indexes);
  const PlannedIndex index = indexes.emplace_back(Planned(model, definition, 0));
  const Selection after(model, indexes);

  TableModel& table = model.tables()[index.table];
  if (!definition.HasKeysIn(table.snapshot->schema())) {
    Fail(ErrorKind::kUsage, "The snapshot that the query reads lacks a key of the index.");
  }
  const double bytes = table.BytesOf(index.design, index.include);
  Forecast forecast{static_cast<uint64_t>(bytes),
                    SpeedupOf(Timer(model, after, io.host.threads()), before, after, 0, target),
                    std::vector<Forecast::Scan>(workload.scans.size())};
  for (const size_t place : table.scans) {
    const ScanModel& scan = model.scans()[place];
    const Access access = model.Through(index.design, scan);
    Forecast::Scan& one = forecast.scans[place];
    // Indexes that rule out files all work together, unless entries take the files' place.
    const size_t winner = after.winners[place];
    const bool joins_in = !definition.kind->stores_entries() && !std::isinf(access.fetching.cost) &&
                          !indexes.at(winner).design.kind->stores_entries();
    one = {true, winner == indexes.size() - 1 || joins_in, static_cast<uint64_t>(bytes * access.share_read)};
    if (!one.is_served) Reject(index, definition, scan, access, one);
    if (!one.is_served || index.Covers(scan)) continue;
    one.fetched.files = static_cast<uint64_t>(std::max(1.0, std::round(access.files_fetched)));
    one.fetched.bytes = scan.files.bytes / scan.files.files * one.fetched.files;
  }
  return forecast;
}

}  // namespace lakedex::advisor
