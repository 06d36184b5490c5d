#include "planner/advisor/search.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "planner/advisor/kind_estimates.h"
#include "planner/cost.h"

namespace lakedex::advisor {
namespace {

// To parse and plan.
constexpr double kCostPerQuery = 500;
constexpr double kCostPerScan = 200;
// Estimates are too rough to build on a smaller gain, for a scan and for its query.
constexpr double kMostShareOfPlainCost = 0.75;
constexpr double kLeastGain = 0.04;

// Adds what a scan needs. False if an index cannot hold it.
bool Widen(PlannedIndex& index, const ScanModel& scan, const Schema& schema) {
  if (!index.design.kind->stores_entries() || scan.columns.size() > Model::kMostColumns) return false;
  for (Term term : scan.columns) {
    if (index.Holds(term)) continue;
    while (!term.is_field()) term = term.Parent();
    const auto field = schema.Resolve(term);
    if (!field || !IsStorable(*field)) return false;
    index.include.insert(term);
  }
  return true;
}

bool IsTaken(const Access& access, const Access::Way& way, const ScanModel& scan, double files) {
  return !way.entries || access.spares_shuffle || scan.Takes(*way.entries, files);
}

// As the planner does it: the other indexes rule out files, and the best entries that pay take the place of the rest.
std::pair<size_t, double> ChoiceFor(const Model& model, const std::vector<PlannedIndex>& indexes,
                                    const ScanModel& scan) {
  std::pair<size_t, double> choice = {Selection::kNoIndex, scan.plain_cost};
  auto files = static_cast<double>(scan.files.files);
  std::multimap<double, std::pair<size_t, Access>> by_rank;
  for (size_t place = 0; place < indexes.size(); ++place) {
    if (indexes[place].table != scan.table) continue;
    const Access access = model.Through(indexes[place].design, scan);
    const Access::Way& way = indexes[place].WayOf(access, scan);
    if (std::isinf(way.cost)) continue;
    if (way.entries) {
      by_rank.emplace(access.spares_shuffle ? 0 : Rank(*way.entries, scan.shape->hashed, 0), std::pair(place, access));
    } else if (choice.first == Selection::kNoIndex || way.cost < choice.second) {
      choice = {place, way.cost};
      files = access.files_fetched;
    }
  }
  for (const auto& [place, access] : by_rank | std::views::values) {
    const Access::Way& way = indexes[place].WayOf(access, scan);
    if (IsTaken(access, way, scan, files)) return {place, way.cost};
  }
  return choice;
}

// Greedy: each step adds an index, or widens one so that it covers another scan, whichever gains most for its bytes.
class Searcher {
 public:
  Searcher(const Io& io, Model& model, std::vector<PlannedIndex> existing)
      : io_(io), model_(model), existing_(std::move(existing)), start_(model, existing_) {
    for (size_t table = 0; table < model.tables().size(); ++table) AddNewIndexes(table);
  }

  // The lower `thrift`, the more a large gain counts against a good ratio.
  Selection Run(double budget, double thrift) {
    Selection current = start_;
    // The planner may not take the index that looks best here, so a step can be in vain. None is made twice.
    std::set<const Option*> tried;
    while (true) {
      io_.host.CheckInterrupt();
      double left = budget;
      for (const PlannedIndex& index : current.indexes) left -= index.bytes;
      const Option* best = nullptr;
      size_t replaced = 0;
      double best_score = 0;
      const auto consider = [&](const std::vector<Option>& options, size_t place, double freed) {
        for (const Option& option : options) {
          const double bytes = option.index.bytes - freed;
          const double score = bytes > left ? 0 : GainOf(option, current) / std::pow(std::max(bytes, 1.0), thrift);
          if (score > best_score && !tried.contains(&option))
            std::tie(best, replaced, best_score) = std::tuple(&option, place, score);
        }
      };
      consider(new_indexes_, current.indexes.size(), 0);
      for (size_t place = existing_.size(); place < current.indexes.size(); ++place) {
        consider(Widenings(current.indexes[place]), place, current.indexes[place].bytes);
      }
      if (best == nullptr) return current;
      tried.insert(best);
      current.indexes.resize(std::max(current.indexes.size(), replaced + 1));
      current.indexes[replaced] = best->index;
      current = Trimmed(Selection(model_, std::move(current.indexes)));
    }
  }

  std::map<size_t, double> LeastBytesByQuery() const {
    std::map<size_t, double> least;
    for (const Option& option : new_indexes_) {
      for (const auto& cost : option.costs) {
        if (GainOf({.costs = {cost}}, start_) == 0) continue;
        double& bytes = least.try_emplace(model_.scans()[cost.first].shape->query, option.index.bytes).first->second;
        bytes = std::min(bytes, option.index.bytes);
      }
    }
    return least;
  }

 private:
  struct Option {
    PlannedIndex index;
    // Of the scans that it makes cheaper than they were at the start, in their order.
    std::vector<std::pair<size_t, double>> costs;
  };

  // For each scan of the table.
  const std::vector<Access>& Accesses(size_t table, const Design& design) {
    const auto [known, is_new] = accesses_.try_emplace({table, design});
    if (!is_new) return known->second;
    for (const size_t scan : model_.tables()[table].scans) {
      known->second.push_back(model_.Through(known->first.second, model_.scans()[scan]));
    }
    return known->second;
  }

  void Measure(PlannedIndex& index) { index.bytes = model_.tables()[index.table].BytesOf(index.design, index.include); }

  void Offer(PlannedIndex index, std::vector<Option>& options) {
    io_.host.CheckInterrupt();
    Option option{std::move(index)};
    const std::vector<Access>& accesses = Accesses(option.index.table, option.index.design);
    for (size_t i = 0; i < accesses.size(); ++i) {
      const size_t place = model_.tables()[option.index.table].scans[i];
      const ScanModel& scan = model_.scans()[place];
      const double limit = std::min(start_.costs[place], scan.plain_cost * kMostShareOfPlainCost);
      if (std::min(accesses[i].covered.cost, accesses[i].fetching.cost) >= limit) continue;
      const Access::Way& way = option.index.WayOf(accesses[i], scan);
      if (way.cost < limit && IsTaken(accesses[i], way, scan, static_cast<double>(scan.files.files)))
        option.costs.emplace_back(place, way.cost);
    }
    if (GainOf(option, start_) == 0) return;
    Measure(option.index);
    options.push_back(std::move(option));
  }

  void AddNewIndexes(size_t place) {
    const TableModel& table = model_.tables()[place];
    std::set<std::pair<Design, std::set<Term>>> seen;
    for (const size_t scan : table.scans) {
      std::set<Design> designs;
      for (const KindType* type : KindTypes()) type->suggestions().Suggest(model_, model_.scans()[scan], designs);
      for (const Design& design : designs) {
        PlannedIndex index{place, design};
        if (seen.emplace(design, index.include).second) Offer(index, new_indexes_);
        const bool covers = Widen(index, model_.scans()[scan], table.snapshot->schema());
        if (covers && seen.emplace(design, index.include).second) Offer(index, new_indexes_);
      }
    }
  }

  const std::vector<Option>& Widenings(const PlannedIndex& index) {
    const auto [known, is_new] = widenings_.try_emplace({index.table, index.design, index.include});
    if (!is_new) return known->second;
    const TableModel& table = model_.tables()[index.table];
    std::set<std::set<Term>> seen = {index.include};
    for (const size_t scan : table.scans) {
      PlannedIndex wider = index;
      const bool covers = Widen(wider, model_.scans()[scan], table.snapshot->schema());
      if (covers && seen.insert(wider.include).second) Offer(std::move(wider), known->second);
    }
    return known->second;
  }

  // The fall in the weighted logarithms of the queries' costs; 0 unless some query would notice.
  double GainOf(const Option& option, const Selection& current) const {
    double gain = 0;
    bool is_noticed = false;
    for (auto one = option.costs.begin(); one != option.costs.end();) {
      const size_t query = model_.scans()[one->first].shape->query;
      double saved = 0;
      for (; one != option.costs.end() && model_.scans()[one->first].shape->query == query; ++one) {
        saved += std::max(0.0, current.costs[one->first] - one->second);
      }
      if (saved == 0) continue;
      const double fall = -std::log1p(-saved / current.query_costs[query]);
      gain += fall * model_.workload().queries[query].weight;
      is_noticed = is_noticed || (fall >= kLeastGain && saved >= cost::kSlack);
    }
    return is_noticed ? gain : 0;
  }

  // Later steps take scans away from earlier indexes, which then need fewer columns, or no place at all.
  Selection Trimmed(const Selection& selection) {
    std::vector<PlannedIndex> kept = existing_;
    for (size_t place = existing_.size(); place < selection.indexes.size(); ++place) {
      const PlannedIndex& index = selection.indexes[place];
      const TableModel& table = model_.tables()[index.table];
      PlannedIndex narrow{index.table, index.design};
      bool wins = false;
      for (const size_t scan : table.scans) {
        const bool gains = selection.costs[scan] < model_.scans()[scan].plain_cost * kMostShareOfPlainCost;
        if (selection.winners[scan] != place || !gains) continue;
        wins = true;
        if (index.Covers(model_.scans()[scan])) Widen(narrow, model_.scans()[scan], table.snapshot->schema());
      }
      if (!wins) continue;
      Measure(narrow);
      const bool is_subset = std::ranges::includes(index.include, narrow.include);
      kept.push_back(is_subset ? narrow : index);
    }
    return {model_, std::move(kept)};
  }

  const Io& io_;
  Model& model_;
  std::vector<PlannedIndex> existing_;
  Selection start_;
  std::vector<Option> new_indexes_;
  std::map<std::pair<size_t, Design>, std::vector<Access>> accesses_;
  std::map<std::tuple<size_t, Design, std::set<Term>>, std::vector<Option>> widenings_;
};

}  // namespace

bool PlannedIndex::Holds(Term term) const {
  for (;; term = term.Parent()) {
    if (include.contains(term) || std::ranges::find(design.keys, term) != design.keys.end()) return true;
    if (term.is_column()) return false;
  }
}

bool PlannedIndex::Covers(const ScanModel& scan) const {
  return design.kind->stores_entries() &&
         std::ranges::all_of(scan.columns, [&](const Term& term) { return Holds(term); });
}

Selection::Selection(const Model& model, std::vector<PlannedIndex> planned)
    : indexes(std::move(planned)), query_costs(model.workload().queries.size(), kCostPerQuery) {
  for (const ScanModel& scan : model.scans()) {
    const auto [winner, cost] = ChoiceFor(model, indexes, scan);
    winners.push_back(winner);
    costs.push_back(cost);
    query_costs[scan.shape->query] += cost + scan.other_cost + kCostPerScan;
  }
}

Selection Search(const Io& io, Model& model, const std::vector<PlannedIndex>& existing, double budget) {
  const auto score = [&](const Selection& selection) {
    double sum = 0;
    for (size_t query = 0; query < selection.query_costs.size(); ++query) {
      sum += std::log(selection.query_costs[query]) * model.workload().queries[query].weight;
    }
    return sum;
  };
  Searcher searcher(io, model, existing);
  Selection best = searcher.Run(budget, 1);
  for (const double thrift : {0.6, 0.3}) {
    if (Selection other = searcher.Run(budget, thrift); score(other) < score(best)) best = std::move(other);
  }
  best.wanted_bytes = searcher.LeastBytesByQuery();
  return best;
}

}  // namespace lakedex::advisor
