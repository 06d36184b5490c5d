#include "planner/advisor/advise.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>

#include "planner/advisor/search.h"
#include "planner/indexes.h"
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

std::multimap<std::string, Term> KeysOf(const States& states) {
  std::multimap<std::string, Term> keys;
  for (const auto& state : states) {
    for (const ColumnRef& key : state->definition.keys) keys.emplace(state->definition.table_id, key.term);
  }
  return keys;
}

PlannedIndex Planned(Model& model, const Definition& definition, uint64_t bytes) {
  const Arrangement& arrangement = definition.arrangement;
  PlannedIndex index{.design = {arrangement.order, {}, arrangement.sketches, arrangement.false_positive_rate},
                     .bytes = static_cast<double>(bytes),
                     .name = definition.name};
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

// One number for all, since a join needs equal ones: a few tasks for each core, and none of them long.
int BucketsFor(Model& model, const States& present) {
  constexpr uint64_t kTasksPerCore = 4;
  constexpr uint64_t kRowsPerTask = 4'000'000;
  if (model.workload().cores == 0) return Arrangement::kDefaultBuckets;
  for (const auto& state : present) {
    if (state->definition.arrangement.order == Order::kHash) return state->definition.arrangement.buckets;
  }
  uint64_t tasks = kTasksPerCore * model.workload().cores;
  for (const TableModel& table : model.tables())
    tasks = std::max(tasks, table.sample.value().table().rows / kRowsPerTask);
  return static_cast<int>(std::min<uint64_t>(std::bit_ceil(tasks), Arrangement::kMostBuckets));
}

Definition DefinitionOf(const PlannedIndex& index, const TableModel& table, int buckets) {
  const SnapshotInfo& info = table.snapshot->info();
  const Design& design = index.design;
  Definition definition{.table_id = info.table_id,
                        .source = info.root,
                        .format = info.format,
                        .reader_options = table.reader_options,
                        .arrangement = {design.order, design.order == Order::kHash ? buckets : 0, design.sketches}};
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
  if (!is_searched) {
    forecast.code = index.design.is_skipping() ? "NO_SKETCH" : "NO_KEY_FILTER";
    forecast.message = (index.design.is_skipping() ? NoSketchMessage : NoFilterMessage)(definition, schema);
  } else if (!index.design.is_skipping() && !lacked.empty() && access.covered_cost < scan.plain_cost) {
    forecast.code = "LACKS_COLUMN";
    forecast.message = LackMessage(lacked);
  } else {
    forecast.code = "COSTLIER";
    forecast.message = "It looks little cheaper than the table, or than another index.";
  }
}

}  // namespace

std::vector<Recommendation> Advise(const Io& io, const Home& home, const Workload& workload,
                                   std::optional<uint64_t> budget, Target target) {
  const States states = PresentStates(io, home, workload);
  Model model(io, workload, target, KeysOf(states));
  const std::vector<PlannedIndex> present = Present(model, states);
  uint64_t table_bytes = 0;
  for (const TableModel& table : model.tables()) table_bytes += table.sample.value().table().bytes;
  const Selection before(model, present);
  const Selection after = Search(io, model, present, static_cast<double>(budget.value_or(table_bytes)));

  std::vector<std::pair<double, Recommendation>> by_gain;
  for (size_t place = present.size(); place < after.indexes.size(); ++place) {
    const PlannedIndex& index = after.indexes[place];
    const TableModel& table = model.tables()[index.table];
    Recommendation one{DefinitionOf(index, table, BucketsFor(model, states)), static_cast<uint64_t>(index.bytes)};
    // By query: the share of its cost that this index saves.
    std::map<size_t, double> shares;
    for (const size_t scan : table.scans) {
      if (after.winners[scan] != place) continue;
      const size_t query = workload.scans[scan].query;
      shares[query] += (before.costs[scan] - after.costs[scan]) / before.query_costs[query];
    }
    constexpr double kWorthNaming = 0.01;
    const double least = std::min(kWorthNaming, std::ranges::max(shares | std::views::values));
    double gain = 0;
    double logarithms = 0;
    for (const auto& [query, share] : shares) {
      gain += workload.queries[query].weight * share;
      if (share < least) continue;
      one.queries.push_back(query);
      logarithms += std::log(before.query_costs[query] / after.query_costs[query]);
    }
    one.speedup = std::exp(logarithms / static_cast<double>(one.queries.size()));
    by_gain.emplace_back(gain, std::move(one));
  }
  std::ranges::stable_sort(by_gain, std::greater(), &std::pair<double, Recommendation>::first);
  std::set<std::string> taken;
  const auto registered = home.Read(io);
  for (const auto& [name, registration] : registered->indexes()) taken.insert(name);
  std::vector<Recommendation> recommendations;
  for (auto& [gain, one] : by_gain) {
    one.definition.name = NameFor(one.definition, taken);
    recommendations.push_back(std::move(one));
  }
  return recommendations;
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
  std::multimap<std::string, Term> terms = KeysOf(states);
  for (const auto* columns : {&definition.keys, &definition.include}) {
    for (const ColumnRef& column : *columns) terms.emplace(definition.table_id, column.term);
  }
  Model model(io, workload, target, terms);
  std::vector<PlannedIndex> indexes = Present(model, states);
  const Selection before(model, indexes);
  const PlannedIndex index = indexes.emplace_back(Planned(model, definition, 0));
  const Selection after(model, indexes);

  TableModel& table = model.tables()[index.table];
  if (!definition.HasKeysIn(table.snapshot->schema())) {
    Fail(ErrorKind::kUsage, "The snapshot that the query reads lacks a key of the index.");
  }
  Sizes& sizes = table.SizesOf(index.design);
  double bytes = sizes.OfKeys();
  for (const Term& term : index.include) bytes += sizes.OfColumn(term);
  Forecast forecast{static_cast<uint64_t>(bytes), before.query_costs.front() / after.query_costs.front(),
                    std::vector<Forecast::Scan>(workload.scans.size())};
  for (const size_t place : table.scans) {
    const ScanModel& scan = model.scans()[place];
    const Access access = model.Through(index.design, scan);
    Forecast::Scan& one = forecast.scans[place];
    one = {true, after.winners[place] == indexes.size() - 1, static_cast<uint64_t>(bytes * access.share_read)};
    if (!one.is_served) Reject(index, definition, scan, access, one);
    if (!one.is_served || index.Covers(scan)) continue;
    one.fetched.files = static_cast<uint64_t>(std::max(1.0, std::round(access.files_fetched)));
    one.fetched.bytes = scan.files.bytes / scan.files.files * one.fetched.files;
  }
  return forecast;
}

}  // namespace lakedex::advisor
