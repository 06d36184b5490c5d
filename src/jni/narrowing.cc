#include <algorithm>

#include "jni/commands.h"
#include "jni/wire.h"
#include "planner/cost.h"
#include "planner/fetching.h"
#include "planner/plan_files.h"
#include "planner/table_files.h"

namespace lakedex::jni {
namespace {

// The driver has the positions of so many rows in memory.
constexpr uint64_t kMostRows = uint64_t{1} << 24;

// A request that owns its columns.
struct Search : ScanRequest {
  std::vector<Field> fields;
};

// By its id if it has one. The files may hold a column that the table's schema lacks, such as the row id.
Field ReadWholeColumn(ByteReader& in, const Schema& schema) {
  constexpr int kUnusedId = Field::kDerivedId - 2;
  const auto id = static_cast<int>(in.Zigzag());
  const std::string name = ReadText(in);
  const Field* known = id < 0 ? schema.Find(name) : schema.Find(id);
  return known != nullptr ? *known : Field{.id = id < 0 ? kUnusedId : id, .name = name, .mapped_names = {name}};
}

std::shared_ptr<Search> ReadSearch(ByteReader& in, const Schema& schema) {
  auto search = std::make_shared<Search>();
  std::string unknown;
  search->fields = ReadParts(in, schema, unknown);
  if (!unknown.empty()) Fail(ErrorKind::kUnsupported, "The table has no column ", Quote(unknown), ".");
  Condition condition = ReadCondition(in, search->fields);
  search->predicate = std::move(condition.all);
  search->alternatives = std::move(condition.any);
  search->clues = std::move(condition.clues);
  search->stops_early = true;
  search->rereads_rows = true;
  search->most_fetched_rows = kMostRows;
  return search;
}

PlanOptions ReadOptions(ByteReader& in) {
  const auto read_name = [](ByteReader& names) { return AsciiLower(names.String()); };
  return {true, in.Varint() != 0, ReadList(in, read_name), ReadList(in, read_name), false};
}

// A write shuffles whole rows of its target, so it gains from far more keys than a query does.
uint64_t MostKeys(const Io& io, const Snapshot& snapshot, uint64_t row_bytes, bool is_write, bool force) {
  constexpr uint64_t kRowsPerWrittenKey = 16;
  // Less is read in about the time of the job that collects the keys.
  constexpr uint64_t kFewestWrittenRows = 100'000;
  constexpr double kLeastScanCost = 50'000;
  if (force) return kMostRows;
  FileTotals table;
  for (const FileGroup& group : snapshot.Groups(io)) table.Add(FileTotals{group.files, group.rows});
  if (is_write) return table.rows < kFewestWrittenRows ? 0 : std::min(kMostRows, table.rows / kRowsPerWrittenKey);
  const double scan = cost::OfDataFiles(table, snapshot.schema().columns.size(), static_cast<double>(row_bytes));
  return scan < kLeastScanCost ? 0 : cost::MostJoinKeys(table.rows);
}

void PutFoundFile(std::string& out, const Io& io, const Snapshot& snapshot, const FileScan& scan) {
  PutString(out, scan.file->path);
  PutFlag(out, IsFetchedByPage(scan));
  if (!IsFetchedByPage(scan)) return;
  Bitmap live = *scan.only;
  if (const auto deleted = snapshot.DeletesOf(io, *scan.file).positions) live.RemoveAll(*deleted);
  PutString(out, PlaceOf(*scan.file, scan.map));
  PutFlag(out, IsRemote(scan.file->path) || IsRemote(scan.map.stem_path));
  PutString(out, live.Serialize());
}

}  // namespace

std::string SurveyTable(const Workspace& work, ByteReader& in) {
  const auto snapshot = OpenScanned(work.io, in);
  const auto search = ReadSearch(in, snapshot->schema());
  const PlanOptions options = ReadOptions(in);
  const bool is_write = in.Varint() != 0;
  const uint64_t row_bytes = in.Varint();
  for (const uint64_t place : ReadList(in, std::mem_fn(&ByteReader::Varint))) {
    search->awaited.insert(search->fields.at(place).term());
  }
  std::vector<std::string> keyed;
  for (const Index& index : IndexesOf(work.io, work.home, snapshot->info().table_id)) {
    try {
      const auto head = index.RecentHead(work.io);
      if (head->status == Status::kActive && AwaitsKeys(head->definition, *search)) keyed.push_back(index.name());
    } catch (const Error& error) {
      if (!IsIndexTrouble(error)) throw;
    }
  }
  std::string out;
  PutZigzag(out, snapshot->info().id.value_or(-1));
  PutList(out, search->fields, PutColumn);
  PutList(out, keyed, PutString);
  PutVarint(out, keyed.empty() ? 0 : MostKeys(work.io, *snapshot, row_bytes, is_write, options.force));
  return out;
}

std::string FindRows(const Workspace& work, ByteReader& in) {
  const auto snapshot = OpenScanned(work.io, in);
  const Schema& schema = snapshot->schema();
  const auto search = ReadSearch(in, schema);
  const PlanOptions options = ReadOptions(in);
  for (Field& column : ReadList(in, [&](ByteReader& one) { return ReadWholeColumn(one, schema); })) {
    const bool is_known = std::ranges::any_of(
        search->fields, [&](const Field& field) { return field.id == column.id && field.name == column.name; });
    if (!is_known) search->fields.push_back(std::move(column));
  }
  for (const Field& field : search->fields) search->columns.push_back(&field);

  const ScanPlan plan = PlanScan(work.io, work.home, snapshot, search, options);
  if (plan.index && !(plan.index->leaves.empty() && std::ranges::all_of(plan.index->blocks, &BlockScan::is_spent))) {
    Fail(ErrorKind::kUnsupported, "Some entries of ", Quote(plan.index->index.name()), " point to no row.");
  }
  std::string out;
  PutList(out, PlanFiles::IndexesOf(plan), PutString);
  PutVarint(out, static_cast<uint64_t>(cost::WidthOf(*search, schema)));
  PutList(out, plan.fetched_columns ? plan.fetched_columns->wanted() : std::vector<ColumnName>(),
          [](std::string& to, const ColumnName& column) {
            std::string encoded;
            column.Encode(encoded);
            PutString(to, encoded);
          });
  PutList(out, plan.files, [&](std::string& to, const FileScan& scan) { PutFoundFile(to, work.io, *snapshot, scan); });
  return out;
}

std::string ListTableFiles(const Io& io, ByteReader& in) {
  std::string out;
  for (const FileScan& scan : FilesOf(io, *OpenScanned(io, in), {})) PutString(out, scan.file->path);
  return out;
}

}  // namespace lakedex::jni
