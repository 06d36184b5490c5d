#include "index/pages/packed_map.h"

#include "common/parallel.h"
#include "parquet/footer.h"
#include "parquet/walk.h"

namespace lakedex {
namespace {

std::optional<PackedMap> MapFile(const Io& io, const DataFile& file, bool walks_remote) {
  FileRanges ranges(io.store, file.path);
  parquet::PageMap map = parquet::MapFromFooter(io.cache, ranges, file.bytes);
  if (map.schema->tells_of_rows()) return std::nullopt;
  if (walks_remote || !ranges.is_remote()) {
    parquet::PageWalker walker(ranges, file.bytes);
    const std::vector<parquet::Primitive>& columns = map.schema->primitives();
    for (size_t i = 0; i < map.chunks.size(); ++i) {
      if (!map.chunks[i].needs_walk) continue;
      if (ranges.is_remote()) io.host.CheckInterrupt();
      map.chunks[i] = walker.Walk(map.chunks[i], columns[i % columns.size()]);
    }
  }
  PackedMap packed = PackedMap::Of(map, FileKey(file));
  // Such a file is mostly footer.
  constexpr uint64_t kBytesPerMapByte = 125;
  uint64_t bytes = 0;
  for (const PackedMap::Part& part : packed.parts) bytes += part.bytes.size();
  return bytes * kBytesPerMapByte > file.bytes ? std::nullopt : std::optional(std::move(packed));
}

}  // namespace

PackedMap PackedMap::Of(const parquet::PageMap& map, uint64_t key) {
  constexpr size_t kPartBytes = 8 << 10;
  PackedMap packed{key, false, map.schema, map.group_rows};
  uint64_t previous_end = 0;
  for (const parquet::ChunkMap& chunk : map.chunks) {
    if (packed.parts.empty() || packed.parts.back().bytes.size() >= kPartBytes) {
      packed.parts.emplace_back();
      previous_end = 0;
    }
    ++packed.parts.back().chunks;
    chunk.Encode(previous_end, packed.parts.back().bytes);
    previous_end = chunk.end();
    packed.needs_walk = packed.needs_walk || chunk.needs_walk;
  }
  return packed;
}

std::vector<parquet::ChunkMap> PackedMap::UnpackPart(std::string_view bytes, uint64_t first, uint64_t chunks,
                                                     std::span<const uint64_t> group_rows, size_t columns) {
  std::vector<parquet::ChunkMap> unpacked;
  ByteReader in(bytes);
  for (uint64_t i = 0; i < chunks; ++i) {
    const uint64_t group = (first + i) / columns;
    if (group >= group_rows.size()) Fail(ErrorKind::kCorrupt, "it has more columns than its schema");
    unpacked.push_back(parquet::ChunkMap::Decode(in, i == 0 ? 0 : unpacked.back().end(), group_rows[group]));
  }
  return unpacked;
}

parquet::PageMap PackedMap::Unpack() const {
  parquet::PageMap map{schema, group_rows};
  const size_t columns = schema->primitives().size();
  for (const Part& part : parts) {
    std::ranges::move(UnpackPart(part.bytes, map.chunks.size(), part.chunks, group_rows, columns),
                      std::back_inserter(map.chunks));
  }
  if (map.chunks.size() != group_rows.size() * columns) Fail(ErrorKind::kCorrupt, "it lacks some columns");
  return map;
}

void PackedMap::Encode(std::string& out) const {
  PutFixed(out, key);
  PutVarint(out, needs_walk ? 1 : 0);
  PutString(out, schema->encoded());
  PutVarint(out, group_rows.size());
  for (const uint64_t rows : group_rows) PutVarint(out, rows);
  PutVarint(out, parts.size());
  for (const Part& part : parts) {
    PutVarint(out, part.chunks);
    PutString(out, part.bytes);
  }
}

PackedMap PackedMap::Decode(Cache& cache, ByteReader& in) {
  PackedMap packed{in.Fixed<uint64_t>(), in.Varint() != 0,
                   parquet::FileSchema::Decode(cache, std::string(in.String()))};
  packed.group_rows.resize(in.Length());
  for (uint64_t& rows : packed.group_rows) rows = in.Varint();
  packed.parts.resize(in.Length());
  for (Part& part : packed.parts) part = {in.Varint(), std::string(in.String())};
  return packed;
}

bool HasPages(const DataFile& file) {
  return file.format == FileFormat::kParquet && !(file.access && file.access->content);
}

bool IsWorthMapping(const DataFile& file) {
  constexpr uint64_t kLeastBytes = 64 << 10;
  return HasPages(file) && file.bytes >= kLeastBytes;
}

std::vector<std::optional<PackedMap>> MapFiles(const Io& io, std::span<const DataFile> files, bool walks_remote) {
  std::vector<std::optional<PackedMap>> maps(files.size());
  if (files.empty()) return maps;
  ParallelFor(ReadersFor(files.front().path, io.host.threads()), files.size(), [&](size_t i) {
    io.host.CheckInterrupt();
    try {
      maps[i] = MapFile(io, files[i], walks_remote);
    } catch (const Error& error) {
      // The engine's reader has the last word on such a file.
      if (!parquet::IsUnreadable(error)) throw;
    }
  });
  return maps;
}

}  // namespace lakedex
