#include "jni/commands.h"
#include "jni/wire.h"
#include "maintenance/define.h"
#include "operations/definitions.h"
#include "planner/table_files.h"

namespace lakedex::jni {
namespace {

advisor::ScanShape ReadShape(const Io& io, ByteReader& in) {
  const std::string_view table_id = in.String();
  Source source{ReadText(in), ReadText(in)};
  if (const std::string_view reading = in.String(); !reading.empty()) source.options[JvmEngine::kSparkOption] = reading;
  advisor::ScanShape shape{.snapshot = OpenTable(io, source), .reader_options = source.options};
  if (shape.snapshot->info().table_id != table_id) {
    Fail(ErrorKind::kUnsupported, Quote(source.path), " holds another table than the one that Spark reads.");
  }
  std::string unknown;
  const std::vector<Field> fields = ReadParts(in, shape.snapshot->schema(), unknown);
  if (!unknown.empty()) Fail(ErrorKind::kUsage, Quote(source.path), " has no column ", Quote(unknown), " today.");
  for (const Field& field : fields) shape.columns.push_back(field.term());
  Condition condition = ReadCondition(in, fields);
  shape.predicate = std::move(condition.all);
  shape.alternatives = std::move(condition.any);
  shape.clues = std::move(condition.clues);
  shape.other_filters = static_cast<int>(in.Varint());
  shape.stops_early = true;
  shape.needs_table = in.Varint() != 0;
  const auto read_number = [](ByteReader& numbers) { return static_cast<size_t>(numbers.Varint()); };
  if (const std::vector<size_t> keys = ReadList(in, read_number); !keys.empty()) {
    advisor::Shuffle& shuffle = shape.shuffle.emplace();
    for (const size_t key : keys) shuffle.keys.insert(shape.columns.at(key));
    shuffle.needs_all_keys = in.Varint() != 0;
    shuffle.narrowed_by.scans = ReadList(in, read_number);
  }
  return shape;
}

// A query whose tables cannot be opened is skipped.
void AddQuery(const Io& io, ByteReader in, advisor::Workload& workload) {
  const advisor::Workload::Query query{in.Varint()};
  const size_t first = workload.scans.size();
  try {
    while (!in.done()) {
      advisor::ScanShape& shape = workload.scans.emplace_back(ReadShape(io, in));
      shape.query = workload.queries.size();
      if (!shape.shuffle) continue;
      for (size_t& other : shape.shuffle->narrowed_by.scans) other += first;
    }
    workload.queries.push_back(query);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kInterrupted) throw;
    workload.scans.resize(first);
    workload.skipped.push_back({query, error.what()});
  }
}

advisor::Workload ReadWorkload(const Io& io, JvmEngine& engine, ByteReader& in) {
  advisor::Workload workload{.cores = engine.executor_cores()};
  while (!in.done()) AddQuery(io, ByteReader(in.String()), workload);
  std::set<const Snapshot*> seen;
  std::map<std::string, std::string> formats;
  for (const advisor::ScanShape& scan : workload.scans) {
    if (!seen.insert(scan.snapshot.get()).second) continue;
    for (const FileScan& one : FilesOf(io, *scan.snapshot, {})) formats[one.file->path] = scan.snapshot->info().format;
  }
  engine.ReadTablesAs([formats = std::move(formats)](const DataFile& file) { return formats.at(file.path); });
  return workload;
}

JsonObject JsonOfAdvised(const advisor::Recommendation& one, const advisor::Workload& workload) {
  JsonObject record = JsonOf(RecordOf(one));
  for (const auto& [option, reading] : one.definition.reader_options) record.Add("reading", reading);
  std::vector<std::string> numbers;
  numbers.reserve(one.queries.size());
  for (const size_t query : one.queries) numbers.push_back(Concat(workload.queries[query].number));
  return record.Add("queries", numbers);
}

}  // namespace

std::string AdviseForSpark(const Workspace& work, JvmEngine& engine, const Json& given, ByteReader& in) {
  const advisor::Workload workload = ReadWorkload(work.io, engine, in);
  std::optional<uint64_t> budget;
  if (!given["budget"].is_null()) budget = given["budget"].Integer();
  std::vector<JsonObject> advised;
  const advisor::Advice advice = advisor::Advise(work.io, work.home, workload, budget, advisor::Target::kSpark);
  advised.reserve(advice.recommendations.size());
  for (const auto& one : advice.recommendations) {
    advised.push_back(JsonOfAdvised(one, workload));
  }
  std::vector<JsonObject> skipped;
  skipped.reserve(workload.skipped.size());
  for (const auto& [query, problem] : workload.skipped) {
    skipped.emplace_back().Add("number", query.number).Add("problem", problem);
  }
  return JsonObject().Add("advised", advised).Add("skipped", skipped).Text();
}

std::string WhatIfForSpark(const Workspace& work, JvmEngine& engine, const Json& given, ByteReader& in) {
  Attributes attributes = DefiningOptions();
  attributes.insert(attributes.end(), {kIndexName, kSource});
  const Definition definition = DefineImagined(work, CreateOptionsOf(ArgumentsOf(given, attributes)));
  const advisor::Workload workload = ReadWorkload(work.io, engine, in);
  for (const auto& skipped : workload.skipped) Fail(ErrorKind::kUsage, skipped.problem);
  const advisor::Forecast forecast = advisor::WhatIf(work.io, work.home, workload, definition, advisor::Target::kSpark);
  std::vector<JsonObject> scans;
  scans.reserve(forecast.scans.size());
  for (const advisor::Forecast::Scan& scan : forecast.scans) {
    JsonObject& record = scans.emplace_back().AddFlag("served", scan.is_served);
    record.Add("bytes", scan.index_bytes + scan.fetched.bytes).Add("code", scan.code).Add("message", scan.message);
  }
  return JsonObject().Add("bytes", forecast.bytes).AddReal("speedup", forecast.speedup).Add("scans", scans).Text();
}

}  // namespace lakedex::jni
