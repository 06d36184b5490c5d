#include "duckdb/compat/parquet.h"

#if LAKEDEX_DUCKDB_MAJOR == 1

#include <reader/struct_column_reader.hpp>

#include <utility>

namespace lakedex::duck {
namespace {

// DuckDB prepares all columns for a row group once for each of them, which takes a ninth of the fetch of a wide row.
class OncePreparedRoot : public db::StructColumnReader {
 public:
  explicit OncePreparedRoot(db::StructColumnReader& root)
      : StructColumnReader(root.Reader(), root.Schema(), std::move(root.child_readers)) {}

  void InitializeRead(idx_t group, const db::vector<duckdb_parquet::ColumnChunk>& columns,
                      duckdb_apache::thrift::protocol::TProtocol& protocol) override {
    if (!std::exchange(is_prepared_, true)) StructColumnReader::InitializeRead(group, columns, protocol);
  }

 private:
  bool is_prepared_ = false;
};

db::ParquetOptions FixedOptions() {
  db::ParquetOptions options;
  options.can_have_nan = true;
  return options;
}

}  // namespace

// Unknown ones are the widest.
bool HasStringBounds(const db::BaseStatistics& /*statistics*/) {
  return true;
}

ParquetFile::ParquetFile(ClientContext& context, const db::OpenFileInfo& file)
    : reader_(db::make_shared_ptr<db::ParquetReader>(context, file, FixedOptions())) {}

std::vector<db::unique_ptr<db::BaseStatistics>> ParquetFile::StatisticsOf(ClientContext& /*context*/,
                                                                          idx_t column) const {
  std::vector<db::unique_ptr<db::BaseStatistics>> statistics;
  statistics.reserve(footer().row_groups.size());
  for (const duckdb_parquet::RowGroup& group : footer().row_groups) {
    statistics.push_back(SchemaOf(column).Stats(footer(), reader_->parquet_options, statistics.size(), group.columns));
  }
  return statistics;
}

void Uncache(ClientContext& context, const std::string& path) {
  const auto cached = db::ExternalFileCache::Get(context).GetOrCreateCachedFile(path);
  cached->Ranges(cached->lock.GetExclusiveLock()).clear();
  // DuckDB has no function that forgets the file itself.
  db::ObjectCache::GetObjectCache(context).Delete("external_file_cache-" + path);
}

struct RowGroupScan::State : db::ParquetReaderScanState {};

RowGroupScan::RowGroupScan(ClientContext& context, const ParquetFile& file)
    : context_(context), file_(file), state_(std::make_unique<State>()) {}

RowGroupScan::~RowGroupScan() = default;

bool RowGroupScan::Start(idx_t group, DataChunk& chunk) {
  // DuckDB's column readers would carry rows that they have yet to skip into the next row group.
  state_->root_reader.reset();
  file_.reader_->InitializeScan(context_, *state_, {group});
  state_->root_reader = db::make_uniq<OncePreparedRoot>(state_->root_reader->Cast<db::StructColumnReader>());
  const idx_t groups_before = state_->row_groups_scanned;
  // The first call only prepares the row group.
  file_.reader_->Scan(context_, *state_, chunk);
  return state_->row_groups_scanned != groups_before;
}

bool RowGroupScan::Next(DataChunk& chunk) {
  file_.reader_->Scan(context_, *state_, chunk);
  return !state_->finished;
}

}  // namespace lakedex::duck

#endif
