#include "table/avro/file.h"

#include "common/compression.h"
#include "common/hash.h"

namespace lakedex::avro {
namespace {

constexpr size_t kSyncBytes = 16;

}  // namespace

File::File(std::string_view bytes) {
  if (!bytes.starts_with("Obj\x01")) Fail(ErrorKind::kCorrupt, "it is not an Avro file");
  ByteReader in(bytes.substr(4));
  while (uint64_t count = NextItems(in)) {
    while (count-- > 0) {
      const std::string_view key = in.Take(in.Zigzag());
      metadata_[key] = in.Take(in.Zigzag());
    }
  }
  sync_ = in.Take(kSyncBytes);
  blocks_ = in.rest();
  root_ = nodes_.Compile(JsonDocument(Metadata("avro.schema")).root());
}

std::string_view File::Metadata(std::string_view key) const {
  const auto found = metadata_.find(key);
  return found == metadata_.end() ? std::string_view() : found->second;
}

std::string_view File::Decompress(std::string_view block, std::string& buffer) const {
  const std::string_view codec = Metadata("avro.codec");
  if (codec.empty() || codec == "null") return block;
  if (codec == "deflate") {
    Inflate(block, buffer);
  } else if (codec == "zstandard") {
    Unzstd(block, buffer);
  } else if (codec == "snappy") {
    ByteReader in(block);
    Unsnappy(in.Take(block.size() - sizeof(uint32_t)), buffer);
    if (!HasChecksum(buffer, in.BigEndian32())) Fail(ErrorKind::kCorrupt, "a checksum is wrong");
  } else {
    Fail(ErrorKind::kUnsupported, "The Avro codec ", Quote(codec), " is not supported.");
  }
  return buffer;
}

void File::ForEachRecord(const std::function<void(const Node&, ByteReader&)>& read) const {
  RecordCursor cursor(*this);
  while (ByteReader* record = cursor.Next()) read(*root_, *record);
}

ByteReader* RecordCursor::Next() {
  while (left_ == 0 && records_.done()) {
    if (blocks_.done()) return nullptr;
    left_ = static_cast<uint64_t>(blocks_.Zigzag());
    records_ = ByteReader(file_.Decompress(blocks_.Take(blocks_.Zigzag()), buffer_));
    if (blocks_.Take(kSyncBytes) != file_.sync_) {
      Fail(ErrorKind::kCorrupt, "an Avro block does not end with the file's marker");
    }
  }
  const bool lacks_record = records_.done() || file_.root_->is_weightless;
  if (left_-- == 0 || lacks_record) Fail(ErrorKind::kCorrupt, "an Avro block does not hold the records it counts");
  return &records_;
}

std::string Container(std::string_view schema, uint64_t count, std::string_view records) {
  const std::string sync(kSyncBytes, '\0');
  std::string bytes = "Obj\x01";
  const auto put = [&](std::string_view text) {
    PutZigzag(bytes, std::ssize(text));
    bytes += text;
  };
  PutZigzag(bytes, 1);
  put("avro.schema");
  put(schema);
  PutZigzag(bytes, 0);
  bytes += sync;
  PutZigzag(bytes, static_cast<int64_t>(count));
  put(records);
  return bytes + sync;
}

}  // namespace lakedex::avro
