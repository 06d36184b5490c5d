#include "index/pages/page_maps.h"

#include <algorithm>

#include "storage/path.h"

namespace lakedex {
namespace {

using DirectoryBlock = CachedText<struct DirectoryBlockTag>;

struct SharedSchema {
  std::shared_ptr<const parquet::FileSchema> schema;

  size_t MemoryBytes() const { return schema->MemoryBytes(); }
};

struct UnpackedPart {
  std::vector<parquet::ChunkMap> chunks;

  size_t MemoryBytes() const {
    size_t bytes = 0;
    for (const parquet::ChunkMap& chunk : chunks) bytes += chunk.MemoryBytes();
    return bytes;
  }
};

Section ReadBoundedSection(ByteReader& in) {
  const Section section = Section::Decode(in);
  if (section.size > kMostMetadataBytes || section.offset > UINT64_MAX / 2)
    Fail(ErrorKind::kCorrupt, "it points past its end");
  return section;
}

std::vector<Section> ReadSections(ByteReader& in) {
  std::vector<Section> sections(in.Length());
  for (Section& section : sections) section = ReadBoundedSection(in);
  return sections;
}

}  // namespace

std::shared_ptr<const PageMaps> PageMaps::Open(const Io& io, const std::string& stem_path, const Section& header) {
  return io.cache.GetOrLoad<PageMaps>(stem_path, [&] { return PageMaps(io.store, stem_path, header); });
}

PageMaps::PageMaps(Store& store, std::string stem_path, const Section& header) : stem_path_(std::move(stem_path)) {
  constexpr uint64_t kTailBytes = uint64_t{4} << 20;
  const std::string path = PathOf(last_volume_);
  ReadingOwn(path, [&] {
    if (IsRemote(path)) {
      const uint64_t size = header.offset + header.size;
      tail_offset_ = size - std::min(size, kTailBytes);
      tail_ = store.ReadRange(path, tail_offset_, size - tail_offset_);
    }
    const std::string bytes = Read(store, header);
    ByteReader in(bytes);
    last_volume_ = in.Varint();
    schemas_ = ReadSections(in);
    blocks_ = ReadSections(in);
  });
}

std::string PageMaps::PathOf(uint64_t volume) const {
  return volume == last_volume_ ? Concat(stem_path_, kExtension) : Concat(stem_path_, "-", volume, kExtension);
}

std::string PageMaps::Read(Store& store, const Section& section) const {
  if (section.offset < tail_offset_) return ReadSection(store, PathOf(last_volume_), section);
  return ReadingOwn(PathOf(last_volume_), [&] {
    ByteReader in(tail_);
    in.Take(section.offset - tail_offset_);
    const std::string_view bytes = in.Take(section.size);
    RequireChecksum(bytes, section.crc);
    return std::string(bytes);
  });
}

std::vector<std::string> PageMaps::ReadParts(Store& store, uint64_t volume, std::span<const Section> sections) const {
  const auto is_in_tail = [&](const Section& section) {
    return volume == last_volume_ && section.offset >= tail_offset_;
  };
  return ReadingOwn(PathOf(volume), [&] {
    FileRanges file(store, PathOf(volume));
    for (const Section& section : sections) {
      if (!is_in_tail(section)) file.Expect({section.offset, section.size});
    }
    file.Fetch();
    FileRanges::Window window;
    std::vector<std::string> parts;
    for (const Section& section : sections) {
      parts.push_back(is_in_tail(section) ? Read(store, section)
                                          : std::string(file.Read({section.offset, section.size}, window)));
      RequireChecksum(parts.back(), section.crc);
    }
    return parts;
  });
}

PageMaps::Entry PageMaps::DecodeEntry(const Io& io, std::string_view bytes) const {
  ByteReader in(bytes);
  Entry entry{in.Fixed<uint64_t>(), in.Varint() != 0};
  const uint64_t schema = in.Varint();
  if (schema >= schemas_.size()) Fail(ErrorKind::kCorrupt, "it points to no schema");
  entry.schema =
      io.cache
          .GetOrLoad<SharedSchema>(
              Concat(schema, stem_path_),
              [&] { return SharedSchema{parquet::FileSchema::Decode(io.cache, Read(io.store, schemas_[schema]))}; })
          ->schema;
  entry.volume = in.Varint();
  entry.group_rows.resize(in.Length());
  for (uint64_t& rows : entry.group_rows) rows = in.Varint();
  entry.parts.resize(in.Length());
  uint64_t end = 0;
  for (Entry::Part& part : entry.parts) {
    const uint64_t chunks = in.Varint();
    part = {end += chunks, ReadBoundedSection(in)};
    if (chunks > part.section.size) Fail(ErrorKind::kCorrupt, "a part is too small for its columns");
  }
  if (end != entry.group_rows.size() * entry.schema->primitives().size())
    Fail(ErrorKind::kCorrupt, "it has other columns than its schema");
  return entry;
}

std::optional<PageMaps::Entry> PageMaps::Find(const Io& io, uint32_t file) const {
  const size_t number = file / kFilesPerBlock;
  if (number >= blocks_.size()) return std::nullopt;
  const auto block = io.cache.GetOrLoad<DirectoryBlock>(
      Concat(number, stem_path_), [&] { return DirectoryBlock{Read(io.store, blocks_[number])}; });
  return ReadingOwn(PathOf(last_volume_), [&]() -> std::optional<Entry> {
    ByteReader in(block->text);
    for (uint32_t left = file % kFilesPerBlock; left > 0 && !in.done(); --left) in.String();
    const std::string_view bytes = in.done() ? "" : in.String();
    return bytes.empty() ? std::nullopt : std::optional(DecodeEntry(io, bytes));
  });
}

std::vector<std::shared_ptr<const parquet::ChunkMap>> PageMaps::Chunks(const Io& io, const Entry& entry,
                                                                       std::span<const uint64_t> numbers,
                                                                       uint64_t& bytes_read) const {
  const auto part_of = [&](uint64_t number) -> size_t {
    return std::ranges::upper_bound(entry.parts, number, {}, &Entry::Part::end) - entry.parts.begin();
  };
  const auto first_of = [&](size_t part) { return part == 0 ? 0 : entry.parts[part - 1].end; };
  const auto key_of = [&](size_t part) { return Concat(entry.key, " ", part, stem_path_); };
  std::map<size_t, std::shared_ptr<const UnpackedPart>> parts;
  std::vector<size_t> missing;
  std::vector<Section> sections;
  for (const uint64_t number : numbers) {
    const auto [part, is_new] = parts.try_emplace(part_of(number));
    if (is_new) part->second = io.cache.Find<UnpackedPart>(key_of(part->first));
    if (!is_new || part->second) continue;
    missing.push_back(part->first);
    bytes_read += sections.emplace_back(entry.parts.at(part->first).section).size;
  }
  const std::vector<std::string> stored =
      missing.empty() ? std::vector<std::string>() : ReadParts(io.store, entry.volume, sections);
  for (size_t i = 0; i < missing.size(); ++i) {
    const size_t part = missing[i];
    parts[part] = ReadingOwn(PathOf(entry.volume), [&] {
      return std::make_shared<UnpackedPart>(
          UnpackedPart{PackedMap::UnpackPart(stored[i], first_of(part), entry.parts[part].end - first_of(part),
                                             entry.group_rows, entry.schema->primitives().size())});
    });
    io.cache.PutExpendable<UnpackedPart>(key_of(part), parts[part]);
  }
  std::vector<std::shared_ptr<const parquet::ChunkMap>> chunks;
  chunks.reserve(numbers.size());
  for (const uint64_t number : numbers) {
    const size_t part = part_of(number);
    if (number - first_of(part) >= parts[part]->chunks.size())
      Fail(ErrorKind::kIndexDamaged, Quote(PathOf(last_volume_)), " lists a file twice.");
    chunks.emplace_back(parts[part], &parts[part]->chunks[number - first_of(part)]);
  }
  return chunks;
}

void PageMaps::ForEach(const Io& io, const std::function<void(uint32_t file, PackedMap map)>& visit) const {
  for (uint32_t block = 0; block < blocks_.size(); ++block) {
    io.host.CheckInterrupt();
    const std::string bytes = Read(io.store, blocks_[block]);
    std::map<uint32_t, Entry> entries;
    std::map<uint64_t, std::vector<Section>> sections;
    ReadingOwn(PathOf(last_volume_), [&] {
      ByteReader in(bytes);
      for (uint32_t file = 0; file < kFilesPerBlock && !in.done(); ++file) {
        const std::string_view one = in.String();
        if (one.empty()) continue;
        const Entry& entry = entries[(block * kFilesPerBlock) + file] = DecodeEntry(io, one);
        for (const Entry::Part& part : entry.parts) sections[entry.volume].push_back(part.section);
      }
    });
    std::map<uint64_t, std::vector<std::string>> last_first;
    for (const auto& [volume, wanted] : sections)
      std::ranges::reverse(last_first[volume] = ReadParts(io.store, volume, wanted));
    for (const auto& [file, entry] : entries) {
      PackedMap map{entry.key, entry.needs_walk, entry.schema, entry.group_rows};
      uint64_t first = 0;
      for (const Entry::Part& part : entry.parts) {
        map.parts.push_back({part.end - first, std::move(last_first[entry.volume].back())});
        first = part.end;
        last_first[entry.volume].pop_back();
      }
      visit(file, std::move(map));
    }
  }
}

void PageMapsWriter::Add(uint32_t file, const PackedMap& map) {
  if (out_.size() >= volume_bytes_) WriteVolume(Concat(ref_.stem, "-", volume_++, PageMaps::kExtension));
  needs_walk_ = needs_walk_ || map.needs_walk;
  std::string entry;
  PutFixed(entry, map.key);
  PutVarint(entry, map.needs_walk ? 1 : 0);
  PutVarint(entry, schema_numbers_.try_emplace(map.schema->encoded(), schema_numbers_.size()).first->second);
  PutVarint(entry, volume_);
  PutVarint(entry, map.group_rows.size());
  for (const uint64_t rows : map.group_rows) PutVarint(entry, rows);
  PutVarint(entry, map.parts.size());
  for (const PackedMap::Part& part : map.parts) {
    PutVarint(entry, part.chunks);
    Section::Append(out_, part.bytes).Encode(entry);
  }
  blocks_.resize((file / PageMaps::kFilesPerBlock) + 1);
  for (; files_ <= file; ++files_) PutString(blocks_[files_ / PageMaps::kFilesPerBlock], files_ == file ? entry : "");
}

void PageMapsWriter::WriteVolume(const std::string& name) {
  ref_.bytes += out_.size();
  write_(name, out_);
  out_.clear();
}

void PageMapsWriter::Finish(RunRef& run) {
  run.mapped = needs_walk_ ? Mapped::kByFooters : Mapped::kFully;
  run.pages.reset();
  if (blocks_.empty()) return;
  std::vector<Section> schemas(schema_numbers_.size());
  for (const auto& [schema, number] : schema_numbers_) schemas[number] = Section::Append(out_, schema);
  std::string header;
  PutVarint(header, volume_);
  PutVarint(header, schemas.size());
  for (const Section& section : schemas) section.Encode(header);
  PutVarint(header, blocks_.size());
  for (const std::string& block : blocks_) Section::Append(out_, block).Encode(header);
  ref_.header = Section::Append(out_, header);
  WriteVolume(Concat(ref_.stem, PageMaps::kExtension));
  run.pages = ref_;
}

}  // namespace lakedex
