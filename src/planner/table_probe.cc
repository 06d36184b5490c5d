#include "planner/table_probe.h"

#include <algorithm>

#include "common/parallel.h"
#include "planner/cost.h"

namespace lakedex {
namespace {

using FileChunks = std::vector<std::shared_ptr<const ColumnChunks>>;

// One for each column, or none.
FileChunks ChunksIn(const Io& io, const DataFile& file, const std::vector<Field>& columns) {
  const auto key = [&](const Field& column) { return Concat("chunks ", column.id, " ", file.generation, file.path); };
  FileChunks found;
  for (const Field& column : columns) found.push_back(io.cache.Find<ColumnChunks>(key(column)));
  if (std::ranges::count(found, nullptr) == 0) return found;
  found.clear();
  try {
    for (ColumnChunks& read : io.host.ChunksOf(file, columns)) {
      found.push_back(io.cache.Put<ColumnChunks>(key(columns[found.size()]), std::make_shared<ColumnChunks>(read)));
    }
  } catch (const Error& error) {
    // The query may never need this file.
    if (error.kind() == ErrorKind::kInterrupted) throw;
  }
  return found;
}

bool IsInOrder(const std::vector<FileChunks>& files, size_t column) {
  size_t rising = 0;
  size_t steps = 0;
  for (const FileChunks& file : files) {
    const auto& chunks = file[column]->chunks;
    for (size_t i = 1; i < chunks.size(); ++i, ++steps)
      rising += chunks[i - 1].values.high <= chunks[i].values.low ? 1 : 0;
  }
  return 2 * rising > steps;
}

// Of at most `most` files, spread evenly.
std::vector<FileChunks> ChunksAmong(const Io& io, const std::vector<FileScan>& files, const std::vector<Field>& columns,
                                    size_t most) {
  if (columns.empty() || files.empty()) return {};
  std::vector<FileChunks> probed(std::min(most, files.size()));
  ParallelFor(ReadersFor(files.front().file->path), probed.size(), [&](size_t i) {
    probed[i] = ChunksIn(io, *files[((2 * i) + 1) * files.size() / (2 * probed.size())].file, columns);
  });
  std::erase(probed, FileChunks());
  return probed;
}

}  // namespace

std::optional<RowBytes> ProbeBytes(const Io& io, const std::vector<FileScan>& files, const Field& column, size_t most) {
  RowBytes sum;
  double rows = 0;
  for (const FileChunks& file : ChunksAmong(io, files, {column}, most)) {
    for (const ColumnChunks::Chunk& chunk : file.front()->chunks) {
      rows += static_cast<double>(chunk.rows);
      sum.plain += static_cast<double>(chunk.plain_bytes);
      sum.stored += static_cast<double>(chunk.stored_bytes);
    }
  }
  return sum.plain > 0 && rows > 0 ? std::optional(RowBytes{sum.plain / rows, sum.stored / rows}) : std::nullopt;
}

double TableReading::CostOfReordering(const Hashed& hashed, const Term* leading_key) const {
  const auto loses = [&](const Term& term) {
    return in_order.contains(term) && (leading_key == nullptr || *leading_key != term);
  };
  return (std::ranges::any_of(hashed.grouped, loses) ? cost::kPerScatteredGrouping : 0) +
         (std::ranges::any_of(hashed.probed, loses) ? cost::kPerScatteredProbe : 0);
}

std::optional<TableReading> ProbeFiles(const Io& io, const Schema& schema, const std::vector<FileScan>& files,
                                       const ScanRequest& request, size_t most) {
  TableReading reading{cost::WidthOf(request, schema)};
  std::vector<Field> columns;
  for (const Field* column : request.columns) {
    if (column->derivation || !column->is_scalar()) continue;
    columns.push_back(*column);
    reading.width -= cost::WidthOf(*column);
  }
  const std::vector<FileChunks> probed = ChunksAmong(io, files, columns, most);

  double rows = 0;
  double rows_read = 0;
  double files_read = 0;
  double bytes = 0;
  for (const FileChunks& file : probed) {
    const double before = rows_read;
    for (size_t group = 0; group < file.front()->chunks.size(); ++group) {
      bool is_read = true;
      for (size_t i = 0; i < columns.size(); ++i) {
        const ColumnChunks::Chunk& chunk = file[i]->chunks.at(group);
        const auto wanted = request.predicate.find(columns[i].id);
        is_read = is_read && (wanted == request.predicate.end() || wanted->second.Contains(Scalar()) ||
                              wanted->second.Overlaps(chunk.values));
        bytes += static_cast<double>(chunk.plain_bytes);
      }
      const auto count = static_cast<double>(file.front()->chunks[group].rows);
      rows += count;
      rows_read += is_read ? count : 0;
    }
    files_read += rows_read > before ? 1 : 0;
  }
  if (rows == 0) return std::nullopt;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (IsInOrder(probed, i)) reading.in_order.insert(columns[i].id);
  }
  reading.width += cost::WidthOfChunks(columns.size(), bytes / rows);
  reading.share_of_rows = rows_read / rows;
  reading.share_of_files = files_read / static_cast<double>(probed.size());
  return reading;
}

}  // namespace lakedex
