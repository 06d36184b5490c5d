#include <algorithm>

#include "jni/commands.h"
#include "jni/entries.h"
#include "jni/wire.h"
#include "planner/cost.h"
#include "planner/plan_files.h"
#include "planner/table_files.h"

namespace lakedex::jni {
namespace {

// A request that owns its columns.
struct Request : ScanRequest {
  std::vector<Field> fields;
};

// 0 unless every run has its entries where Spark's hash of the keys, in the types that they have now, would put them.
int BucketsOf(const IndexScan& scan) {
  const Layout now = scan.state->definition.LayoutIn(scan.snapshot->schema());
  const bool hashes_alike = std::ranges::all_of(scan.runs, [&](const RunScan& run) {
    return std::ranges::equal(run.coverage->run->layout().table_keys(), now.table_keys(), {}, PhysicalOf, PhysicalOf);
  });
  return hashes_alike ? now.order().buckets() : 0;
}

// Else the driver would have to follow every entry to its data file.
bool ServesAlone(const Io& io, const Definition& definition, const Snapshot& snapshot, const std::vector<Field>& read) {
  ScanRequest request;
  for (const Field& field : read) request.columns.push_back(&field);
  for (const int id : snapshot.Deletes(io).equality_field_ids) request.columns.push_back(snapshot.schema().Find(id));
  return std::ranges::count(request.columns, nullptr) == 0 && LackedColumns(definition, snapshot, request).empty();
}

void PutFiles(std::string& out, const Io& io, const Snapshot& snapshot, std::span<const FileScan> files,
              bool with_deletes) {
  EqualityList equality;
  PutVarint(out, files.size());
  for (size_t number = 0; number < files.size(); ++number) {
    const DataFile& file = *files[number].file;
    const FileDeletes deletes = with_deletes ? snapshot.DeletesOf(io, file) : FileDeletes();
    PutDataFile(out, file, number, deletes.positions.get(), equality.Add(deletes));
  }
  equality.Put(out);
}

// Spark sends the scan's filters along. Rows are counted by the predicate, so it must have taken each of them.
std::optional<Ends> ReadEnds(ByteReader& in, std::span<const Field> columns) {
  if (in.Varint() == 0) return std::nullopt;
  const Ends ends{columns[in.Varint()].term(), in.Varint(), in.Varint(), in.Varint() != 0};
  const auto filters = ReadList(in, [&](ByteReader& list) { return ReadCondition(list, columns); });
  const auto is_taken = [&](const Condition& filter) { return filter.all.contains(ends.term); };
  return std::ranges::all_of(filters, is_taken) ? std::optional(ends) : std::nullopt;
}

}  // namespace

std::string ListHashIndexes(const Workspace& work, ByteReader& in) {
  const auto snapshot = OpenScanned(work.io, in);
  std::string unknown;
  const std::vector<Field> read = ReadParts(in, snapshot->schema(), unknown);
  std::string out;
  if (!unknown.empty()) return out;
  const std::set<int> sources = snapshot->PartitionSources();
  std::vector<size_t> partition_places;
  for (size_t place = 0; place < read.size(); ++place) {
    if (sources.contains(read[place].term().id)) partition_places.push_back(place);
  }
  for (const Index& index : IndexesOf(work.io, work.home, snapshot->info().table_id)) {
    std::shared_ptr<const IndexState> head;
    try {
      head = index.RecentHead(work.io);
    } catch (const Error& error) {
      if (!IsIndexTrouble(error)) throw;
      continue;  // planning will say what is wrong with it
    }
    const Definition& definition = head->definition;
    const EntryOrder* order = definition.kind->entry_order();
    if (head->status != Status::kActive || order == nullptr || order->buckets() == 0) continue;
    std::vector<size_t> places;
    for (const ColumnRef& key : definition.keys) {
      const auto found = std::ranges::find(read, key.term, &Field::term);
      if (found != read.end()) places.push_back(found - read.begin());
    }
    if (places.size() != definition.keys.size()) continue;
    if (!ServesAlone(work.io, definition, *snapshot, read)) continue;
    PutString(out, index.name());
    PutVarint(out, order->buckets());
    PutList(out, places, PutVarint);
    PutList(out, partition_places, PutVarint);
  }
  return out;
}

std::string PlanForSpark(const Workspace& work, ByteReader& in) {
  const Io& io = work.io;
  const auto snapshot = OpenScanned(io, in);
  const auto request = std::make_shared<Request>();
  request->fields = ReadParts(in, snapshot->schema(), request->source_column);
  Condition condition = ReadCondition(in, request->fields);
  const auto read_name = [](ByteReader& names) { return AsciiLower(names.String()); };
  PlanOptions options{in.Varint() != 0, in.Varint() != 0, ReadList(in, read_name), ReadList(in, read_name)};
  const bool is_explaining = in.Varint() != 0;
  options.lists_table = is_explaining;
  request->most_listed_pages = in.Varint();
  request->most_fetched_rows = in.Varint();
  request->rereads_rows = in.Varint() != 0;
  request->ends = ReadEnds(in, request->fields);

  ScanPlan plan;
  if (request->source_column.empty()) {
    for (const Field& field : request->fields) request->columns.push_back(&field);
    request->predicate = std::move(condition.all);
    request->alternatives = std::move(condition.any);
    request->clues = std::move(condition.clues);
    // Without a filter, Spark's own scan keeps its ways to stop early: limits, aggregates and dynamic pruning.
    request->stops_early = true;
    plan = PlanScan(io, work.home, snapshot, request, options);
  } else {
    for (const Index& index : IndexesOf(io, work.home, snapshot->info().table_id)) {
      plan.rejections.push_back(
          {index.name(), "SOURCE_COLUMN",
           Concat("The query reads ", Quote(request->source_column), ", which only the table can give.")});
    }
    if (is_explaining) plan.files = FilesOf(io, *snapshot, {});
  }
  const bool is_used = plan.index || !plan.pruners.empty();
  if (!is_used && !is_explaining) plan.files.clear();
  PlanFiles read;
  read.Add(plan);

  std::string out;
  PutList(out, read.indexes, PutString);
  PutList(out, read.index_files, PutString);
  PutVarint(out, read.bytes);
  PutList(out, plan.rejections, [](std::string& to, const Rejection& one) {
    for (const std::string& text : {one.index, one.code, one.message}) PutString(to, text);
  });
  PutList(out, request->columns, [](std::string& to, const Field* column) { PutColumn(to, *column); });
  // Of the other formats, Spark's own scan reads the files and applies their deletes.
  PutFiles(out, io, *snapshot, plan.files, is_used && snapshot->info().format == "iceberg");
  PutFetching(out, io, plan, cost::WidthOf(*request, snapshot->schema()));
  PutVarint(out, plan.index ? BucketsOf(*plan.index) : 0);
  PutFlag(out, plan.index != nullptr);
  if (plan.index) PutScannedEntries(out, io, *plan.index);
  return out;
}

}  // namespace lakedex::jni
