#include "fetch/fetches.h"

#include "common/parallel.h"
#include "storage/path.h"

namespace lakedex {

std::vector<size_t> CutIntoPortions(const DataFile& file, std::span<const uint64_t> positions, double width) {
  constexpr double kExcerptBytes = 8 << 20;
  constexpr double kStoredBytes = 64 << 20;
  // So few have few pages, however far apart they are.
  constexpr size_t kFewRows = 16;
  const auto most_rows = static_cast<size_t>(std::max(1.0, kExcerptBytes / std::max(width, 1.0)));
  const double longest_span = kStoredBytes * static_cast<double>(file.rows) / static_cast<double>(file.bytes + 1);
  std::vector<size_t> ends;
  for (size_t first = 0, next = 1; next < positions.size(); ++next) {
    const bool is_far =
        next - first >= kFewRows && static_cast<double>(positions[next] - positions[first]) > longest_span;
    if (is_far || next - first >= most_rows) ends.push_back(first = next);
  }
  ends.push_back(positions.size());
  return ends;
}

std::span<const uint64_t> Fetches::Fetch::PositionsOf(size_t portion) const {
  return std::span(rows.positions).first(portion_ends[portion]).subspan(portion == 0 ? 0 : portion_ends[portion - 1]);
}

size_t Fetches::Add(RowsToFetch rows, std::vector<size_t> portion_ends) {
  constexpr size_t kFilesPerWave = 64;
  if (waves_.empty() || waves_.back().count == kFilesPerWave || !IsRemote(rows.file->path))
    waves_.emplace_back().first = fetches_.size();
  ++waves_.back().count;
  portions_ += portion_ends.size();
  Fetch& added = fetches_.emplace_back();
  added.rows = std::move(rows);
  added.portion_ends = std::move(portion_ends);
  added.wave = waves_.size() - 1;
  return fetches_.size() - 1;
}

void Fetches::Begin(const Wave& wave) {
  constexpr uint64_t kWaveBytes = uint64_t{128} << 20;
  ParallelFor(wave.count, wave.count, [&](size_t i) {
    Fetch& fetch = fetches_[wave.first + i];
    auto file = std::make_unique<FileRanges>(io_.store, fetch.rows.file->path);
    const size_t walkers = file->is_remote() ? kRequestsAtOnce / wave.count : io_.host.threads() / portions_;
    fetch.located = Locate(io_, fetch.rows, columns_, *file, std::max<size_t>(1, walkers));
    bytes_read_ += fetch.located.bytes_read;
    if (fetch.located.way != FetchWay::kPages) return;
    fetch.first_portion = std::make_unique<PageReading>(io_, fetch.located, fetch.PositionsOf(0), std::move(file));
  });
  std::vector<FileRanges*> files;
  uint64_t bytes = 0;
  for (size_t i = wave.first; i < wave.first + wave.count && bytes < kWaveBytes; ++i) {
    if (fetches_[i].first_portion) bytes += files.emplace_back(&fetches_[i].first_portion->file())->ExpectedBytes();
  }
  try {
    FileRanges::Fetch(files);
  } catch (const Error& error) {
    // The file that it is about meets it again.
    if (!parquet::IsUnreadable(error)) throw;
  }
}

FetchWay Fetches::WayOf(size_t fetch) {
  Wave& wave = waves_[fetches_[fetch].wave];
  const std::scoped_lock lock(wave.mutex);
  if (!wave.has_begun) {
    io_.host.CheckInterrupt();
    Begin(wave);
    wave.has_begun = true;
  }
  return fetches_[fetch].located.way;
}

Fetches::Portion Fetches::Take(size_t fetch, size_t portion) {
  Fetch& own = fetches_[fetch];
  const std::span<const uint64_t> positions = own.PositionsOf(portion);
  Portion taken{{positions.begin(), positions.end()}};
  if (WayOf(fetch) != FetchWay::kPages) return taken;
  const auto reading =
      portion == 0 ? std::move(own.first_portion)
                   : std::make_unique<PageReading>(io_, own.located, positions,
                                                   std::make_unique<FileRanges>(io_.store, own.rows.file->path));
  try {
    taken.excerpt = reading->Excerpt(std::max<size_t>(1, io_.host.threads() / portions_));
  } catch (const Error& error) {
    if (!parquet::IsUnreadable(error)) throw;
  }
  bytes_read_ += reading->file().bytes_read();
  if (++own.taken == own.portion_ends.size()) {
    own.located.groups = {};
    own.rows.positions = {};
  }
  return taken;
}

}  // namespace lakedex
