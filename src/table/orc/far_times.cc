#include "table/orc/far_times.h"

#include <algorithm>

#include "common/compression.h"
#include "table/orc/integers.h"
#include "table/orc/message.h"

namespace lakedex::orc {
namespace {

// The numbers of fields and of values, from orc_proto.proto.
enum PostScriptField : uint8_t { kFooterLength = 1, kCompression = 2, kBlockBytes = 3 };
enum FooterField : uint8_t { kStripes = 3, kTypes = 4, kStatistics = 7, kWriter = 9 };
enum StripeField : uint8_t { kOffset = 1, kIndexLength = 2, kDataLength = 3, kStripeFooterLength = 4 };
enum StripeFooterField : uint8_t { kStreams = 1, kEncodings = 2, kWriterZone = 3 };
enum StreamField : uint8_t { kColumn = 2, kLength = 3 };
enum Compression : uint8_t { kNone, kZlib, kSnappy, kLzo, kLz4, kZstd };
enum Kind : uint8_t { kDirectVersion2 = 2, kLong = 4, kSecondaryStream = 5, kTimestamp = 9, kInstant = 18 };
// Of a type, a stream or an encoding.
constexpr int kKind = 1;

constexpr size_t kChunkHeaderBytes = 3;

bool HasFarTime(std::string_view statistics) {
  constexpr int kOfTimestamps = 9;
  // Two days short of what nanoseconds hold, since some bounds are in the writer's zone.
  constexpr int64_t kFarthestMillis = (INT64_MAX / 1'000'000) - (int64_t{2} * 86'400'000);
  const Message bounds(Message(statistics).Bytes(kOfTimestamps));
  return std::ranges::any_of(std::initializer_list<int>{1, 2, 3, 4}, [&](int bound) {
    const int64_t millis = bounds.SignedNumber(bound).value_or(0);
    return millis > kFarthestMillis || millis < -kFarthestMillis;
  });
}

// The last three bits count the zeros that were cut off. Some writers give a time before 1970 a negative fraction.
int64_t Nanoseconds(uint64_t stored) {
  auto nanos = static_cast<uint64_t>(static_cast<int64_t>(stored) >> 3);
  for (uint64_t zeros = (stored & 7) == 0 ? 0 : (stored & 7) + 1; zeros > 0; --zeros) nanos *= 10;
  return static_cast<int64_t>(nanos);
}

}  // namespace

std::unique_ptr<FarTimes> FarTimes::Find(Store& store, const std::string& path, uint64_t size) {
  constexpr uint64_t kUsualTail = 16 << 10;
  std::string end = store.ReadRange(path, size - std::min(size, kUsualTail), std::min(size, kUsualTail));
  const size_t script_bytes = end.empty() ? 0 : static_cast<uint8_t>(end.back());
  if (script_bytes >= end.size()) Fail(ErrorKind::kCorrupt, "it ends too early");
  const std::string script_text = end.substr(end.size() - 1 - script_bytes, script_bytes);
  const Message script(script_text);
  std::unique_ptr<FarTimes> file(new FarTimes(store, path));
  file->compression_ = script.Number(kCompression).value_or(kNone);
  file->block_bytes_ = script.Number(kBlockBytes).value_or(256 << 10);
  if (file->compression_ == kLzo || file->compression_ > kZstd) return nullptr;
  const uint64_t footer_bytes = script.Number(kFooterLength).value_or(0);
  if (footer_bytes > size - 1 - script_bytes || file->block_bytes_ == 0) {
    Fail(ErrorKind::kCorrupt, "its postscript is not valid");
  }
  file->footer_offset_ = size - 1 - script_bytes - footer_bytes;
  const uint64_t tail_bytes = size - file->footer_offset_;
  if (tail_bytes > end.size()) end = store.ReadRange(path, file->footer_offset_, tail_bytes);
  const std::string footer_text = file->Unpacked(std::string_view(end).substr(end.size() - tail_bytes, footer_bytes));

  const Message footer(footer_text);
  const std::vector<std::string_view> statistics = footer.AllBytes(kStatistics);
  std::vector<std::string> types;
  for (const std::string_view text : footer.AllBytes(kTypes)) {
    const Message type(text);
    const uint64_t id = types.size();
    const uint64_t kind = type.Number(kKind).value_or(0);
    const bool is_far =
        (kind == kTimestamp || kind == kInstant) && id < statistics.size() && HasFarTime(statistics[id]);
    if (is_far) file->columns_[id] = kind == kInstant;
    types.push_back(is_far ? type.With(kKind, kLong) : std::string(text));
  }
  if (file->columns_.empty()) return nullptr;
  file->is_from_java_ = footer.Number(kWriter).value_or(0) == 0;
  for (const std::string_view stripe : footer.AllBytes(kStripes)) file->stripes_.emplace_back(stripe);
  file->tail_ = file->Packed(footer.With(kTypes, types));
  // Readers look for the magic letters at the postscript's end.
  const std::string new_script = Message("").With(kFooterLength, file->tail_.size()) + script.Without(kFooterLength);
  file->tail_ += new_script + static_cast<char>(new_script.size());
  return file;
}

std::string FarTimes::Read(uint64_t offset, uint64_t size) const {
  const uint64_t stored = offset < footer_offset_ ? std::min(size, footer_offset_ - offset) : 0;
  std::string bytes = stored == 0 ? "" : store_.ReadRange(path_, offset, stored);
  if (stored == size) return bytes;
  ByteReader tail(tail_);
  tail.Take(offset + stored - footer_offset_);
  return bytes.append(tail.Take(size - stored));
}

std::string FarTimes::Unpacked(std::string_view stream) const {
  if (compression_ == kNone) return std::string(stream);
  std::string plain;
  for (ByteReader in(stream); !in.done();) {
    uint32_t header = 0;
    std::memcpy(&header, in.Take(kChunkHeaderBytes).data(), kChunkHeaderBytes);
    const std::string_view stored = in.Take(header >> 1);
    std::string chunk;
    if ((header & 1) != 0) {
      chunk = stored;
    } else if (compression_ == kLz4) {
      Lz4DecompressUpTo(stored, block_bytes_, chunk);
    } else if (compression_ == kZlib) {
      Inflate(stored, chunk);
    } else {
      (compression_ == kSnappy ? Unsnappy : Unzstd)(stored, chunk);
    }
    plain += chunk;
    RequireMetadataSize(path_, plain.size());
  }
  return plain;
}

// As chunks that are marked as not compressed.
std::string FarTimes::Packed(std::string_view plain) const {
  if (compression_ == kNone) return std::string(plain);
  constexpr uint64_t kChunkBytes = 64 << 10;
  std::string stream;
  while (!plain.empty()) {
    const std::string_view chunk = plain.substr(0, std::min(block_bytes_, kChunkBytes));
    PutFixed(stream, static_cast<uint32_t>((chunk.size() << 1) | 1));
    stream.pop_back();
    stream += chunk;
    plain.remove_prefix(chunk.size());
  }
  return stream;
}

FarTimes::Stripe::Stripe(const FarTimes& file, size_t number) : file_(file) {
  const Message stripe(file.stripes_.at(number));
  const auto get = [&](int field) { return stripe.Number(field).value_or(0); };
  offset_ = get(kOffset);
  footer_ = file.Unpacked(
      file.store_.ReadRange(file.path_, offset_ + get(kIndexLength) + get(kDataLength), get(kStripeFooterLength)));
}

std::string FarTimes::Stripe::zone() const {
  return std::string(Message(footer_).Bytes(kWriterZone));
}

std::vector<int64_t> FarTimes::Stripe::Fractions(uint64_t column, size_t count) const {
  const Message footer(footer_);
  std::string stored;
  uint64_t offset = offset_;
  for (const std::string_view text : footer.AllBytes(kStreams)) {
    const Message stream(text);
    const uint64_t length = stream.Number(kLength).value_or(0);
    if (stream.Number(kKind) == kSecondaryStream && stream.Number(kColumn) == column && length > 0) {
      stored = file_.store_.ReadRange(file_.path_, offset, length);
    }
    offset += length;
  }
  const std::vector<std::string_view> encodings = footer.AllBytes(kEncodings);
  if (column >= encodings.size()) Fail(ErrorKind::kCorrupt, "a stripe lacks the encoding of a column");
  const bool is_version_2 = Message(encodings[column]).Number(kKind) == kDirectVersion2;
  std::vector<int64_t> fractions(count);
  std::ranges::transform(DecodeUnsigned(file_.Unpacked(stored), is_version_2, count), fractions.begin(), Nanoseconds);
  return fractions;
}

}  // namespace lakedex::orc
