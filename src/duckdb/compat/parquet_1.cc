#include "duckdb/compat/parquet.h"

#if LAKEDEX_DUCKDB_MAJOR == 1

#include <reader/struct_column_reader.hpp>

#include <utility>

#include "common/parallel.h"

namespace lakedex::duck {
namespace {

constexpr int64_t kSmallChunk = 16 << 10;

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

// DuckDB reads each page of a local file, and its header, by itself. For a row of a wide table one read is faster.
void PrefetchSmallChunks(const duckdb_parquet::RowGroup& group, uint64_t wanted_bytes,
                         db::ParquetReaderScanState& state) {
  int64_t start = INT64_MAX;
  int64_t end = 0;
  for (const duckdb_parquet::ColumnChunk& chunk : group.columns) {
    start = std::min(start, StartOf(chunk.meta_data));
    end = std::max(end, StartOf(chunk.meta_data) + chunk.meta_data.total_compressed_size);
  }
  auto& transport = static_cast<db::ThriftFileTransport&>(*state.thrift_file_proto->getTransport());
  if (start < 0 || end <= start || static_cast<uint64_t>(end) > transport.GetSize()) return;
  const int64_t size = end - start;
  if (size > kSmallChunk * std::ssize(group.columns) || static_cast<uint64_t>(size) > 2 * wanted_bytes) return;
  transport.Prefetch(start, size);
}

using Protocols = std::vector<std::unique_ptr<duckdb_apache::thrift::protocol::TProtocol>>;

// The way to a row of a large row group is nearly all of a fetch: each column's dictionary and earlier pages are
// unpacked. So the columns go there side by side, each with a transport of its own.
void SeekInParallel(db::ParquetReader& file, idx_t group, const RowGroupScan::FewRows& few,
                    db::ParquetReaderScanState& state, Protocols& protocols) {
  const duckdb_parquet::RowGroup& stored = file.metadata->metadata->row_groups[group];
  uint64_t first = UINT64_MAX;
  few.positions->ForEachIn(state.group_offset, state.group_offset + stored.num_rows,
                           [&](uint64_t position) { first = std::min(first, position - state.group_offset); });
  if (first == UINT64_MAX) return;
  std::vector<db::ColumnReader*> columns;
  for (idx_t i = 0; i < file.column_ids.size(); ++i) {
    db::ColumnReader& column =
        state.root_reader->Cast<db::StructColumnReader>().GetChildReader(file.column_ids[db::MultiFileLocalIndex(i)]);
    if (column.Schema().schema_type == db::ParquetColumnSchemaType::COLUMN && column.Schema().children.empty()) {
      protocols.push_back(std::make_unique<duckdb_apache::thrift::protocol::TCompactProtocolT<db::ThriftFileTransport>>(
          std::make_shared<db::ThriftFileTransport>(*state.file_handle, false)));
      column.InitializeRead(group, stored.columns, *protocols.back());
      columns.push_back(&column);
    }
    column.Skip(first);
  }
  state.offset_in_group = first;
  std::ranges::sort(columns, std::greater(), &db::ColumnReader::TotalCompressedSize);
  ParallelFor(few.threads, columns.size(), [&](size_t i) {
    // A reader skips only when it next reads.
    std::array<uint8_t, STANDARD_VECTOR_SIZE> levels{};
    Vector nothing(columns[i]->Type());
    columns[i]->Read(0, levels.data(), levels.data(), nothing);
  });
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

struct RowGroupScan::State : db::ParquetReaderScanState {
  Protocols protocols;
};

RowGroupScan::RowGroupScan(ClientContext& context, const ParquetFile& file)
    : context_(context), file_(file), state_(std::make_unique<State>()) {}

RowGroupScan::~RowGroupScan() = default;

bool RowGroupScan::Start(idx_t group, DataChunk& chunk, const FewRows& few) {
  // DuckDB's column readers would carry rows that they have yet to skip into the next row group.
  state_->root_reader.reset();
  state_->protocols.clear();
  file_.reader_->InitializeScan(context_, *state_, {group});
  state_->root_reader = db::make_uniq<OncePreparedRoot>(state_->root_reader->Cast<db::StructColumnReader>());
  const idx_t groups_before = state_->row_groups_scanned;
  // The first call only prepares the row group.
  file_.reader_->Scan(context_, *state_, chunk);
  if (state_->row_groups_scanned == groups_before) return false;
  if (few.positions == nullptr || state_->prefetch_mode) return true;
  constexpr uint64_t kWorthThreads = 256 << 10;
  if (few.threads > 1 && few.bytes > kWorthThreads + (kSmallChunk * file_.reader_->column_ids.size())) {
    SeekInParallel(*file_.reader_, group, few, *state_, state_->protocols);
  } else {
    PrefetchSmallChunks(file_.footer().row_groups[group], few.bytes, *state_);
  }
  return true;
}

bool RowGroupScan::Next(DataChunk& chunk) {
  file_.reader_->Scan(context_, *state_, chunk);
  return !state_->finished;
}

}  // namespace lakedex::duck

#endif
