#include "planner/advisor/model.h"

#include <algorithm>
#include <cmath>

#include "index/pages/packed_map.h"
#include "planner/advisor/kind_estimates.h"
#include "planner/cost.h"
#include "planner/table_files.h"

namespace lakedex::advisor {
namespace {

constexpr double kShareOfOtherFilter = 0.2;
constexpr double kCostPerRowAbove = 0.04;
constexpr double kCostPerProbe = 0.005;
constexpr double kCostPerShuffledRow = 0.3;
// Spark broadcasts a smaller side.
constexpr double kFewestShuffledRows = 300'000;
constexpr size_t kProbedFiles = 16;

std::vector<Term> StoredColumns(const ScanShape& shape) {
  const std::set<int> partition_sources = shape.snapshot->PartitionSources();
  std::vector<Term> columns = shape.columns;
  if (partition_sources.empty()) return columns;
  std::erase_if(columns, [&](const Term& term) { return term.is_column() && partition_sources.contains(term.id); });
  return columns;
}

void AddTestedTerms(const Condition& condition, std::set<Term>& terms) {
  for (const auto& [term, values] : condition.all) terms.insert(term);
  for (const Clue& clue : condition.clues)
    terms.insert(clue.term.extractor == nullptr ? clue.term : clue.term.Parent());
  for (const std::vector<Condition>& alternatives : condition.any) {
    for (const Condition& one : alternatives) AddTestedTerms(one, terms);
  }
}

// Of the columns whose filters a Parquet reader applies itself. Infinite if there are none.
double FilteredWidth(const Io& io, const ScanShape& shape, const std::vector<FileScan>& files, ScanRequest request) {
  std::erase_if(request.columns, [&](const Field* column) {
    const int id = column->term().id;
    const auto is_range = [&](const auto& one) { return one.first.id == id && one.second.ranges().size() == 1; };
    return std::ranges::none_of(shape.predicate, is_range) &&
           std::ranges::none_of(shape.clues, [&](const Clue& clue) { return clue.term.id == id; });
  });
  if (request.columns.empty() || files.empty() || !HasPages(*files.front().file))
    return std::numeric_limits<double>::infinity();
  const Schema& schema = shape.snapshot->schema();
  return ProbeFiles(io, schema, files, request, kProbedFiles)
      .value_or(TableReading{cost::WidthOf(request, schema)})
      .width;
}

}  // namespace

double ShareHit(double throws, double places) {
  return -std::expm1(-throws / std::max(places, 1.0));
}

std::vector<std::pair<Term, Lookup>> ScanModel::SelectiveLookups() const {
  constexpr size_t kMostKeys = 3;
  constexpr double kSelectiveShare = 0.5;
  std::vector<std::pair<Term, Lookup>> selective(lookups.begin(), lookups.end());
  std::erase_if(selective, [](const std::pair<Term, Lookup>& one) { return one.second.share > kSelectiveShare; });
  std::ranges::stable_sort(selective, {}, [](const auto& one) { return one.second.share; });
  selective.resize(std::min(selective.size(), kMostKeys));
  return selective;
}

double ScanModel::CostOfFiles(double count) const {
  const double read = std::min(count / static_cast<double>(files.files), reading.share_of_rows);
  return (count * cost::OfDataFiles({1}, shape->snapshot->schema().columns.size(), 0)) +
         cost::OfDataFiles({0, files.rows}, 0, reading.width * read) +
         (static_cast<double>(files.rows) * std::min(share, read) * cost_per_probe);
}

double ScanModel::CostOfFetch(double rows) const {
  const FileTotals read{files.files, static_cast<uint64_t>(static_cast<double>(files.rows) * reading.share_of_rows)};
  return cost::OfFetch({std::max(1.0, rows), read, shape->columns.size(), has_pages},
                       shape->snapshot->schema().columns.size(), reading.width) +
         (std::min(rows, static_cast<double>(files.rows) * share) * cost_per_probe);
}

bool ScanModel::Takes(const EntryPath& path, double count) const {
  const auto replaced = [&] { return cost::FilesWith(static_cast<uint64_t>(std::ceil(count)), files); };
  return Pays(path, {shape->hashed, !lookups.empty() || shape->other_filters > 0, groups,
                     shape->snapshot->schema().columns.size(), typed_width, files.files, replaced,
                     [&](size_t /*most*/) { return reading; }});
}

double TableModel::BytesOf(const Design& design, const std::set<Term>& include) {
  constexpr double kBytesPerIndex = 120;
  double bytes = kBytesPerIndex + static_cast<double>(sample.value().identity_bytes());
  if (sample->rows().empty()) return bytes;
  std::unique_ptr<Sizes>& known = sizes[design];
  if (!known) known = design.kind->estimates().SizesOn(design.keys, *sample, snapshot->schema());
  bytes += known->OfKeys();
  for (const Term& term : include) bytes += known->OfColumn(term);
  return bytes;
}

Access Model::Through(const Design& design, const ScanModel& scan) const {
  const Sample& sample = SampleOf(scan);
  if (scan.files.files == 0) return {};
  for (size_t key = 0; key < design.keys.size(); ++key) {
    if (sample.Find(design.keys[key]) != nullptr) continue;
    const auto column = tables_[scan.table].snapshot->schema().Resolve(design.keys[key]);
    if (!column || column->is_scalar() || design.kind->Refusal(key, *column) != nullptr) return {};
  }
  return design.kind->estimates().Through(design.keys, scan, sample);
}

Model::Model(const Io& io, const Workload& workload, Target target, std::vector<Definition> present,
             const Definition* imagined)
    : workload_(workload), target_(target), present_(std::move(present)) {
  std::multimap<std::string, Term> more;
  const auto add = [&](const Definition& index, const std::vector<ColumnRef>& columns) {
    for (const ColumnRef& column : columns) more.emplace(index.table_id, column.term);
  };
  for (const Definition& index : present_) add(index, index.keys);
  if (imagined != nullptr) {
    add(*imagined, imagined->keys);
    add(*imagined, imagined->include);
  }
  std::map<std::string, size_t> places;
  for (const ScanShape& shape : workload.scans) {
    const auto [place, is_new] = places.try_emplace(shape.snapshot->info().table_id, tables_.size());
    if (is_new) tables_.push_back({shape.snapshot, shape.reader_options});
    TableModel& table = tables_[place->second];
    // Indexes are built for the present, wherever some queries travel.
    if (shape.snapshot->info().timestamp_ms > table.snapshot->info().timestamp_ms) table.snapshot = shape.snapshot;
    table.scans.push_back(scans_.size());
    scans_.push_back({&shape, place->second, StoredColumns(shape)});
  }
  for (TableModel& table : tables_) SampleTable(io, table, more);
  for (ScanModel& scan : scans_) AddFilters(scan);
  for (ScanModel& scan : scans_) AddJoins(io, scan);
}

void Model::SampleTable(const Io& io, TableModel& table, const std::multimap<std::string, Term>& more) {
  std::set<Term> terms;
  for (const size_t place : table.scans) {
    const ScanShape& shape = *scans_[place].shape;
    if (shape.columns.size() <= kMostColumns) terms.insert(shape.columns.begin(), shape.columns.end());
    AddTestedTerms({shape.predicate, shape.alternatives, shape.clues}, terms);
    for (const auto& [term, filter] : shape.blind_filters) terms.insert(term);
    for (const auto& [term, side] : shape.joins) terms.insert(term);
    for (const auto& [term, side] : shape.partners) terms.insert(term);
    if (shape.ends) terms.insert(*shape.ends);
  }
  const auto [first, end] = more.equal_range(table.snapshot->info().table_id);
  for (auto one = first; one != end; ++one) terms.insert(one->second);
  std::vector<Field> fields;
  for (const Term& term : terms) {
    auto field = table.snapshot->schema().Resolve(term);
    if (field && field->is_scalar() && IsStorable(*field)) fields.push_back(std::move(*field));
  }
  table.sample.emplace(io, *table.snapshot, std::move(fields));
}

void Model::AddFilters(ScanModel& scan) const {
  const Sample& sample = SampleOf(scan);
  for (const auto& [term, values] : scan.shape->predicate) {
    if (sample.Find(term) == nullptr) continue;
    scan.lookups[term] = {.share = sample.ShareIn(term, values),
                          .ranges = static_cast<double>(values.ranges().size()),
                          .has_only_points = values.has_only_points()};
  }
  for (const auto& [term, filter] : scan.shape->blind_filters) {
    const Sample::Column* column = sample.Find(term);
    if (column == nullptr) continue;
    const double share = filter.has_only_points ? std::min(1.0, filter.ranges / column->distinct) : filter.share;
    scan.lookups[term] = {share, 1, filter.ranges, filter.has_only_points};
  }
  scan.share = std::pow(kShareOfOtherFilter, scan.shape->other_filters);
  for (const auto& [term, lookup] : scan.lookups) scan.share *= lookup.share;
}

// As if each join followed a foreign key: the rows of the largest table, less those that any filter drops.
double Model::RowsOf(const JoinSide& side) const {
  double rows = side.other_rows;
  double share = side.share;
  for (const size_t place : side.scans) {
    rows = std::max(rows, static_cast<double>(SampleOf(scans_[place]).table().rows));
    share *= scans_[place].share;
  }
  return std::max(1.0, std::min(rows * share, side.most_rows));
}

// From the least key to the greatest, which DuckDB passes to any scan.
std::optional<ValueSet> Model::SpanOf(const JoinSide& side) const {
  constexpr size_t kFewestRows = 8;
  if (!side.origin) return std::nullopt;
  const ScanModel& origin = scans_[side.origin->first];
  const Sample::Column* key = SampleOf(origin).Find(side.origin->second);
  std::vector<uint32_t> rows = SampleOf(origin).RowsIn(origin.shape->predicate);
  if (key == nullptr || rows.empty()) return std::nullopt;
  if (rows.size() < kFewestRows && SampleOf(origin).rows().size() < SampleOf(origin).table().rows) return std::nullopt;
  for (uint32_t& row : rows) row = key->ranks[row];
  const auto [least, greatest] = std::ranges::minmax(rows);
  return ValueSet({{key->values[least], key->values[greatest]}});
}

void Model::AddJoins(const Io& io, ScanModel& scan) const {
  const Sample& sample = SampleOf(scan);
  const Snapshot& snapshot = *scan.shape->snapshot;
  const auto table_rows = static_cast<double>(sample.table().rows);
  ScanRequest request{.predicate = scan.shape->predicate};
  double rows_out = table_rows * scan.share;
  for (const auto& [term, side] : scan.shape->joins) {
    const Sample::Column* column = sample.Find(term);
    if (column == nullptr || target_ == Target::kSpark) continue;
    const std::optional<ValueSet> span = SpanOf(side);
    if (span) Restrict(request.predicate, term, *span);
    Lookup lookup{.span = span ? sample.ShareIn(term, *span) : 1};
    const double keys = std::min(RowsOf(side), column->distinct * lookup.span);
    lookup.share = keys / column->distinct;
    rows_out *= lookup.share;
    lookup.has_only_points = keys <= static_cast<double>(cost::MostJoinKeys(sample.table().rows));
    lookup.ranges = lookup.has_only_points ? keys : 1;
    if (!lookup.has_only_points) lookup.share = lookup.span;
    const auto [known, is_new] = scan.lookups.try_emplace(term, lookup);
    if (!is_new && lookup.share < known->second.share) known->second = lookup;
  }

  std::deque<Field> fields;
  for (const Term& term : scan.shape->columns) {
    request.columns.push_back(&fields.emplace_back(snapshot.schema().Resolve(term).value()));
  }
  const std::vector<FileScan> files = FilesOf(io, snapshot, request.predicate);
  for (const FileScan& file : files) scan.files.Add(*file.file);
  scan.has_pages = files.empty() || HasPages(*files.front().file);
  scan.groups = snapshot.Groups(io).size();
  scan.typed_width = cost::WidthOf(request, snapshot.schema());
  scan.reading =
      ProbeFiles(io, snapshot.schema(), files, request, kProbedFiles).value_or(TableReading{scan.typed_width});
  scan.late_width = std::max(0.0, scan.reading.width - FilteredWidth(io, *scan.shape, files, request));
  scan.plain_cost =
      cost::OfDataFiles(scan.files, snapshot.schema().columns.size(), scan.reading.width * scan.reading.share_of_rows);
  scan.cost_per_probe = scan.shape->joins.empty() ? 0 : kCostPerProbe;
  scan.plain_cost +=
      static_cast<double>(scan.files.rows) * std::min(scan.share, scan.reading.share_of_rows) * scan.cost_per_probe;
  scan.rows_out = rows_out;
  scan.other_cost = rows_out * kCostPerRowAbove;
  if (target_ == Target::kSpark) AddShuffles(scan, rows_out);
}

void Model::AddShuffles(ScanModel& scan, double rows_out) const {
  // Each task sends its part of a group.
  constexpr double kRowsPerGroup = 8;
  const Sample& sample = SampleOf(scan);
  const auto add = [&](const Shuffle& shuffle, double rows) {
    if (std::ranges::any_of(shuffle.keys, [&](const Term& key) { return sample.Find(key) == nullptr; })) return;
    scan.plain_cost += scan.shuffles.emplace_back(shuffle, rows * kCostPerShuffledRow).second;
  };
  for (const auto& [term, side] : scan.shape->partners) {
    if (std::min(rows_out, RowsOf(side)) >= kFewestShuffledRows) add({.keys = {term}}, rows_out);
  }
  const std::optional<Shuffle>& shuffle = scan.shape->shuffle;
  if (!shuffle) return;
  for (const size_t other : shuffle->narrowed_by.scans) rows_out *= scans_[other].share;
  double groups = 1;
  for (const Term& key : shuffle->keys) groups *= sample.Find(key) == nullptr ? 1 : sample.Find(key)->distinct;
  add(*shuffle, shuffle->needs_all_keys ? rows_out : std::min(rows_out, groups * kRowsPerGroup));
}

}  // namespace lakedex::advisor
