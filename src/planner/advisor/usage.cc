#include "planner/advisor/usage.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "common/calendar.h"
#include "common/hash.h"
#include "planner/cost.h"
#include "planner/plan_files.h"
#include "planner/table_files.h"
#include "storage/local_store.h"
#include "storage/path.h"
#include "table/parse_term.h"

namespace lakedex::advisor {
namespace {

constexpr int64_t kMsPerDay = 86'400'000;
constexpr std::string_view kSuffix = ".jsonl";

// Since 1970.
std::optional<int64_t> DayOf(std::string_view name) {
  return name.ends_with(kSuffix) ? ParseInteger(name.substr(0, name.size() - kSuffix.size())) : std::nullopt;
}

// Each filter is taken to have had an equal part in leaving this share of the rows.
JsonObject ShapeToJson(const ScanShape& shape, double share) {
  const Schema& schema = shape.snapshot->schema();
  JsonObject options;
  for (const auto& [name, literal] : shape.reader_options) options.Add(name, literal);
  std::vector<std::string> columns;
  columns.reserve(shape.columns.size());
  for (const Term& term : shape.columns) columns.push_back(TermText(schema, term));
  std::vector<JsonObject> filters;
  filters.reserve(shape.blind_filters.size());
  for (const auto& [term, filter] : shape.blind_filters) {
    filters.push_back(JsonObject()
                          .Add("column", TermText(schema, term))
                          .Add(filter.has_only_points ? "values" : "ranges", static_cast<int64_t>(filter.ranges))
                          .AddReal("share", std::pow(share, 1 / static_cast<double>(shape.blind_filters.size()))));
  }
  JsonObject json;
  json.Add("source", shape.snapshot->info().root).Add("format", shape.snapshot->info().format).Add("options", options);
  json.Add("columns", columns).Add("filters", filters).Add("limit", shape.stops_early ? 1 : 0);
  if (shape.ends) json.Add("ends", TermText(schema, *shape.ends));
  return json;
}

// As a query, with ? for each value.
std::string ShapeText(const Json& json) {
  std::vector<std::string> conditions;
  for (const Json& filter : json["filters"].Items()) {
    const int64_t values = filter["values"].IntegerOr(0);
    const std::string some = values == 1 ? " = ?" : Concat(" IN (up to ", values, " values)");
    conditions.push_back(filter["column"].String() + (values == 0 ? " BETWEEN ? AND ?" : some));
  }
  const std::vector<std::string> columns = json["columns"].Strings();
  return Concat("SELECT ", columns.empty() ? "count(*)" : Join(columns, ", "), " FROM ", Quote(json["source"].Text()),
                conditions.empty() ? "" : " WHERE ", Join(conditions, " AND "),
                json["ends"].is_null() ? "" : " ORDER BY " + json["ends"].String(),
                json["ends"].is_null() && json["limit"].Integer() == 0 ? "" : " LIMIT ?");
}

// A shape that ran several times.
struct Recurring {
  Source source;
  std::vector<std::string> columns;
  std::map<std::string, BlindFilter> filters;
  std::string ends;
  bool stops_early = false;
  double count = 0;

  static Recurring Of(const Json& json) {
    Recurring one{{json["source"].String(), json["format"].String()}, json["columns"].Strings()};
    for (const auto& [name, literal] : json["options"].Members())
      one.source.options[std::string(name)] = literal.String();
    one.ends = json["ends"].StringOr("");
    one.stops_early = json["limit"].Integer() != 0;
    return one;
  }

  void Count(const Json& json) {
    ++count;
    for (const Json& filter : json["filters"].Items()) {
      BlindFilter& mean = filters[filter["column"].String()];
      mean.has_only_points = !filter["values"].is_null();
      mean.ranges = static_cast<double>(filter[mean.has_only_points ? "values" : "ranges"].Integer());
      mean.share += (filter["share"].Real() - mean.share) / count;
    }
  }

  ScanShape Resolve(const Io& io) const {
    ScanShape shape{.snapshot = OpenTable(io, source), .reader_options = source.options, .stops_early = stops_early};
    const auto term = [&](const std::string& text) { return ParseTerm(shape.snapshot->schema(), text).term(); };
    std::ranges::transform(columns, std::back_inserter(shape.columns), term);
    for (const auto& [column, filter] : filters) shape.blind_filters[term(column)] = filter;
    if (!ends.empty()) shape.ends = term(ends);
    return shape;
  }
};

}  // namespace

ScanRecord RecordOf(const Io& io, const std::shared_ptr<const Snapshot>& snapshot, const ScanRequest& request,
                    const ScanPlan& plan) {
  ScanRecord record{ShapeOf(snapshot, request), PlanFiles::IndexesOf(plan), ListedRows(io, *snapshot)};
  const Predicate predicate = std::exchange(record.shape.predicate, {});
  record.shape.alternatives.clear();
  record.shape.clues.clear();
  // The key of a map's entry is a value of the query too.
  for (Term& column : record.shape.columns) {
    while (!column.entry.is_null()) column = column.Parent();
  }
  if (record.shape.ends && !record.shape.ends->entry.is_null()) record.shape.ends.reset();
  for (const auto& [term, values] : predicate) {
    if (!term.entry.is_null()) continue;
    // Rounded, so that lists of like length are one shape.
    record.shape.blind_filters[term] = {static_cast<double>(std::bit_ceil(values.ranges().size())),
                                        values.has_only_points()};
  }
  if (record.indexes.empty()) return record;
  uint64_t whole = 0;
  if (plan.index) {
    whole = plan.index->coverage->covered.bytes + plan.index->coverage->uncovered.bytes;
  } else {
    for (const FileScan& scan : FilesOf(io, *snapshot, predicate)) whole += scan.file->bytes;
  }
  double width = 0;
  for (const Field& column : snapshot->schema().columns) width += cost::WidthOf(column);
  record.plain_bytes =
      static_cast<uint64_t>(static_cast<double>(whole) * cost::WidthOf(request, snapshot->schema()) / width);
  return record;
}

UsageLog::UsageLog(const Home& home)
    : folder_(IsRemote(home.path()) ? AbsolutePath(Concat("~/.lakedex/usage/", Hex(Fingerprint(home.path()), 16)))
                                    : home.path() + "/usage") {}

void UsageLog::Add(const Io& io, const ScanRecord& record, uint64_t rows, uint64_t bytes) const {
  const int64_t now = NowMillis();
  const std::string path = Concat(folder_, "/", now / kMsPerDay, kSuffix);
  try {
    // Stat also asks whether the engine allows this folder.
    for (const std::string& name : io.store.Stat(path) ? std::vector<std::string>() : io.store.List(folder_)) {
      if (DayOf(name).value_or(INT32_MAX) < (now / kMsPerDay) - kKeptDays) io.store.Remove(Concat(folder_, "/", name));
    }
    const double share = std::min(1.0, static_cast<double>(rows + 1) / static_cast<double>(record.table_rows + 1));
    const uint64_t saved = record.plain_bytes - std::min(record.plain_bytes, bytes);
    JsonObject line;
    line.Add("time_ms", now).Add("shape", ShapeToJson(record.shape, share)).Add("indexes", record.indexes);
    LocalStore::Append(path, line.Add("bytes_saved", static_cast<int64_t>(saved)).Text() + "\n");
  } catch (const Error& error) {
    io.host.Warn("usage " + folder_, Concat("Usage is not recorded. ", error.what()));
  }
}

void UsageLog::ForEachLine(const Io& io, int64_t days, const std::function<void(const Json&)>& visit) const {
  if (days < 1) Fail(ErrorKind::kUsage, "The number of days must be at least 1.");
  for (const std::string& name : io.store.List(folder_)) {
    const std::optional<int64_t> day = DayOf(name);
    if (!day || *day <= (NowMillis() / kMsPerDay) - days) continue;
    const std::string text = io.store.ReadLarge(Concat(folder_, "/", name));
    for (const std::string_view line : Split(text, '\n')) {
      io.host.CheckInterrupt();
      try {
        if (!line.empty()) visit(JsonDocument(line).root());
      } catch (const Error&) {
        continue;  // a full disk, or a power cut, leaves half a line
      }
    }
  }
}

std::map<std::string, IndexUse> UsageLog::Uses(const Io& io, int64_t days, std::vector<int64_t>& scan_times) const {
  std::map<std::string, IndexUse> uses;
  ForEachLine(io, days, [&](const Json& line) {
    const int64_t time = line["time_ms"].Integer();
    const std::vector<std::string> names = line["indexes"].Strings();
    for (const std::string& name : names) {
      IndexUse& use = uses[AsciiLower(name)];
      use = {use.hits + 1, use.bytes_saved + (line["bytes_saved"].Integer() / names.size()),
             std::max(use.last_ms, time)};
    }
    scan_times.push_back(time);
  });
  return uses;
}

Workload UsageLog::AsWorkload(const Io& io, int64_t days) const {
  std::map<std::string, Recurring> shapes;
  ForEachLine(io, days, [&](const Json& line) {
    const Json shape = line["shape"];
    const std::string text = ShapeText(shape);
    const auto known = shapes.find(text);
    (known == shapes.end() ? shapes[text] = Recurring::Of(shape) : known->second).Count(shape);
  });
  Workload workload;
  for (const auto& [text, shape] : shapes) {
    Workload::Query query{workload.next_number(), text, shape.count};
    try {
      workload.scans.push_back(shape.Resolve(io));
      workload.scans.back().query = workload.queries.size();
      workload.queries.push_back(std::move(query));
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kInterrupted) throw;
      workload.skipped.push_back({std::move(query), error.what()});
    }
  }
  return workload;
}

std::map<std::string, uint64_t> UsageLog::Sources(const Io& io) const {
  std::map<std::string, uint64_t> sources;
  ForEachLine(io, INT32_MAX, [&](const Json& line) { ++sources[line["shape"]["source"].String()]; });
  return sources;
}

void UsageLog::Clear(const Io& io) const {
  for (const std::string& name : io.store.List(folder_)) {
    if (DayOf(name)) io.store.Remove(Concat(folder_, "/", name));
  }
}

}  // namespace lakedex::advisor
