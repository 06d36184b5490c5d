#include "parquet/unpacker.h"

#include <brotli/decode.h>
#include <lz4.hpp>
#include <snappy-sinksource.h>
#include <snappy.h>
#include <zstd.h>

#include <algorithm>
#include <span>

#include "common/compression.h"
#include "common/limits.h"

namespace lakedex::parquet {
namespace {

// These return how many bytes are valid.

// Snappy tells a sink how far it came, even if its input was cut short.
size_t UnpackSnappy(std::string_view stored, std::span<char> out) {
  struct Sink : duckdb_snappy::Sink {
    explicit Sink(std::span<char> flat) : all(flat) {}
    void Append(const char* /*bytes*/, size_t size) override { produced = size; }
    char* GetAppendBufferVariable(size_t /*least*/, size_t /*wanted*/, char* /*scratch*/, size_t /*scratch_size*/,
                                  size_t* size) override {
      *size = all.size();
      return all.data();
    }

    std::span<char> all;
    size_t produced = 0;
  };
  size_t size = 0;
  if (!duckdb_snappy::GetUncompressedLength(stored.data(), stored.size(), &size) || size != out.size()) return 0;
  duckdb_snappy::ByteArraySource source(stored.data(), stored.size());
  Sink sink(out);
  duckdb_snappy::Uncompress(&source, &sink);
  return sink.produced;
}

size_t UnpackLz4(std::string_view stored, std::span<char> out) {
  const auto size = static_cast<int>(out.size());
  return std::max(0, duckdb_lz4::LZ4_decompress_safe_partial(stored.data(), out.data(), static_cast<int>(stored.size()),
                                                             size, size));
}

// Hadoop's frames. Some writers gave a bare block the same codec.
size_t UnpackLz4Frames(std::string_view stored, std::span<char> out) {
  ByteReader in(stored);
  size_t done = 0;
  while (in.rest().size() >= 2 * sizeof(uint32_t)) {
    const uint32_t plain = in.BigEndian32();
    const uint32_t size = in.BigEndian32();
    if (plain > out.size() - done || size > in.rest().size() ||
        UnpackLz4(in.Take(size), out.subspan(done, plain)) != plain)
      break;
    done += plain;
  }
  return in.done() && done == out.size() ? done : UnpackLz4(stored, out);
}

size_t UnpackBrotli(std::string_view stored, std::span<char> out) {
  size_t size = out.size();
  const auto result = duckdb_brotli::BrotliDecoderDecompress(
      stored.size(), reinterpret_cast<const uint8_t*>(stored.data()), &size, reinterpret_cast<uint8_t*>(out.data()));
  return result == duckdb_brotli::BROTLI_DECODER_RESULT_SUCCESS ? size : 0;
}

}  // namespace

struct Unpacker::Zstd {
  std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context{ZSTD_createDCtx(), ZSTD_freeDCtx};
  bool has_begun = false;
};

Unpacker::Unpacker() = default;
Unpacker::~Unpacker() = default;

void Unpacker::Start(Codec codec, std::string_view stored, uint64_t plain_size) {
  if (std::max(plain_size, stored.size()) > kMostFetchBytes) Fail(ErrorKind::kUnsupported, "a page is too large");
  codec_ = codec;
  stored_ = stored;
  size_ = codec == Codec::kNone ? stored.size() : plain_size;
  share_ = 1;
  plain_ = codec == Codec::kNone ? stored : std::string_view();
  if (zstd_) zstd_->has_begun = false;
}

void Unpacker::Trim(size_t most_bytes) {
  if (buffer_.capacity() > most_bytes) buffer_ = {};
}

void Unpacker::Unpack(uint64_t bytes) {
  if (bytes > size_) Fail(ErrorKind::kCorrupt, "a page ends too early");
  char* out = buffer_.Reserve(size_);
  size_t done = 0;
  if (codec_ == Codec::kZstd) {
    done = UnpackZstd(bytes, out);
  } else {
    constexpr double kMargin = 0.05;
    if (plain_.empty() && share_ + kMargin < 1) done = UnpackShare(share_ + kMargin, out);
    if (done < bytes) done = UnpackShare(1, out);
  }
  if (done < bytes) Fail(ErrorKind::kCorrupt, "a page's compressed data is not valid");
  plain_ = {out, done};
}

// A block at a time.
size_t Unpacker::UnpackZstd(uint64_t bytes, char* out) {
  if (!zstd_) zstd_ = std::make_unique<Zstd>();
  ZSTD_DCtx* context = zstd_->context.get();
  if (context == nullptr) throw std::bad_alloc();
  size_t done = plain_.size();
  while (done < bytes) {
    if (!zstd_->has_begun || ZSTD_nextSrcSizeToDecompress(context) == 0) ZSTD_decompressBegin(context);
    zstd_->has_begun = true;
    const size_t size = ZSTD_nextSrcSizeToDecompress(context);
    if (size > stored_.size()) break;
    const size_t more = ZSTD_decompressContinue(context, out + done, size_ - done, stored_.data(), size);
    if (ZSTD_isError(more) != 0) break;
    stored_.remove_prefix(size);
    done += more;
  }
  return done;
}

size_t Unpacker::UnpackShare(double share, char* out) const {
  const auto part = [&](size_t size) { return static_cast<size_t>(share * static_cast<double>(size)); };
  switch (codec_) {
    case Codec::kSnappy:
      return UnpackSnappy(stored_.substr(0, part(stored_.size())), {out, size_});
    case Codec::kLz4Raw:
      return UnpackLz4(stored_, {out, part(size_)});
    case Codec::kLz4:
      return UnpackLz4Frames(stored_, {out, size_});
    case Codec::kGzip:
      return GunzipInto(stored_, {out, size_});
    case Codec::kBrotli:
      return UnpackBrotli(stored_, {out, size_});
    default:
      Fail(ErrorKind::kUnsupported, "its codec is not one that lakedex reads");
  }
}

}  // namespace lakedex::parquet
