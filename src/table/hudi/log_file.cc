#include "table/hudi/log_file.h"

#include "table/avro/file.h"

namespace lakedex::hudi {
namespace {

constexpr std::string_view kBlockMagic = "#HUDI#";

enum HeaderKey : uint8_t { kInstant = 0, kTargetInstant = 1, kSchema = 2, kCompactedTimes = 4, kIsPartial = 7 };

// What lies between the block's two lengths, or nothing if they disagree. `rest` starts after the magic.
std::optional<std::string_view> WholeBlock(std::string_view rest) {
  constexpr size_t kLength = sizeof(uint64_t);
  if (rest.size() < 2 * kLength) return std::nullopt;
  const uint64_t length = ByteReader(rest).BigEndian64();
  if (length < kLength || length > rest.size() - kLength) return std::nullopt;
  if (ByteReader(rest.substr(length)).BigEndian64() != length + kBlockMagic.size()) return std::nullopt;
  return rest.substr(kLength, length - kLength);
}

WrappedValue ReadWrapped(int64_t branch, ByteReader& in) {
  using Kind = WrappedValue::Kind;
  if (branch < 0 || branch > static_cast<int64_t>(Kind::kLocalDate)) {
    Fail(ErrorKind::kCorrupt, "an ordering value has the unknown type ", branch);
  }
  switch (const auto kind = static_cast<Kind>(branch)) {
    case Kind::kNull:
      return {kind};
    case Kind::kBoolean:
      return {kind, Scalar::Integer(in.Fixed<uint8_t>())};
    case Kind::kFloat:
      return {kind, Scalar::Real(in.Fixed<float>())};
    case Kind::kDouble:
      return {kind, Scalar::Real(in.Fixed<double>())};
    case Kind::kBytes:
    case Kind::kString:
      return {kind, Scalar::Bytes(in.Take(in.Zigzag()))};
    case Kind::kDecimal:
      return {kind, Scalar::Integer(FromBigEndian(in.Take(in.Zigzag())))};
    default:
      return {kind, Scalar::Integer(in.Zigzag())};
  }
}

std::vector<WrappedValue> ReadOrdering(ByteReader& in) {
  // The outer union has a branch for several values, which the inner one lacks.
  constexpr int64_t kArray = 12;
  const int64_t branch = in.Zigzag();
  std::vector<WrappedValue> values;
  if (branch != kArray) {
    WrappedValue only = ReadWrapped(branch > kArray ? branch - 1 : branch, in);
    if (!only.IsDefault()) values.push_back(std::move(only));
  } else if (in.Zigzag() != 0) {
    while (uint64_t count = avro::NextItems(in)) {
      while (count-- > 0) values.push_back(ReadWrapped(in.Zigzag(), in));
    }
  }
  return values;
}

}  // namespace

LogFile::LogFile(std::string_view bytes) {
  for (size_t at = bytes.find(kBlockMagic); at != std::string_view::npos; at = bytes.find(kBlockMagic, at)) {
    at += kBlockMagic.size();
    const auto whole = WholeBlock(bytes.substr(at));
    if (!whole) continue;
    at += whole->size() + (2 * sizeof(uint64_t));
    ByteReader in(*whole);
    if (const uint32_t version = in.BigEndian32(); version != 1) {
      Fail(ErrorKind::kUnsupported, "The Hudi log format version ", version, " is not supported.");
    }
    LogBlock block{static_cast<LogBlock::Kind>(in.BigEndian32())};
    std::map<uint32_t, std::string_view> header;
    for (uint32_t count = in.BigEndian32(); count > 0; --count) {
      const uint32_t key = in.BigEndian32();
      header[key] = in.Take(in.BigEndian32());
    }
    block.instant = header[block.kind == LogBlock::Kind::kCommand ? kTargetInstant : kInstant];
    const bool has_same_schema = !blocks.empty() && *blocks.back().schema == header[kSchema];
    block.schema = has_same_schema ? blocks.back().schema : std::make_shared<std::string>(header[kSchema]);
    block.is_partial = header[kIsPartial] == "true";
    block.is_compacted = header.contains(kCompactedTimes);
    const std::string_view content = in.Take(in.BigEndian64());
    block.offset = content.data() - bytes.data();
    block.size = content.size();
    blocks.push_back(std::move(block));
  }
}

size_t LogFile::MemoryBytes() const {
  return blocks.empty() ? 0 : (blocks.size() * sizeof(LogBlock)) + blocks.front().schema->size();
}

std::string LogBlock::AsFile(Store& store, const std::string& path) const {
  std::string content = ReadingListed([&] { return store.ReadRange(path, offset, size); });
  if (kind == Kind::kParquet) return content;
  ByteReader in(content);
  in.BigEndian32();  // the block's version
  const uint32_t count = in.BigEndian32();
  std::string records;
  for (uint32_t i = 0; i < count; ++i) records += in.Take(in.BigEndian32());
  return avro::Container(*schema, count, records);
}

std::vector<DeletedKey> LogBlock::DeletedKeys(Store& store, const std::string& path) const {
  constexpr uint32_t kAvroVersion = 3;
  const std::string content = ReadingListed([&] { return store.ReadRange(path, offset, size); });
  ByteReader block(content);
  if (block.BigEndian32() != kAvroVersion) {
    Fail(ErrorKind::kUnsupported, Quote(path), " has a delete block in Java's Kryo encoding, which is not supported. ",
         "Compact the table.");
  }
  ByteReader in(block.Take(block.BigEndian32()));
  const auto optional_text = [&] { return in.Zigzag() == 0 ? std::string_view() : in.Take(in.Zigzag()); };
  std::vector<DeletedKey> keys;
  while (uint64_t count = avro::NextItems(in)) {
    while (count-- > 0) {
      const std::string key(optional_text());
      optional_text();  // the partition
      keys.push_back({key, ReadOrdering(in)});
    }
  }
  return keys;
}

}  // namespace lakedex::hudi
