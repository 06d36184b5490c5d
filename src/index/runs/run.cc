#include "index/runs/run.h"

#include <algorithm>

#include "index/calendar.h"
#include "storage/path.h"

namespace lakedex {
namespace {

bool HasCast(const Field& column) {
  return !column.cast.empty() || (column.derivation && HasCast(column.derivation->source)) ||
         std::ranges::any_of(column.children, HasCast);
}

}  // namespace

std::string RunHeader::Encode() const {
  std::string out;
  PutVarint(out, layout.table_keys().size());
  PutVarint(out, layout.table_columns().size());
  for (const Field& column : layout.table_columns()) column.Encode(out);
  PutVarint(out, (layout.kind()->number() * 2) + (by_mapped_names ? 1 : 0));
  layout.kind()->EncodeParameters(out);
  PutVarint(out, constant_ids.size());
  for (const int id : constant_ids) PutZigzag(out, id);
  PutVarint(out, file_count);
  PutVarint(out, data_bytes);
  PutZigzag(out, least_generation);
  PutZigzag(out, greatest_generation);
  for (const Section& section : file_sections) section.Encode(out);
  PutVarint(out, omissions.size());
  for (const auto& [number, omission] : omissions) {
    PutVarint(out, number);
    PutString(out, omission->Encode());
  }
  bounds.Encode(out);
  for (const LeafInfo& leaf : leaves) {
    for (const uint64_t number : {leaf.number, leaf.rows, leaf.blocks}) PutVarint(out, number);
    leaf.file.Encode(out);
    leaf.directory.Encode(out);
  }
  if (!calendar.empty() || !tagged.empty()) PutString(out, calendar);
  for (const auto& [tag, section] : tagged) {
    PutString(out, tag);
    section.Encode(out);
  }
  return out;
}

RunHeader RunHeader::Decode(std::string_view bytes) {
  ByteReader in(bytes);
  const size_t key_count = in.Length();
  std::vector<Field> columns(in.Length());
  for (Field& column : columns) column = Field::Decode(in);
  if (key_count == 0 || key_count > columns.size()) Fail(ErrorKind::kCorrupt, "its keys are not among its columns");
  const uint64_t flags = in.Varint();
  KindPtr kind = DecodeKind(flags / 2, key_count, in);
  for (size_t i = 0; i < columns.size(); ++i) {
    if (i < key_count ? kind->Refusal(i, columns[i]) != nullptr : !IsStorable(columns[i]))
      Fail(ErrorKind::kCorrupt, "a column's type is not valid");
  }
  RunHeader header{Layout(std::move(columns), key_count, std::move(kind)), flags % 2 != 0};
  header.constant_ids.resize(in.Length());
  for (int& id : header.constant_ids) id = static_cast<int>(in.Zigzag());
  header.file_count = in.Varint();
  header.data_bytes = in.Varint();
  header.least_generation = in.Zigzag();
  header.greatest_generation = in.Zigzag();
  for (uint64_t first = 0; first < header.file_count; first += kFilesPerSection) {
    header.file_sections.push_back(Section::Decode(in));
  }
  for (size_t count = in.Length(); count > 0; --count) {
    const uint64_t number = in.Varint();
    if (number >= header.file_count) Fail(ErrorKind::kCorrupt, "it omits rows of a file that it does not list");
    header.omissions[number] = std::make_shared<Omission>(Omission::Decode(in.String()));
  }
  header.bounds = KeyBounds::Decode(in, header.layout.key_count());
  header.leaves.resize(header.bounds.size());
  for (LeafInfo& leaf : header.leaves) {
    leaf = {in.Varint(), in.Varint(), in.Varint(), Section::Decode(in), Section::Decode(in)};
  }
  header.layout.kind()->Check(header);
  if (!in.done()) header.calendar = in.String();
  while (!in.done()) {
    const std::string tag(in.String());
    header.tagged[tag] = Section::Decode(in);
  }
  return header;
}

Features RunHeader::RequiredFeatures() const {
  Features required;
  if (std::ranges::any_of(layout.columns(), HasCast)) required.emplace(kCastFeature);
  if (leaves_own_directories()) required.emplace(kOwnDirectoriesFeature);
  return required;
}

struct Run::Identities {
  std::string bytes;
  std::vector<uint32_t> offsets;

  std::string_view At(size_t i) const { return ByteReader(std::string_view(bytes).substr(offsets.at(i))).String(); }
  size_t MemoryBytes() const { return bytes.size() + (offsets.size() * sizeof(uint32_t)); }
};

// Finds candidates by the hash of an identity, so that the identities themselves need not stay in memory.
struct Run::Numbers {
  std::vector<std::pair<size_t, uint32_t>> by_hash;

  size_t MemoryBytes() const { return by_hash.size() * sizeof(by_hash.front()); }
};

std::shared_ptr<const Run> Run::Open(const Io& io, const Index& index, const RunRef& ref) {
  return io.cache.GetOrLoad<Run>(Concat(ref.stem, index.folder()), [&] { return Run(io, index, ref); });
}

Run::Run(const Io& io, Index index, RunRef ref)
    : index_(std::move(index)), ref_(std::move(ref)), path_(index_.PathOf(FileName(ref_.stem))) {
  constexpr uint64_t kLargestWhole = uint64_t{4} << 20;
  const uint64_t size = ref_.header.offset + ref_.header.size;
  ReadingOwn(path_, [&] {
    if (IsRemote(path_) && size <= kLargestWhole) whole_ = io.store.ReadRange(path_, 0, size);
    header_ = RunHeader::Decode(Read(io, ref_.header));
  });
  if (!ref_.is_checked && header_.calendar.empty() && DependsOnCalendar(io, *this)) header_.calendar = kUnknownCalendar;
}

std::string Run::Read(const Io& io, const Section& section) const {
  if (section.offset >= whole_.size()) return ReadSection(io.store, path_, section);
  std::string bytes = whole_.substr(section.offset, section.size);
  ReadingOwn(path_, [&] { RequireChecksum(bytes, section.crc); });
  return bytes;
}

std::optional<std::string> Run::ReadTagged(const Io& io, std::string_view tag) const {
  const auto found = header_.tagged.find(tag);
  return found == header_.tagged.end() ? std::nullopt : std::optional(Read(io, found->second));
}

std::optional<size_t> Run::FindColumn(const Field& column) const {
  const auto place = layout().Find(column.term());
  return place && ReadsAlike(layout().columns()[*place], column, header_.by_mapped_names) ? place : std::nullopt;
}

bool Run::IsConstant(int field_id) const {
  return std::ranges::find(header_.constant_ids, field_id) != header_.constant_ids.end();
}

std::string Run::DirectoryBytes(const Io& io, size_t leaf) const {
  const Section& section = header_.leaves[leaf].directory;
  return header_.leaves_own_directories() ? ReadSection(io.store, LeafPath(leaf), section) : Read(io, section);
}

std::shared_ptr<const LeafDirectory> Run::Directory(const Io& io, size_t leaf) const {
  return io.cache.GetOrLoad<LeafDirectory>(Concat(leaf, path_), [&] {
    return ReadingOwn(DirectoryPath(leaf), [&] { return LeafDirectory::Decode(DirectoryBytes(io, leaf), layout()); });
  });
}

std::shared_ptr<const Run::Identities> Run::ReadIdentities(const Io& io, size_t section) const {
  return io.cache.GetOrLoad<Identities>(Concat(section, path_), [&] {
    Identities identities{Read(io, header_.file_sections.at(section))};
    const uint64_t left = header_.file_count - (section * RunHeader::kFilesPerSection);
    identities.offsets.resize(std::min(left, RunHeader::kFilesPerSection));
    ReadingOwn(path_, [&] {
      ByteReader in(identities.bytes);
      for (uint32_t& offset : identities.offsets) {
        offset = static_cast<uint32_t>(identities.bytes.size() - in.rest().size());
        in.String();
      }
    });
    return identities;
  });
}

DataFile Run::File(const Io& io, uint32_t number) const {
  const auto identities = ReadIdentities(io, number / RunHeader::kFilesPerSection);
  return ReadingOwn(path_,
                    [&] { return DataFile::FromIdentity(identities->At(number % RunHeader::kFilesPerSection)); });
}

std::optional<uint32_t> Run::FindFile(const Io& io, const DataFile& file) const {
  if (file.generation < header_.least_generation || file.generation > header_.greatest_generation) return std::nullopt;
  const std::hash<std::string_view> hash;
  const auto numbers = io.cache.GetOrLoad<Numbers>(path_, [&] {
    Numbers all;
    for (size_t section = 0; section < header_.file_sections.size(); ++section) {
      const auto identities = ReadIdentities(io, section);
      for (size_t i = 0; i < identities->offsets.size(); ++i) {
        all.by_hash.emplace_back(hash(identities->At(i)), all.by_hash.size());
      }
    }
    std::ranges::sort(all.by_hash);
    return all;
  });
  const std::string identity = file.Identity();
  for (const auto& [ignored, number] :
       std::ranges::equal_range(numbers->by_hash, hash(identity), {}, &std::pair<size_t, uint32_t>::first)) {
    if (ReadIdentities(io, number / RunHeader::kFilesPerSection)->At(number % RunHeader::kFilesPerSection) ==
        identity) {
      return number;
    }
  }
  return std::nullopt;
}

std::shared_ptr<const Omission> Run::OmissionOf(uint32_t number) const {
  const auto found = header_.omissions.find(number);
  return found == header_.omissions.end() ? nullptr : found->second;
}

size_t Run::MemoryBytes() const {
  return sizeof(Run) + whole_.size() + (2 * ref_.header.size) + header_.bounds.MemoryBytes() +
         (header_.leaves.size() * sizeof(LeafInfo)) +
         (layout().primitives().size() * (sizeof(Field) + sizeof(PrimitiveColumn)));
}

}  // namespace lakedex
