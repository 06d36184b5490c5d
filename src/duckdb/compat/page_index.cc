#include "duckdb/compat/page_index.h"

#if LAKEDEX_DUCKDB_MAJOR == 2

#include <thrift/protocol/TCompactProtocol.h>
#include <thrift/transport/TBufferTransports.h>

#include <algorithm>

#include "duckdb/compat/parquet.h"

namespace lakedex::duck {
namespace {

namespace thrift = duckdb_apache::thrift;
using duckdb_parquet::ColumnChunk;
using duckdb_parquet::OffsetIndex;
using RowRanges = db::vector<db::ParquetPageRowRange>;

RowRanges RangesOf(const Bitmap& positions, uint64_t first, uint64_t rows) {
  // A step of the scan costs more than decoding the rows between.
  constexpr idx_t kShortestGap = 256;
  RowRanges ranges;
  positions.ForEachIn(first, first + rows, [&](uint64_t position) {
    const idx_t row = position - first;
    if (ranges.empty() || row >= ranges.back().end + kShortestGap) ranges.push_back({row, row});
    ranges.back().end = row + 1;
  });
  return ranges;
}

bool HasManyPages(const ColumnChunk& chunk, uint64_t file_size) {
  constexpr int64_t kSmallChunk = 64 << 10;
  return chunk.__isset.offset_index_offset && chunk.offset_index_offset > 0 && chunk.offset_index_length > 0 &&
         static_cast<uint64_t>(chunk.offset_index_offset) + chunk.offset_index_length <= file_size &&
         chunk.meta_data.total_compressed_size > kSmallChunk;
}

// Null unless its pages follow each other from the chunk's first row to its last byte.
db::unique_ptr<OffsetIndex> ParseOffsets(std::span<uint8_t> bytes, const ColumnChunk& chunk, int64_t rows) {
  auto index = db::make_uniq<OffsetIndex>();
  try {
    const auto size = static_cast<int32_t>(bytes.size());
    thrift::protocol::TCompactProtocol protocol(std::make_shared<thrift::transport::TMemoryBuffer>(bytes.data(), size),
                                                size, size);
    index->read(&protocol);
  } catch (const thrift::TException&) {
    return nullptr;
  }
  const duckdb_parquet::ColumnMetaData& column = chunk.meta_data;
  const int64_t start = StartOf(column);
  const auto& pages = index->page_locations;
  if (pages.empty() || pages.front().first_row_index != 0 || pages.front().offset < start) return nullptr;
  const int64_t end = start + column.total_compressed_size;
  for (size_t i = 0; i < pages.size(); ++i) {
    const bool is_last = i + 1 == pages.size();
    if (pages[i].compressed_page_size <= 0 || pages[i].offset > end ||
        pages[i].offset + pages[i].compressed_page_size != (is_last ? end : pages[i + 1].offset) ||
        pages[i].first_row_index >= (is_last ? rows : pages[i + 1].first_row_index)) {
      return nullptr;
    }
  }
  return index;
}

uint64_t UnwantedBytes(const OffsetIndex& index, const RowRanges& ranges) {
  uint64_t bytes = 0;
  const auto& pages = index.page_locations;
  for (size_t i = 0; i < pages.size(); ++i) {
    const auto next = std::ranges::upper_bound(ranges, static_cast<idx_t>(pages[i].first_row_index), {},
                                               &db::ParquetPageRowRange::end);
    const idx_t end = i + 1 < pages.size() ? pages[i + 1].first_row_index : UINT64_MAX;
    if (next == ranges.end() || next->begin >= end) bytes += pages[i].compressed_page_size;
  }
  return bytes;
}

}  // namespace

uint64_t KeepPagesOf(const Bitmap& positions, const duckdb_parquet::RowGroup& group,
                     db::ParquetReaderScanState& state) {
  auto& transport = static_cast<db::ThriftFileTransport&>(*state.thrift_file_proto->getTransport());
  // The column readers already point into DuckDB's own choice of pages.
  if (!state.use_page_index || state.page_index_active) return 0;
  db::unordered_set<idx_t> chunks;
  for (const auto& reader : state.column_readers) {
    if (!reader->Type().IsNested()) reader->GatherColumnChunks(chunks);
  }
  std::erase_if(chunks, [&](idx_t chunk) { return !HasManyPages(group.columns.at(chunk), transport.GetSize()); });
  if (chunks.empty()) return 0;

  // A row group's offsets lie together, so one read gets them.
  int64_t start = INT64_MAX;
  int64_t end = 0;
  for (const idx_t chunk : chunks) {
    start = std::min(start, group.columns[chunk].offset_index_offset);
    end = std::max(end, group.columns[chunk].offset_index_offset + group.columns[chunk].offset_index_length);
  }
  std::vector<uint8_t> bytes(end - start);
  state.file_handle->Read(bytes.size(), start).CopyTo(bytes.data(), bytes.size());

  db::ParquetRowGroupPageIndex pages{.row_ranges = RangesOf(positions, state.group_offset, group.num_rows)};
  pages.offset_indexes.resize(group.columns.size());
  uint64_t saved = 0;
  for (const idx_t number : chunks) {
    const ColumnChunk& chunk = group.columns[number];
    auto& offsets = pages.offset_indexes[number];
    offsets = ParseOffsets(std::span(bytes).subspan(chunk.offset_index_offset - start, chunk.offset_index_length),
                           chunk, group.num_rows);
    if (offsets) saved += UnwantedBytes(*offsets, pages.row_ranges);
  }
  if (saved == 0) return 0;

  state.page_index = std::move(pages);
  state.page_index_active = true;
  state.filter_head_count = 0;
  transport.ClearPrefetch();
  for (const auto& reader : state.column_readers) {
    reader->InitializePageIndex(state.page_index);
    if (state.prefetch_mode) reader->RegisterPrefetch(transport, true);
  }
  transport.FinalizeRegistration();
  return saved;
}

}  // namespace lakedex::duck

#endif
