#include "fetch/page_reading.h"

#include "common/parallel.h"

namespace lakedex {
namespace {

// Takes the room of a dictionary that was used once. If it is still in the cache at the next use, the dictionary is
// worth keeping.
struct DictionaryTrace {
  size_t bytes;

  size_t MemoryBytes() const { return bytes; }
};

// About what starting a thread takes.
constexpr uint64_t kBatchWork = 128 << 10;

}  // namespace

PageReading::PageReading(const Io& io, const LocatedRows& located, std::span<const uint64_t> positions,
                         std::unique_ptr<FileRanges> file)
    : io_(io), located_(located), row_count_(positions.size()), file_(std::move(file)) {
  for (const LocatedRows::Group& group : located.groups) {
    if (auto rows = group.RowsOf(positions); !rows.empty()) groups_.push_back({&group, std::move(rows)});
  }
  for (size_t place = 0; place < located.projection->columns().size(); ++place) {
    uint64_t work = 0;
    for (const auto& [group, rows] : groups_) work += Expect(*group->chunks[place], rows, dictionaries_.emplace_back());
    if (batches_.empty() || batches_.back().work + work > kBatchWork) batches_.push_back({place});
    batches_.back().end = place + 1;
    batches_.back().work += work;
  }
  std::ranges::stable_sort(batches_, std::greater(), &Batch::work);
}

uint64_t PageReading::Expect(const parquet::ChunkMap& chunk, std::span<const uint64_t> rows,
                             DictionaryUse& dictionary) {
  constexpr uint64_t kWorkPerPage = 2 << 10;
  uint64_t work = 0;
  ForEachStretch(chunk, rows, [&](size_t stretch, uint64_t last) {
    const ByteRange range = chunk.RangeOf(stretch);
    if (range.size > kMostFetchBytes) return;
    file_->Expect(range);
    const uint64_t first = chunk.FirstRowOf(stretch);
    const double share =
        static_cast<double>(last + 1 - first) / static_cast<double>(chunk.stretches[stretch].end_row - first);
    work += kWorkPerPage + static_cast<uint64_t>(share * static_cast<double>(chunk.PlainBytesOf(range.size)));
  });
  if (chunk.dictionary_bytes == 0 || chunk.dictionary_bytes > kMostFetchBytes ||
      chunk.StretchOf(rows.front()) >= chunk.dictionary_stretches)
    return work;
  dictionary = FindDictionary(chunk);
  if (dictionary.cached) return work;
  if (file_->is_remote()) file_->Expect(chunk.dictionary());
  return work + chunk.PlainBytesOf(chunk.dictionary_bytes);
}

PageReading::DictionaryUse PageReading::FindDictionary(const parquet::ChunkMap& chunk) const {
  constexpr uint64_t kLeastKeptBytes = 4 << 10;
  constexpr size_t kFewestInCache = 16;
  const uint64_t bytes = chunk.PlainBytesOf(chunk.dictionary_bytes);
  if (bytes < kLeastKeptBytes || bytes > io_.cache.capacity() / kFewestInCache) return {};
  std::string key = KeyOf(chunk);
  if (auto cached = io_.cache.Find<parquet::Dictionary>(key)) return {std::move(cached)};
  if (io_.cache.Find<DictionaryTrace>(key)) return {nullptr, true};
  io_.cache.PutExpendable<DictionaryTrace>(std::move(key), std::make_shared<DictionaryTrace>(DictionaryTrace{bytes}));
  return {};
}

void PageReading::ReadColumn(size_t place, parquet::Scratch& scratch, parquet::ColumnRows& out) const {
  const parquet::Projection& projection = *located_.projection;
  for (size_t i = 0; i < groups_.size(); ++i) {
    const parquet::ChunkMap& chunk = *groups_[i].group->chunks[place];
    const DictionaryUse& dictionary = dictionaries_[(place * groups_.size()) + i];
    parquet::ChunkReader reader(projection.schema().primitives()[projection.columns()[place]], chunk, *file_, scratch);
    if (dictionary.cached) reader.Use(*dictionary.cached);
    if (dictionary.is_to_keep) {
      io_.cache.Erase<DictionaryTrace>(KeyOf(chunk));
      io_.cache.PutExpendable<parquet::Dictionary>(KeyOf(chunk),
                                                   std::make_shared<parquet::Dictionary>(reader.ReadDictionary()));
    }
    reader.Append(groups_[i].rows, out);
  }
}

std::string PageReading::Excerpt(size_t threads) {
  file_->Fetch();
  uint64_t work = 0;
  for (const Batch& batch : batches_) work += batch.work;
  std::vector<parquet::ColumnRows> columns(located_.projection->columns().size());
  std::atomic<uint64_t> bytes = 0;
  ParallelFor(std::min(threads, 1 + (work / kBatchWork / 2)), batches_.size(), [&](size_t i) {
    const parquet::Scratch::Lease scratch = parquet::Scratch::Borrow();
    for (size_t place = batches_[i].first; place < batches_[i].end; ++place) {
      ReadColumn(place, *scratch, columns[place]);
      const auto so_far = bytes += columns[place].MemoryBytes();
      if (so_far > kMostFetchBytes) Fail(ErrorKind::kUnsupported, "the rows are too large");
    }
  });
  return located_.projection->WriteExcerpt(row_count_, columns);
}

}  // namespace lakedex
