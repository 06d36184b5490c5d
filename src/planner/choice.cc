#include "planner/choice.h"

#include "planner/cost.h"

namespace lakedex {
namespace {

// An index that serves a filter is used unless it looks worse than the table by both this share and cost::kSlack.
constexpr double kSlackShare = 0.01;
// One that must be read whole has to look better by this.
constexpr double kWholeShare = 0.75;

// If the scan is large enough to pay for a look at some of the data files' footers.
std::optional<TableReading> ProbeIfAffordable(const EntryPath& path, const PlainScan& plain) {
  constexpr double kAffordableShare = 0.2;
  constexpr double kMostFiles = 16;
  constexpr uint64_t kFewestFiles = 4;
  const double affordable = path.index_cost * kAffordableShare / cost::OfDataFiles({1}, plain.table_columns, 0);
  const auto most = static_cast<size_t>(std::min(affordable, kMostFiles));
  return most < std::min(kFewestFiles, plain.covered_files) ? std::nullopt : plain.probe(most);
}

}  // namespace

bool Pays(const EntryPath& path, const PlainScan& plain) {
  // Statistics within the data files may spare a filtered scan most of its values.
  constexpr double kShareOfValues = 0.25;
  // Finding out which files a plain scan would read has a cost too, and a lookup is usually far below it.
  if (path.is_filtered && path.index_cost <= cost::kSlack + cost::OfListing(plain.groups)) return true;
  if (!path.is_filtered && path.may_fetch) return false;

  double index_cost = path.index_cost;
  double width = plain.width * (!path.is_filtered && plain.is_filtered ? kShareOfValues : 1);
  double share_of_rows = 1;
  if (const auto reading = ProbeIfAffordable(path, plain)) {
    width = reading->width;
    share_of_rows = reading->share_of_rows;
    if (!path.may_fetch) index_cost += path.rows * reading->CostOfReordering(plain.hashed, path.leading_key);
  }
  // The rows to fetch are among those that the plain scan reads.
  cost::Fetch fetch = path.fetch;
  fetch.files = plain.replaced();
  fetch.files.rows = static_cast<uint64_t>(static_cast<double>(fetch.files.rows) * share_of_rows);
  const double replaced = cost::OfDataFiles(fetch.files, plain.table_columns, width);
  if (!path.is_filtered) return index_cost + cost::kSlack < replaced * kWholeShare;
  return index_cost + cost::OfFetch(fetch, plain.table_columns, width) <= cost::kSlack + (replaced * (1 + kSlackShare));
}

double Rank(const EntryPath& path, const Hashed& hashed, double uncovered) {
  constexpr double kForUsefulOrder = 0.8;
  const bool has_useful_order = path.leading_key != nullptr && (hashed.grouped.contains(*path.leading_key) ||
                                                                hashed.probed.contains(*path.leading_key));
  return ((path.index_cost + path.fetch_cost + uncovered) * (has_useful_order ? kForUsefulOrder : 1)) +
         (path.is_filtered ? 0 : cost::kSlack);
}

}  // namespace lakedex
