#include "duckdb/files/column_chunks.h"

#include "duckdb/base/values.h"
#include "duckdb/files/opened_file.h"

namespace lakedex::duck {
namespace {

Range RangeOf(const db::BaseStatistics* statistics) {
  if (statistics == nullptr) return {};
  if (statistics->GetStatsType() == db::StatisticsType::STRING_STATS) {
    if (!HasStringBounds(*statistics)) return {};
    // DuckDB keeps only the start of each.
    return {Scalar::Bytes(db::StringStats::Min(*statistics)),
            Scalar::Bytes(db::StringStats::Max(*statistics) + '\xff')};
  }
  if (statistics->GetStatsType() != db::StatisticsType::NUMERIC_STATS || !db::NumericStats::HasMinMax(*statistics)) {
    return {};
  }
  return {ScalarOf(db::NumericStats::Min(*statistics)), ScalarOf(db::NumericStats::Max(*statistics))};
}

void AddBytes(const db::ParquetColumnSchema& column, const duckdb_parquet::RowGroup& group,
              ColumnChunks::Chunk& chunk) {
  for (const db::ParquetColumnSchema& child : column.children) AddBytes(child, group, chunk);
  if (!column.children.empty()) return;
  const duckdb_parquet::ColumnMetaData& stored = group.columns.at(column.column_index).meta_data;
  chunk.plain_bytes += stored.total_uncompressed_size;
  chunk.stored_bytes += stored.total_compressed_size;
}

}  // namespace

std::vector<ColumnChunks> ReadColumnChunks(ClientContext& context, Store& store, const DataFile& file,
                                           const std::vector<Field>& columns) {
  if (file.format != FileFormat::kParquet) return {};
  return Parsing(file.path, [&] {
    const std::vector<Output> outputs = OutputsOf(columns);
    const OpenedFile opened(context, store, {std::make_shared<DataFile>(file)}, outputs, MissingColumnPolicy::kFill);
    const ParquetFile& parquet = opened.parquet();
    const auto& groups = parquet.footer().row_groups;
    std::vector<ColumnChunks> found;
    for (const OpenedFile::Source& source : opened.sources()) {
      auto& chunks = found.emplace_back().chunks;
      for (const duckdb_parquet::RowGroup& group : groups) chunks.push_back({static_cast<uint64_t>(group.num_rows)});
      if (!source.input) continue;
      const idx_t column = source.mapping.value().source().value();
      for (size_t i = 0; i < groups.size(); ++i) AddBytes(parquet.SchemaOf(column), groups[i], chunks[i]);
      if (!source.mapping->is_identity()) continue;
      const auto statistics = parquet.StatisticsOf(context, column);
      for (size_t i = 0; i < groups.size(); ++i) chunks[i].values = RangeOf(statistics[i].get());
      if (parquet.SchemaOf(column).type.id() != LogicalTypeId::VARCHAR) continue;
      // The footer has the whole of each text.
      for (size_t i = 0; i < groups.size(); ++i) {
        const auto& stored = groups[i].columns.at(parquet.SchemaOf(column).column_index).meta_data.statistics;
        if (!stored.__isset.min_value || !stored.__isset.max_value) continue;
        chunks[i].values = {Scalar::Bytes(stored.min_value), Scalar::Bytes(stored.max_value)};
      }
    }
    return found;
  });
}

FileStatistics ReadStatistics(ClientContext& context, Store& store, const DataFile& file,
                              const std::vector<Field>& columns) {
  return Parsing(file.path, [&] {
    const std::vector<Output> outputs = OutputsOf(columns);
    const OpenedFile opened(context, store, {std::make_shared<DataFile>(file)}, outputs, MissingColumnPolicy::kFill);
    FileStatistics statistics;
    for (size_t i = 0; i < columns.size(); ++i) {
      const ColumnMapping& mapping = opened.sources()[i].mapping.value();
      auto& found = statistics.columns.emplace_back();
      if (!columns[i].is_scalar() || !mapping.source() || !mapping.is_identity()) continue;
      if (HasDoubtfulBounds(opened.parquet(), *mapping.source())) continue;
      found = opened.parquet().reader().GetStatistics(context, opened.columns()[*mapping.source()].name);
    }
    return statistics;
  });
}

}  // namespace lakedex::duck
