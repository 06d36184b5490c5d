#include "duckdb/compat/parquet.h"

#if LAKEDEX_DUCKDB_MAJOR == 2

// DuckDB 2 exports neither the reader's constructor nor its scan state's destructor. So its function for a single file
// makes both, and the reader is driven through its virtual methods.

namespace lakedex::duck {
namespace {

// How that function's states begin, in read_single_parquet_file.cpp. Compare them before adding a version.
struct SharedFileState : db::GlobalTableFunctionState {
  db::shared_ptr<db::ParquetReader> reader;
};

struct ThreadFileState : db::LocalTableFunctionState {
  db::ParquetReadLocalState state;
};

void Await(ClientContext& context, db::AsyncResult& result) {
  if (result.GetResultType() == db::AsyncResultType::BLOCKED) result.ExecuteTasksSynchronously(context);
}

}  // namespace

bool HasStringBounds(const db::BaseStatistics& statistics) {
  return db::StringStats::HasMinMax(statistics);
}

ParquetFile::ParquetFile(ClientContext& context, const db::OpenFileInfo& file)
    : function_(FindTableFunction(*context.db, "read_single_parquet_file")) {
  db::vector<Value> inputs = {file.ToValue()};
  NamedArguments options;
  options["can_have_nan"] = Value::BOOLEAN(true);
  options["binary_as_string"] = Value::BOOLEAN(false);
  db::vector<LogicalType> types;
  Names names;
  const db::TableFunctionRef reference;
  db::TableFunctionBindInput call(inputs, options, types, names, nullptr, nullptr, function_, reference);
  bind_ = function_.bind(context, call, types, names);
  db::TableFunctionInitInput no_columns(bind_.get(), db::vector<db::column_t>(), {}, nullptr);
  reader_ = reinterpret_cast<SharedFileState&>(*function_.init_global(context, no_columns)).reader;
}

std::vector<db::unique_ptr<db::BaseStatistics>> ParquetFile::StatisticsOf(ClientContext& context, idx_t column) const {
  db::GetPartitionStatsInput input(function_, bind_.get());
  std::vector<db::unique_ptr<db::BaseStatistics>> statistics;
  for (db::PartitionStatistics& group : function_.get_partition_stats(context, input)) {
    statistics.push_back(group.partition_row_group->GetColumnStatistics(db::StorageIndex(column)));
  }
  statistics.resize(footer().row_groups.size());
  return statistics;
}

void Uncache(ClientContext& context, const std::string& path) {
  db::ExternalFileCache& cache = db::ExternalFileCache::Get(context);
  if (cache.ShouldCacheFile(path)) cache.DropBlocks(*cache.GetOrCreateCachedFile(path));
}

struct RowGroupScan::State {
  db::ParquetReadLocalState& local() const { return reinterpret_cast<ThreadFileState&>(*owner).state; }

  db::unique_ptr<db::LocalTableFunctionState> owner;
  db::ParquetReadGlobalState shared{nullptr};
};

RowGroupScan::RowGroupScan(ClientContext& context, const ParquetFile& file)
    : context_(context), file_(file), state_(std::make_unique<State>()) {
  db::ThreadContext thread(context);
  db::ExecutionContext execution(context, thread, nullptr);
  db::TableFunctionInitInput no_columns(file.bind_.get(), db::vector<db::column_t>(), {}, nullptr);
  state_->owner = file.function_.init_local(execution, no_columns, nullptr);
}

RowGroupScan::~RowGroupScan() = default;

bool RowGroupScan::Start(idx_t group, DataChunk& /*chunk*/) {
  db::ParquetReadLocalState& local = state_->local();
  local.group_index = group;
  file_.reader().PrepareScan(context_, state_->shared, local);
  const idx_t groups_before = local.scan_state.row_groups_read;
  db::AsyncResult reads = file_.reader().ScheduleIO(context_, state_->shared, local);
  if (local.scan_state.row_groups_read == groups_before) return false;
  Await(context_, reads);
  return true;
}

bool RowGroupScan::Next(DataChunk& chunk) {
  chunk.Reset();
  while (true) {
    db::AsyncResult result = file_.reader().Scan(context_, state_->shared, state_->local(), chunk);
    const db::AsyncResultType outcome = result.GetResultType();
    if (outcome != db::AsyncResultType::BLOCKED) return outcome != db::AsyncResultType::FINISHED;
    Await(context_, result);
  }
}

}  // namespace lakedex::duck

#endif
