#include "parquet/page.h"

#include "parquet/thrift.h"

namespace lakedex::parquet {
namespace {

Encoding ReadEncoding(ThriftFields& field) {
  return static_cast<Encoding>(std::min<uint64_t>(field.Size(), UINT8_MAX));
}

// Of a dictionary page too, whose first two fields are the same.
void ReadVersion1(ThriftFields fields, bool has_levels, PageHeader& header) {
  while (fields.Next()) {
    if (fields.id() == 1) header.slots = fields.Size();
    if (fields.id() == 2) header.encoding = ReadEncoding(fields);
    if (fields.id() == 3 && has_levels) header.has_hybrid_definition = ReadEncoding(fields) == Encoding::kRle;
    if (fields.id() == 4 && has_levels) header.has_hybrid_repetition = ReadEncoding(fields) == Encoding::kRle;
  }
}

// Its count of rows is not read, since writers have put other numbers there.
void ReadVersion2(ThriftFields fields, PageHeader& header) {
  while (fields.Next()) {
    if (fields.id() == 1) header.slots = fields.Size();
    if (fields.id() == 4) header.encoding = ReadEncoding(fields);
    if (fields.id() == 5) header.definition_bytes = fields.Size();
    if (fields.id() == 6) header.repetition_bytes = fields.Size();
    if (fields.id() == 7) header.is_compressed = fields.Bool();
  }
}

}  // namespace

PageHeader PageHeader::Read(ByteReader& in) {
  PageHeader header;
  for (ThriftFields fields(in); fields.Next();) {
    if (fields.id() == 1) header.type = static_cast<PageType>(std::min<uint64_t>(fields.Size(), UINT8_MAX));
    if (fields.id() == 2) header.plain_size = fields.Size();
    if (fields.id() == 3) header.stored_size = fields.Size();
    if (fields.id() == 5 || fields.id() == 7) ReadVersion1(fields.Struct(), fields.id() == 5, header);
    if (fields.id() == 8) ReadVersion2(fields.Struct(), header);
  }
  if (header.slots > INT32_MAX) Fail(ErrorKind::kCorrupt, "a page has too many values");
  return header;
}

DataPage::DataPage(const PageHeader& header, std::string_view stored, Codec codec, const Primitive& column,
                   Unpacker& unpacker, double share)
    : column_(column), values_{unpacker} {
  if (header.type == PageType::kData) {
    unpacker.Start(codec, stored, header.plain_size);
    unpacker.Expect(share);
    repetition_ = TakeLevels(column.max_repetition, header.has_hybrid_repetition);
    definition_ = TakeLevels(column.max_definition, header.has_hybrid_definition);
    return;
  }
  ByteReader in(stored);
  repetition_ = in.Take(header.repetition_bytes);
  definition_ = in.Take(header.definition_bytes);
  const uint64_t levels = repetition_.size() + definition_.size();
  if (levels > header.plain_size) Fail(ErrorKind::kCorrupt, "a page is smaller than its levels");
  unpacker.Start(header.is_compressed ? codec : Codec::kNone, in.rest(), header.plain_size - levels);
  unpacker.Expect(share);
}

std::string_view DataPage::TakeLevels(uint8_t max_level, bool is_hybrid) {
  if (max_level == 0) return {};
  if (!is_hybrid) Fail(ErrorKind::kUnsupported, "its levels have an encoding that lakedex does not read");
  const auto size = LoadFixed<uint32_t>(values_.Need(sizeof(uint32_t)).data());
  values_.start += sizeof(size);
  const std::string_view levels = values_.Need(size).substr(0, size);
  values_.start += size;
  return levels;
}

}  // namespace lakedex::parquet
