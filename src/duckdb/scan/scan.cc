#include "duckdb/scan/scan.h"

#include <algorithm>
#include <ranges>

#include "common/calendar.h"
#include "duckdb/base/arguments.h"
#include "duckdb/base/attempt.h"
#include "duckdb/base/errors.h"
#include "duckdb/base/settings.h"
#include "duckdb/engine/engine.h"
#include "duckdb/files/cached_files.h"
#include "duckdb/files/column_chunks.h"
#include "duckdb/files/file_cursor.h"
#include "duckdb/files/text_reader.h"
#include "duckdb/scan/index_cursor.h"
#include "duckdb/scan/key_reader.h"
#include "duckdb/scan/pushdown.h"
#include "planner/advisor/usage.h"
#include "planner/cost.h"
#include "planner/fetching.h"
#include "planner/table_files.h"
#include "planner/unseen/locating.h"
#include "table/open.h"

namespace lakedex::duck {
namespace {

// Of a scan that is running. It is written when the statement ends.
struct PendingRecord {
  advisor::ScanRecord record;
  std::atomic<uint64_t> rows = 0;
  std::atomic<uint64_t> bytes = 0;
};

uint64_t BytesReadToPlan(const ScanPlan& plan) {
  uint64_t bytes = 0;
  for (const PrunerUse& use : plan.pruners) bytes += use.bytes;
  if (!plan.index) return bytes;
  for (const BlockScan& one : plan.index->blocks) {
    if (one.is_spent) bytes += one.block.StoredBytes(plan.index->runs[one.run].primitives);
  }
  return bytes;
}

struct IndexTask {
  const IndexScan* scan;
  size_t number;
};

std::vector<IndexTask> IndexTasksOf(const ScanPlan& plan) {
  std::vector<IndexTask> tasks;
  for (const IndexScan* scan : plan.IndexScans()) {
    for (size_t number = 0, count = IndexCursor::TaskCount(*scan); number < count; ++number)
      tasks.push_back({scan, number});
  }
  return tasks;
}

ScanPlan PlanOf(ClientContext& context, const Io& io, const ScanBind& bind,
                const std::shared_ptr<const ScanRequest>& request) {
  if (bind.early_plan && bind.early_plan->request->columns == request->columns) {
    if (auto plan = std::exchange(bind.early_plan->plan, std::nullopt)) return std::move(*plan);
  }
  return PlanScan(io, HomeOf(context), bind.snapshot, request, PlanOptionsOf(context));
}

// The latest rows mostly have the greatest values, so a top N can then pass over the other files, as with delta_scan.
void PutNewestFirst(const ScanBind& bind, std::vector<FileScan>& files) {
  if (bind.replaced_function != "delta_scan" || !bind.ends || bind.ends->lowest > 0) return;
  // In Delta, that is the time at which it was written.
  std::ranges::stable_sort(files, std::greater(), [](const FileScan& scan) { return scan.file->generation; });
}

// The tasks are those of the index, then those of the data files. A task's number is its batch index, so that DuckDB
// can keep the order of the files.
struct SharedScan : db::GlobalTableFunctionState {
  SharedScan(ClientContext& context, const ScanBind& bind, const db::TableFunctionInitInput& input)
      : engine(context),
        statement(StatementState::Of(context)),
        outputs(OutputsOf(bind, input.column_indexes, [&](idx_t i) { return FilterOn(input, i); })),
        request(RequestOf(bind, outputs, true)),
        plan(PlanOf(context, engine.io(), bind, request)),
        index_tasks(IndexTasksOf(plan)),
        files(engine.io().store, outputs, MissingColumnPolicyOf(bind.snapshot->schema()), [this, &bind](size_t number) {
          const FileScan& scan = plan.files[number];
          return FileRead{scan.file, bind.snapshot->DeletesOf(engine.io(), *scan.file), scan.only};
        }) {
    for (Output& output : outputs) output.is_only_filtered = !input.projection_ids.empty();
    for (const idx_t projected : input.projection_ids) outputs[projected].is_only_filtered = false;
    FileKeyReader keys(context, engine.io().store);
    unseen::LocateRows(engine.io(), HomeOf(context), *bind.snapshot, *request, &keys, plan);
    PutNewestFirst(bind, plan.files);
    AddFiles(bind.snapshot->schema());
    files.display_path = [&bind](const DataFile& file) { return bind.DisplayedPath(file); };
    const uint64_t bytes_to_plan = BytesReadToPlan(plan) + keys.bytes_read();
    statement->bytes_read += bytes_to_plan;
    if (RecordsUsage(context) && !statement->explaining) {
      record = std::make_shared<PendingRecord>();
      record->record = advisor::RecordOf(engine.io(), bind.snapshot, *request, plan);
      record->bytes = bytes_to_plan;
      record->record.shape.reader_options = bind.reader_options;
      statement->AtEnd([pending = record](ClientContext& ended) {
        advisor::UsageLog(HomeOf(ended)).Add(DuckEngine(ended).io(), pending->record, pending->rows, pending->bytes);
      });
    }
    if (statement->explaining) statement->NoteRun(plan);
    NoteScan(context, bind.snapshot->info());
    if (!plan.files.empty()) AddInListHints(bind, input);
  }

  void AddFiles(const Schema& schema) {
    const double width = plan.fetched_columns ? cost::WidthOf(*request, schema) : 0;
    if (plan.fetched_columns) fetches.emplace(engine.io(), *plan.fetched_columns);
    for (const FileScan& scan : plan.files) {
      if (!fetches || !IsFetchedByPage(scan)) {
        files.Add(*scan.file);
        continue;
      }
      RowsToFetch rows = RowsOf(scan);
      const std::vector<size_t> ends = CutIntoPortions(*scan.file, rows.positions, width);
      files.AddFetch(*fetches, fetches->Add(std::move(rows), ends), ends.size());
    }
  }

  void AddInListHints(const ScanBind& bind, const db::TableFunctionInitInput& input) {
    for (idx_t i = 0; i < outputs.size(); ++i) {
      const auto list = bind.in_lists.find(input.column_ids[i]);
      if (list == bind.in_lists.end()) continue;
      outputs[i].filter = hinted.emplace_back(WithInHint(outputs[i].filter, list->second)).get();
    }
  }

  size_t task_count() const { return index_tasks.size() + files.size(); }
  idx_t MaxThreads() const override { return std::max<size_t>(1, task_count()); }

  DuckEngine engine;
  db::shared_ptr<StatementState> statement;
  std::vector<db::unique_ptr<TableFilter>> hinted;
  std::vector<Output> outputs;
  std::shared_ptr<const ScanRequest> request;
  ScanPlan plan;
  std::vector<IndexTask> index_tasks;
  std::optional<Fetches> fetches;
  FileTasks files;
  std::atomic<size_t> next_task = 0;
  std::shared_ptr<PendingRecord> record;
};

class ThreadScan : public db::LocalTableFunctionState {
 public:
  ThreadScan(ClientContext& context, SharedScan& shared, const db::TableFunctionInitInput& input)
      : context_(context), shared_(shared), files_(context, shared.files), projection_(input.projection_ids) {
    if (std::ranges::equal(projection_, std::views::iota(size_t{0}, shared.outputs.size()))) projection_.clear();
    if (!projection_.empty()) all_outputs_.Initialize(context, TypesOf(shared.outputs));
  }

  size_t task() const { return task_; }

  void Read(DataChunk& output) {
    DataChunk& chunk = projection_.empty() ? output : all_outputs_;
    bool found = is_open_ && ReadTask(chunk);
    while (!found && OpenNextTask()) found = ReadTask(chunk);
    const uint64_t bytes = files_.TakeBytesRead() + (index_ ? index_->TakeBytesRead() : 0);
    shared_.statement->bytes_read += bytes;
    if (shared_.record) {
      shared_.record->bytes += bytes;
      shared_.record->rows += found ? chunk.size() : 0;
    }
    if (!found) return output.Reset();
    if (!projection_.empty()) output.ReferenceColumns(chunk, projection_);
  }

 private:
  bool OpenNextTask() {
    shared_.engine.CheckInterrupt();
    const size_t task = shared_.next_task++;
    is_open_ = task < shared_.task_count();
    if (!is_open_) return false;
    task_ = task;
    if (task_ < shared_.index_tasks.size()) {
      OpenIndex(shared_.index_tasks[task_]);
    } else {
      files_.Open(task_ - shared_.index_tasks.size());
    }
    return true;
  }

  void OpenIndex(const IndexTask& task) {
    if (std::exchange(scan_, task.scan) != task.scan) {
      if (index_) shared_.statement->bytes_read += index_->TakeBytesRead();
      index_ = std::make_unique<IndexCursor>(context_, shared_.engine.io(), *scan_, shared_.outputs,
                                             shared_.files.display_path);
    }
    index_->Open(task.number);
  }

  bool ReadTask(DataChunk& chunk) {
    if (task_ >= shared_.index_tasks.size()) return files_.Next(chunk);
    try {
      return index_->Next(chunk);
    } catch (const Error& error) {
      if (!IsIndexTrouble(error)) throw;
      FailDamagedScan(shared_.engine.io(), *scan_, error);
    }
  }

  ClientContext& context_;
  SharedScan& shared_;
  const IndexScan* scan_ = nullptr;
  std::unique_ptr<IndexCursor> index_;
  FileCursor files_;
  // If not empty: the outputs that the query wants. The others are only filtered.
  db::vector<idx_t> projection_;
  DataChunk all_outputs_;
  size_t task_ = 0;
  bool is_open_ = false;
};

SnapshotChoice ChoiceOf(ClientContext& context, const Arguments& arguments) {
  SnapshotChoice choice{arguments.Integer("snapshot")};
  if (const Value* time = arguments.Find("as_of")) {
    // DuckDB casts a named parameter without the connection's zone, so this one is declared as ANY.
    const Value instant = time->CastAs(context, LogicalType::TIMESTAMP_TZ);
    choice.as_of_ms = static_cast<int64_t>(FloorDivide(instant.GetValueUnsafe<int64_t>(), 1000));
  }
  if (arguments.Find("ref") != nullptr) choice.ref = arguments.Text("ref");
  if ((choice.id && (choice.as_of_ms || choice.ref)) || (choice.as_of_ms && choice.ref)) {
    Fail(ErrorKind::kUsage, "Give only one of snapshot, as_of and ref.");
  }
  return choice;
}

db::unique_ptr<db::FunctionData> Bind(ClientContext& context, db::TableFunctionBindInput& input,
                                      db::vector<LogicalType>& types, Names& names) {
  return Translating([&] {
    const DuckEngine engine(context);
    const Arguments arguments(input);
    const Source source{arguments.Text(0, "source"), arguments.Text("format"),
                        ReaderOptionsOf(arguments.Find("options")), GuessesVersions(context)};
    auto bind = BindSnapshot(engine.io(), OpenTable(engine.io(), source, ChoiceOf(context, arguments)), types, names);
    bind->reader_options = source.options;
    return bind;
  });
}

db::unique_ptr<db::NodeStatistics> Cardinality(ClientContext& context, const db::FunctionData* bind) {
  if (const auto rows = bind->Cast<ScanBind>().expected_rows) return db::make_uniq<db::NodeStatistics>(*rows);
  return Translating([&] {
    const uint64_t rows = ListedRows(DuckEngine(context).io(), *bind->Cast<ScanBind>().snapshot);
    return db::make_uniq<db::NodeStatistics>(std::max<uint64_t>(rows, 1));
  });
}

// As read_parquet has them for a single file, so that taking its place costs the optimizer nothing.
db::unique_ptr<db::BaseStatistics> Statistics(ClientContext& context, const db::FunctionData* bind,
                                              db::column_t column) {
  const auto& scan = bind->Cast<ScanBind>();
  const Snapshot& snapshot = *scan.snapshot;
  column = scan.Resolve(column);
  if (scan.replaced_function.empty() || snapshot.info().format != "parquet") return nullptr;
  return Translating([&]() -> db::unique_ptr<db::BaseStatistics> {
    const DuckEngine engine(context);
    const Io& io = engine.io();
    if (column >= snapshot.schema().columns.size() || snapshot.Groups(io).size() != 1) return nullptr;
    const auto list = snapshot.Files(io, 0, {});
    if (list->files.size() != 1) return nullptr;
    const auto all = io.cache.GetOrLoad<FileStatistics>(snapshot.info().cache_key, [&] {
      return ReadStatistics(context, io.store, list->files.front(), snapshot.schema().columns);
    });
    return all->columns[column] ? all->columns[column]->ToUnique() : nullptr;
  });
}

PlanNotes DescribeRun(const db::GlobalTableFunctionState& state) {
  return DescribePlan(state.Cast<SharedScan>().plan);
}

// DuckDB runs subplans once if they serialize alike.
void Serialize(db::Serializer& serializer, db::optional_ptr<db::FunctionData> bind, const BoundFunction& /*function*/) {
  const auto& scan = bind->Cast<ScanBind>();
  const std::optional<std::string> identity = scan.Identity();
  if (!identity) throw db::NotImplementedException("this lakedex_scan cannot be serialized");
  serializer.WriteProperty(100, "identity", *identity);
  serializer.WriteProperty<uint64_t>(101, "original", scan.original.value_or(UINT64_MAX));
}

// That is how DuckDB copies a plan. Where this fails, it does without.
db::unique_ptr<db::FunctionData> Deserialize(db::Deserializer& deserializer, BoundFunction& /*function*/) {
  const auto identity = deserializer.ReadProperty<std::string>(100, "identity");
  const auto place = deserializer.ReadProperty<uint64_t>(101, "original");
  const auto& originals = Attempt::Of(deserializer.Get<ClientContext&>()).originals;
  if (place >= originals.size() || originals[place]->Cast<ScanBind>().Identity() != identity) {
    throw db::NotImplementedException("this lakedex_scan cannot be deserialized");
  }
  return originals[place]->Copy();
}

db::TableFunction MakeScanFunction() {
  db::TableFunction function = MakeTableFunction("lakedex_scan", {LogicalType::VARCHAR},
                                                 {{"snapshot", LogicalType::BIGINT},
                                                  {"as_of", LogicalType::ANY},
                                                  {"ref", LogicalType::VARCHAR},
                                                  {"format", LogicalType::VARCHAR},
                                                  {"options", LogicalType::ANY}},
                                                 Bind);
  function.projection_pushdown = function.filter_pushdown = function.filter_prune = true;
  function.get_virtual_columns = VirtualColumns;
  function.pushdown_complex_filter = PushDownConditions;
  function.pushdown_expression = [](ClientContext&, const db::LogicalGet&, Expression&) { return true; };
  function.cardinality = Cardinality;
  function.statistics = Statistics;
  function.init_global = [](ClientContext& context,
                            db::TableFunctionInitInput& input) -> db::unique_ptr<db::GlobalTableFunctionState> {
    return Translating([&] { return db::make_uniq<SharedScan>(context, input.bind_data->Cast<ScanBind>(), input); });
  };
  function.init_local = [](db::ExecutionContext& context, db::TableFunctionInitInput& input,
                           db::GlobalTableFunctionState* shared) -> db::unique_ptr<db::LocalTableFunctionState> {
    return db::make_uniq<ThreadScan>(context.client, shared->Cast<SharedScan>(), input);
  };
  function.function = [](ClientContext&, db::TableFunctionInput& input, DataChunk& output) {
    Translating([&] { input.local_state->Cast<ThreadScan>().Read(output); });
  };
  function.get_partition_data = [](ClientContext&, db::TableFunctionGetPartitionInput& input) {
    return db::OperatorPartitionData(input.local_state->Cast<ThreadScan>().task());
  };
  function.table_scan_progress = [](ClientContext&, const db::FunctionData*,
                                    const db::GlobalTableFunctionState* state) {
    const auto& shared = state->Cast<SharedScan>();
    return std::min(100.0, 100.0 * static_cast<double>(shared.next_task) / static_cast<double>(shared.MaxThreads()));
  };
  function.to_string = [](db::TableFunctionToStringInput& input) {
    return input.bind_data->Cast<ScanBind>().description;
  };
  DescribeRuns<DescribeRun>(function);
  function.serialize = Serialize;
  function.deserialize = Deserialize;
  function.verify_serialization = false;
  return function;
}

}  // namespace

void RegisterScan(db::ExtensionLoader& loader) {
  loader.RegisterFunction(MakeScanFunction());
}

const BoundFunction& ScanFunction() {
  static const BoundFunction kFunction(MakeScanFunction());
  return kFunction;
}

bool IsOwnScan(const BoundFunction& function) {
  return function.function == ScanFunction().function;
}

PlanNotes DescribePlan(const ScanPlan& plan) {
  PlanNotes description;
  const std::vector<std::string> indexes = PlanFiles::IndexesOf(plan);
  if (!indexes.empty()) description["Index"] = Join(indexes, ", ");
  const bool awaits = !plan.awaiting.empty();
  if (plan.index) description["Index Blocks"] = awaits ? "by the join's keys" : Concat(plan.index->blocks.size());
  description["Data Files"] = Concat(plan.files.size(), awaits ? ", before the join's keys" : "");
  if (plan.locators.searched_files > 0) description["Located Files"] = Concat(plan.locators.searched_files);
  if (!plan.locators.read_files.empty()) description["New Locators"] = Concat(plan.locators.read_files.size());
  return description;
}

}  // namespace lakedex::duck
