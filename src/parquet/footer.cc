#include "parquet/footer.h"

#include "common/limits.h"
#include "parquet/thrift.h"

namespace lakedex::parquet {
namespace {

// It takes less time to go through such a chunk's page headers than to look a page up.
constexpr uint64_t kSmallChunkBytes = 16 << 10;

struct PageIndex {
  size_t chunk = 0;
  ByteRange range;
  // How many data pages use the dictionary. Writers stop using it once it is full.
  uint64_t dictionary_pages = UINT64_MAX;
};

class FooterReader {
 public:
  FooterReader(std::string_view footer, uint64_t size) : in_(footer), size_(size) {}

  PageMap Read(Cache& cache) {
    std::vector<std::string_view> elements;
    FileSchema::Properties properties;
    std::string_view writer;
    for (ThriftFields file(in_); file.Next();) {
      if (file.id() == 2) elements = ReadElements(file);
      for (size_t left = file.id() == 4 ? file.Structs() : 0; left > 0; --left) ReadGroup(file.Item());
      for (size_t left = file.id() == 5 ? file.Structs() : 0; left > 0; --left)
        properties.push_back(ReadProperty(file.Item()));
      if (file.id() == 6) writer = file.Text();
      if (file.id() == 8) Fail(ErrorKind::kUnsupported, "it is encrypted");
    }
    map_.schema = FileSchema::Decode(cache, FileSchema::Encode(elements, std::move(properties), writer));
    if (!map_.group_rows.empty() && columns_ != map_.schema->primitives().size()) FailColumns();
    return std::move(map_);
  }

  const std::vector<PageIndex>& indexes() const { return indexes_; }

 private:
  [[noreturn]] static void FailColumns() { Fail(ErrorKind::kCorrupt, "a row group has other columns than its schema"); }

  std::vector<std::string_view> ReadElements(ThriftFields& file) {
    std::vector<std::string_view> elements(file.Structs());
    for (std::string_view& element : elements) {
      element = in_.rest();
      for (ThriftFields fields = file.Item(); fields.Next();) {
      }
      element.remove_suffix(in_.rest().size());
    }
    return elements;
  }

  static std::pair<std::string_view, std::string_view> ReadProperty(ThriftFields fields) {
    std::pair<std::string_view, std::string_view> property;
    while (fields.Next()) {
      if (fields.id() == 1) property.first = fields.Text();
      if (fields.id() == 2) property.second = fields.Text();
    }
    return property;
  }

  void ReadGroup(ThriftFields group) {
    const size_t first = map_.chunks.size();
    uint64_t rows = 0;
    while (group.Next()) {
      for (size_t left = group.id() == 1 ? group.Structs() : 0; left > 0; --left) ReadChunk(group.Item());
      if (group.id() == 3) rows = group.Size();
    }
    if (rows == 0) {
      map_.chunks.resize(first);
      std::erase_if(indexes_, [&](const PageIndex& index) { return index.chunk >= first; });
      return;
    }
    if (std::exchange(columns_, map_.chunks.size() - first) != map_.chunks.size() - first && !map_.group_rows.empty())
      FailColumns();
    map_.group_rows.push_back(rows);
    for (ChunkMap& chunk : std::span(map_.chunks).subspan(first)) {
      if (chunk.start < kMagic.size() || chunk.end() > size_) Fail(ErrorKind::kCorrupt, "a column lies outside it");
      chunk.stretches.back().end_row = rows;
    }
  }

  void ReadChunk(ThriftFields fields) {
    ChunkMap chunk{.stretches = {{}}};
    PageIndex index{map_.chunks.size()};
    while (fields.Next()) {
      if (fields.id() == 1 && !fields.Text().empty()) Fail(ErrorKind::kUnsupported, "a column is in another file");
      if (fields.id() == 3) ReadColumn(fields.Struct(), chunk, index);
      if (fields.id() == 4) index.range.offset = fields.Size();
      if (fields.id() == 5) index.range.size = fields.Size();
    }
    if (chunk.needs_walk && index.range.size > 0 && index.range.end() <= size_) indexes_.push_back(index);
    map_.chunks.push_back(std::move(chunk));
  }

  static void ReadColumn(ThriftFields fields, ChunkMap& chunk, PageIndex& index) {
    uint64_t stored = 0;
    int64_t dictionary = 0;
    while (fields.Next()) {
      if (fields.id() == 4) chunk.codec = static_cast<Codec>(std::min<uint64_t>(fields.Size(), 15));
      if (fields.id() == 6) chunk.plain_bytes = fields.Size();
      if (fields.id() == 7) stored = fields.Size();
      if (fields.id() == 9) chunk.start = fields.Size();
      if (fields.id() == 11) dictionary = fields.Integer();
      if (fields.id() == 13) index.dictionary_pages = CountDictionaryPages(fields);
    }
    if (dictionary >= std::ssize(kMagic)) chunk.start = std::min<uint64_t>(chunk.start, dictionary);
    chunk.stretches.back().end = chunk.start + stored;
    chunk.needs_walk = stored > kSmallChunkBytes;
  }

  static uint64_t CountDictionaryPages(ThriftFields& column) {
    uint64_t pages = 0;
    for (size_t left = column.Structs(); left > 0; --left) {
      bool counts = true;
      for (ThriftFields fields = column.Item(); fields.Next();) {
        if (fields.id() == 1) counts = fields.Size() != static_cast<uint64_t>(PageType::kDictionary);
        if (fields.id() == 2) counts = UsesDictionary(static_cast<Encoding>(fields.Size() & UINT8_MAX)) && counts;
        if (fields.id() == 3 && counts) pages += fields.Size();
      }
    }
    return pages;
  }

  ByteReader in_;
  uint64_t size_;
  size_t columns_ = 0;
  PageMap map_;
  std::vector<PageIndex> indexes_;
};

// Fails unless the pages follow each other from the chunk's first row to its last byte.
ChunkMap FollowPageIndex(const ChunkMap& chunk, ByteReader in, uint64_t dictionary_pages) {
  ChunkMap mapped{chunk.start, chunk.plain_bytes, chunk.codec};
  const auto require = [](bool holds) {
    if (!holds) Fail(ErrorKind::kCorrupt, "its page index does not fit its column");
  };
  uint64_t pages = 0;
  uint64_t stretch_start = 0;
  ChunkMap::Stretch previous;
  for (ThriftFields index(in); index.Next();) {
    for (size_t left = index.id() == 1 ? index.Structs() : 0; left > 0; --left, ++pages) {
      ByteRange page;
      uint64_t first_row = 0;
      for (ThriftFields fields = index.Item(); fields.Next();) {
        if (fields.id() == 1) page.offset = fields.Size();
        if (fields.id() == 2) page.size = fields.Size();
        if (fields.id() == 3) first_row = fields.Size();
      }
      require(pages == 0 ? first_row == 0 && page.offset >= chunk.start
                         : first_row > previous.end_row && page.offset == previous.end);
      if (pages == 0) mapped.dictionary_bytes = (stretch_start = page.offset) - chunk.start;
      if (page.offset - stretch_start >= kLeastStretchBytes)
        mapped.stretches.push_back({stretch_start = page.offset, first_row});
      if (pages < dictionary_pages) mapped.dictionary_stretches = mapped.stretches.size() + 1;
      previous = {page.end(), first_row};
    }
  }
  require(pages > 0 && previous.end == chunk.end() && previous.end_row < chunk.rows());
  mapped.stretches.push_back(chunk.stretches.back());
  return mapped;
}

}  // namespace

PageMap MapFromFooter(Cache& cache, FileRanges& file, uint64_t size) {
  constexpr uint64_t kTailBytes = sizeof(uint32_t) + kMagic.size();
  if (size < kTailBytes) Fail(ErrorKind::kCorrupt, "it is not Parquet");
  // Most footers are within this, and all of a small file.
  const uint64_t guess = std::min<uint64_t>(size, file.is_remote() ? 256 << 10 : 8 << 10);
  file.Expect({size - guess, guess});
  file.Fetch();
  FileRanges::Window window;
  ByteReader tail(file.Read({size - kTailBytes, kTailBytes}, window));
  const auto length = tail.Fixed<uint32_t>();
  if (tail.rest() != kMagic || length > std::min(size - kTailBytes, kMostMetadataBytes)) {
    Fail(ErrorKind::kCorrupt, "it does not end as plain Parquet does");
  }
  FooterReader footer(file.Read({size - kTailBytes - length, length}, window), size);
  PageMap map = footer.Read(cache);
  for (const PageIndex& index : footer.indexes()) file.Expect(index.range);
  file.Fetch();
  for (const auto& [number, range, dictionary_pages] : footer.indexes()) {
    const ByteReader in(file.Read(range, window));
    try {
      map.chunks[number] = FollowPageIndex(map.chunks[number], in, dictionary_pages);
    } catch (const Error&) {
      continue;  // the pages themselves will tell
    }
  }
  return map;
}

}  // namespace lakedex::parquet
