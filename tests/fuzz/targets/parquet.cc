// The target whose input is a Parquet file.

#include "fetch/fetches.h"
#include "folder.h"
#include "index/pages/packed_map.h"
#include "parquet/footer.h"
#include "targets.h"

namespace lakedex::fuzz {

void FeedParquet(std::string_view input) {
  Folder folder("");
  const Io io = folder.io();
  const auto file = std::make_shared<DataFile>(DataFile{.path = "/data.parquet", .bytes = input.size()});
  io.store.Write(file->path, input);
  FileRanges ranges(io.store, file->path);
  const parquet::PageMap map = parquet::MapFromFooter(io.cache, ranges, file->bytes);
  if (PackedMap::Of(map, 0).Unpack().chunks.size() != map.chunks.size()) throw std::logic_error("A map has changed.");
  if (map.group_rows.empty()) return;

  const uint64_t rows = map.group_rows.front();
  const std::vector<uint64_t> positions = Bitmap::Of({0, 1 % rows, rows / 3, rows / 2, rows - 1}).ToVector();
  for (const uint32_t place : map.schema->nodes().front().children) {
    const parquet::FileSchema::Node& column = map.schema->nodes()[place];
    const ColumnChoice choice({{column.id.value_or(-1), {std::string(column.name)}}});
    Fetches fetches(io, choice);
    // The later ones go through the cache of dictionaries.
    for (size_t attempt = 0; attempt < 3; ++attempt) fetches.Add({file, positions}, {positions.size()});
    const std::optional<std::string> excerpt = fetches.Take(0, 0).excerpt;
    for (size_t attempt = 1; attempt < 3; ++attempt) {
      const std::optional<std::string> again = fetches.Take(attempt, 0).excerpt;
      if (excerpt && again && *again != *excerpt) throw std::logic_error("The same rows give another excerpt.");
    }
  }
}

}  // namespace lakedex::fuzz
