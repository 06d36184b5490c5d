#include "table/deletion_vector.h"

#include "common/bytes.h"
#include "common/hash.h"

namespace lakedex {

Bitmap DecodeDeletionVector(std::string_view blob) {
  ByteReader in(blob);
  const std::string_view body = in.Take(in.BigEndian32());
  if (!HasChecksum(body, in.BigEndian32())) Fail(ErrorKind::kCorrupt, "a deletion vector does not match its checksum");
  return DecodeVectorBody(body);
}

Bitmap DecodeVectorBody(std::string_view body) {
  constexpr std::string_view kMagic = "\xd1\xd3\x39\x64";
  if (!body.starts_with(kMagic)) Fail(ErrorKind::kCorrupt, "a deletion vector has an unknown magic number");
  return Bitmap::Deserialize(body.substr(kMagic.size()));
}

}  // namespace lakedex
