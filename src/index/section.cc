#include "index/section.h"

namespace lakedex {

Section Section::Append(std::string& file, std::string_view bytes) {
  const Section section{file.size(), bytes.size(), Crc32(bytes)};
  file += bytes;
  return section;
}

void Section::Encode(std::string& out) const {
  PutVarint(out, offset);
  PutVarint(out, size);
  PutFixed(out, crc);
}

Section Section::Decode(ByteReader& in) {
  return {in.Varint(), in.Varint(), in.Fixed<uint32_t>()};
}

JsonObject Section::ToJson() const {
  return JsonObject()
      .Add("offset", static_cast<int64_t>(offset))
      .Add("size", static_cast<int64_t>(size))
      .Add("crc32", crc);
}

Section Section::FromJson(const Json& json) {
  return {static_cast<uint64_t>(json["offset"].Integer()), static_cast<uint64_t>(json["size"].Integer()),
          static_cast<uint32_t>(json["crc32"].Integer())};
}

void RequireChecksum(std::string_view bytes, uint32_t crc) {
  if (!HasChecksum(bytes, crc)) Fail(ErrorKind::kCorrupt, "it does not match its checksum");
}

std::string ReadSection(Store& store, const std::string& path, const Section& section) {
  return ReadingOwn(path, [&] {
    std::string bytes = store.ReadRange(path, section.offset, section.size);
    RequireChecksum(bytes, section.crc);
    return bytes;
  });
}

}  // namespace lakedex
