#include "jni/commands.h"
#include "jni/wire.h"
#include "planner/fetching.h"

namespace lakedex::jni {
namespace {

void PutLocatedFile(std::string& out, const DataFile& file) {
  PutString(out, file.Identity());
  PutString(out, file.path);
  PutVarint(out, file.table);
}

DataFile ReadLocatedFile(ByteReader& in) {
  DataFile file = DataFile::FromIdentity(in.String());
  file.path = in.String();
  file.table = in.Varint();
  return file;
}

RowsToFetch RowsAt(std::string_view encoded, std::vector<uint64_t> positions) {
  ByteReader place(encoded);
  return {std::make_shared<DataFile>(ReadLocatedFile(place)),
          std::move(positions),
          {ReadText(place), Section::Decode(place), static_cast<uint32_t>(place.Varint())}};
}

// For packing tasks.
uint64_t WorkOf(const DataFile& file, std::span<const uint64_t> positions, double width) {
  constexpr double kPagesOfRow = 2 << 20;
  const auto rows = static_cast<double>(positions.size());
  const double share = static_cast<double>(positions.back() - positions.front()) / static_cast<double>(file.rows + 1);
  const auto bytes = static_cast<double>(file.bytes);
  return static_cast<uint64_t>(std::min({bytes, rows * kPagesOfRow, (share * bytes) + kPagesOfRow}) + (rows * width));
}

}  // namespace

std::string PlaceOf(const DataFile& file, const StoredMap& map) {
  std::string place;
  PutLocatedFile(place, file);
  PutString(place, map.stem_path);
  map.header.Encode(place);
  PutVarint(place, map.file);
  return place;
}

void PutFetching(std::string& out, const Io& io, const ScanPlan& plan, double width) {
  FetchForecast forecast;
  const std::vector<FetchWay> ways = forecast.Add(io, plan.files, plan.fetched_columns.get());
  PutString(out, forecast.Text(io.host, false));
  std::string columns;
  if (plan.fetched_columns) {
    PutList(columns, plan.fetched_columns->wanted(),
            [](std::string& to, const ColumnName& column) { column.Encode(to); });
  }
  PutString(out, columns);
  std::string portions;
  size_t count = 0;
  bool is_remote = false;
  for (size_t number = 0; number < ways.size(); ++number) {
    if (!IsByPage(ways[number])) continue;
    const RowsToFetch rows = RowsOf(plan.files[number]);
    is_remote = is_remote || IsRemote(rows.file->path) || IsRemote(rows.map.stem_path);
    const std::string place = PlaceOf(*rows.file, rows.map);
    size_t first = 0;
    for (const size_t end : CutIntoPortions(*rows.file, rows.positions, width)) {
      const auto positions = std::span(rows.positions).subspan(first, end - first);
      first = end;
      PutVarint(portions, number);
      PutString(portions, place);
      PutList(portions, positions, PutVarint);
      PutVarint(portions, WorkOf(*rows.file, positions, width));
      ++count;
    }
  }
  PutFlag(out, is_remote);
  PutVarint(out, count);
  out += portions;
}

std::string FetchPortions(const Io& io, ByteReader& in) {
  ByteReader names(in.String());
  const ColumnChoice columns(ReadList(names, ColumnName::Decode));
  Fetches fetches(io, columns);
  const size_t count = in.Length();
  for (size_t i = 0; i < count; ++i) {
    const std::string_view place = in.String();
    RowsToFetch rows = RowsAt(place, ReadList(in, std::mem_fn(&ByteReader::Varint)));
    const size_t end = rows.positions.size();
    fetches.Add(std::move(rows), {end});
  }
  std::string out;
  for (size_t i = 0; i < count; ++i) {
    const std::optional<std::string> excerpt = fetches.Take(i, 0).excerpt;
    PutFlag(out, excerpt.has_value());
    if (excerpt) PutString(out, *excerpt);
  }
  PutVarint(out, fetches.TakeBytesRead());
  return out;
}

std::string FetchFile(const Io& io, ByteReader& in) {
  const ColumnChoice columns(ReadList(in, [](ByteReader& list) {
    ByteReader column(list.String());
    return ColumnName::Decode(column);
  }));
  const auto width = static_cast<double>(in.Varint());
  const std::string_view place = in.String();
  RowsToFetch rows = RowsAt(place, Bitmap::Deserialize(in.String()).ToVector());
  const std::vector<size_t> ends = CutIntoPortions(*rows.file, rows.positions, width);
  Fetches fetches(io, columns);
  fetches.Add(std::move(rows), ends);
  std::string out;
  PutVarint(out, ends.size());
  for (size_t i = 0; i < ends.size(); ++i) {
    const std::optional<std::string> excerpt = fetches.Take(0, i).excerpt;
    if (!excerpt) return {};
    PutVarint(out, i == 0 ? 0 : ends[i - 1]);
    PutString(out, *excerpt);
  }
  PutVarint(out, fetches.TakeBytesRead());
  return out;
}

std::string MapPagesOf(const Io& io, ByteReader& in) {
  const bool walks_remote = in.Varint() != 0;
  const std::vector<DataFile> files = ReadList(in, [](ByteReader& list) {
    ByteReader file(list.String());
    return ReadLocatedFile(file);
  });
  std::string out;
  for (const std::optional<PackedMap>& map : MapFiles(io, files, walks_remote)) {
    PutFlag(out, map.has_value());
    if (map) map->Encode(out);
  }
  return out;
}

std::vector<std::optional<PackedMap>> JvmEngine::MapPages(const Io& io, std::span<const DataFile> files,
                                                          bool walks_remote) {
  // About what the driver maps in the time that a job takes to start.
  constexpr uint64_t kFewLocalBytes = uint64_t{4} << 30;
  uint64_t bytes = 0;
  for (const DataFile& file : files) bytes += file.bytes;
  if (!IsRemote(files.front().path) && bytes < kFewLocalBytes) return MapFiles(io, files, walks_remote);
  std::string common;
  PutFlag(common, walks_remote);
  std::vector<std::string> located;
  for (const DataFile& file : files) PutLocatedFile(located.emplace_back(), file);
  const auto answer = Spread("map_pages", files.front().path, common, located, executor_cores_);
  if (!answer) return MapFiles(io, files, walks_remote);
  std::vector<std::optional<PackedMap>> maps;
  for (ByteReader in(*answer); !in.done();) {
    maps.push_back(in.Varint() != 0 ? std::optional(PackedMap::Decode(io.cache, in)) : std::nullopt);
  }
  return maps;
}

}  // namespace lakedex::jni
