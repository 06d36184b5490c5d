#include "fetch/located_rows.h"

#include "common/parallel.h"
#include "index/pages/page_maps.h"
#include "parquet/footer.h"
#include "parquet/walk.h"

namespace lakedex {
namespace {

using Chunks = std::vector<std::shared_ptr<const parquet::ChunkMap>>;

// `find` gives chunks by their numbers.
void FindChunks(std::span<const uint64_t> positions, const std::vector<uint64_t>& group_rows, LocatedRows& located,
                const std::function<Chunks(std::span<const uint64_t>)>& find) {
  const std::vector<uint32_t>& columns = located.projection->columns();
  std::vector<uint64_t> numbers;
  located.groups.clear();
  uint64_t first_row = 0;
  for (size_t group = 0; group < group_rows.size() && !positions.empty(); first_row += group_rows[group++]) {
    if (positions.front() - first_row >= group_rows[group]) continue;
    positions = {std::ranges::partition_point(
                     positions, [&](uint64_t position) { return position - first_row < group_rows[group]; }),
                 positions.end()};
    located.groups.push_back({first_row});
    for (const uint32_t column : columns)
      numbers.push_back((group * located.projection->schema().primitives().size()) + column);
  }
  if (!positions.empty()) Fail(ErrorKind::kCorrupt, "it has fewer rows than its index");
  Chunks chunks = find(numbers);
  for (size_t i = 0; i < chunks.size(); ++i) located.groups[i / columns.size()].chunks.push_back(std::move(chunks[i]));
}

bool FindInStoredMap(const Io& io, const RowsToFetch& rows, const ColumnChoice& columns, LocatedRows& located) {
  if (rows.map.stem_path.empty()) return false;
  try {
    const auto maps = PageMaps::Open(io, rows.map.stem_path, rows.map.header);
    const auto entry = maps->Find(io, rows.map.file);
    if (!entry || entry->key != FileKey(*rows.file)) return false;
    located.projection = &columns.In(entry->schema);
    FindChunks(rows.positions, entry->group_rows, located,
               [&](auto numbers) { return maps->Chunks(io, *entry, numbers, located.bytes_read); });
    return true;
  } catch (const Error& error) {
    if (!IsIndexTrouble(error)) throw;
    const bool is_damage = error.kind() == ErrorKind::kIndexDamaged;
    io.host.Warn(rows.map.stem_path,
                 Concat("Queries fetch rows without a stored page map, which is slower. ", error.what(),
                        is_damage ? Concat(" Run ", io.host.Spell({Remedy::Step::kRepair, "NAME"}),
                                           ", with the index in that folder.")
                                  : ""));
    return false;
  }
}

void FindInFooter(const Io& io, const RowsToFetch& rows, const ColumnChoice& columns, FileRanges& file,
                  LocatedRows& located) {
  auto map = io.cache.Find<parquet::PageMap>(located.key);
  if (!map) {
    map = std::make_shared<parquet::PageMap>(parquet::MapFromFooter(io.cache, file, rows.file->bytes));
    io.cache.PutExpendable(located.key, map);
  }
  located.projection = &columns.In(map->schema);
  FindChunks(rows.positions, map->group_rows, located, [&](auto numbers) {
    Chunks chunks;
    for (const uint64_t number : numbers) chunks.emplace_back(map, &map->chunks[number]);
    return chunks;
  });
}

// Returns whether all chunks are mapped.
bool Walk(const Io& io, const FileRanges& file, size_t walkers, LocatedRows& located) {
  const auto key_of = [&](const parquet::ChunkMap& chunk) {
    return Concat(chunk.start, " ", chunk.end(), " ", chunk.rows(), " ", located.key);
  };
  std::vector<std::pair<std::shared_ptr<const parquet::ChunkMap>*, uint32_t>> open;
  for (LocatedRows::Group& group : located.groups) {
    for (size_t i = 0; i < group.chunks.size(); ++i) {
      if (!group.chunks[i]->needs_walk) continue;
      if (auto walked = io.cache.Find<parquet::ChunkMap>(key_of(*group.chunks[i]))) {
        group.chunks[i] = std::move(walked);
      } else {
        open.emplace_back(&group.chunks[i], located.projection->columns()[i]);
      }
    }
  }
  if (walkers == 0) return open.empty();
  ParallelFor(walkers, open.size(), [&](size_t i) {
    const auto [chunk, column] = open[i];
    parquet::ChunkMap walked =
        parquet::PageWalker(file, (*chunk)->end()).Walk(**chunk, located.projection->schema().primitives()[column]);
    std::string key = key_of(walked);
    *chunk = io.cache.Put<parquet::ChunkMap>(std::move(key), std::make_shared<parquet::ChunkMap>(std::move(walked)));
  });
  return true;
}

// The engine unpacks the same pages, and does it within its own memory limit.
bool HasLargePages(const LocatedRows& located, std::span<const uint64_t> positions) {
  constexpr uint64_t kLargestPage = 16 << 20;
  bool is_large = false;
  for (const LocatedRows::Group& group : located.groups) {
    for (const auto& chunk : group.chunks) {
      if (chunk->needs_walk || chunk->PlainBytesOf(chunk->end() - chunk->start) <= kLargestPage) continue;
      ForEachStretch(*chunk, group.RowsOf(positions), [&](size_t stretch, uint64_t /*last*/) {
        const uint64_t size = chunk->RangeOf(stretch).size;
        // Among many pages, even a large one is far less than the whole.
        is_large = is_large || (chunk->PlainBytesOf(size) > kLargestPage && 2 * size > chunk->end() - chunk->start);
      });
    }
  }
  return is_large;
}

}  // namespace

std::vector<uint64_t> LocatedRows::Group::RowsOf(std::span<const uint64_t> positions) const {
  std::vector<uint64_t> rows;
  for (auto next = std::ranges::lower_bound(positions, first_row);
       next != positions.end() && *next - first_row < chunks.front()->rows(); ++next) {
    rows.push_back(*next - first_row);
  }
  return rows;
}

LocatedRows Locate(const Io& io, const RowsToFetch& rows, const ColumnChoice& columns, FileRanges& file,
                   size_t walkers) {
  const DataFile& data = *rows.file;
  LocatedRows located{.key = Concat(data.table, " ", data.generation, " ", data.bytes, " ", data.path)};
  try {
    if (!FindInStoredMap(io, rows, columns, located)) FindInFooter(io, rows, columns, file, located);
    for (const LocatedRows::Group& group : located.groups) {
      if (std::ranges::any_of(group.chunks, [&](const auto& chunk) { return chunk->end() > data.bytes; }))
        return located;
    }
    located.way = Walk(io, file, walkers, located) ? FetchWay::kPages : FetchWay::kUnmappedPages;
    if (HasLargePages(located, rows.positions)) located.way = FetchWay::kLargePages;
  } catch (const Error& error) {
    if (!parquet::IsUnreadable(error)) throw;
  }
  return located;
}

}  // namespace lakedex
