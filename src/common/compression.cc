#include "common/compression.h"

#include <libdeflate.h>
#include <lz4.hpp>
#include <snappy.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <memory>

#include "common/error.h"
#include "common/limits.h"

namespace lakedex {
namespace {

void Resize(std::string& out, uint64_t size) {
  // Growing in place would copy the old contents, and hold both meanwhile.
  if (size > out.capacity()) std::string().swap(out);
  out.resize(size);
}

void Reserve(std::string& out, uint64_t size) {
  if (size > kMostMetadataBytes) {
    throw PastLimit(Concat("it unpacks to more than the limit of ", HumanBytes(kMostMetadataBytes),
                           ". Have its writer make smaller files or blocks."));
  }
  Resize(out, size);
}

// A size that the data states is believed only if that many bytes could unpack to it.
void RequirePlausible(uint64_t plain_size, size_t compressed_size) {
  constexpr uint64_t kBestRatio = 256;
  if (plain_size / kBestRatio > compressed_size) Fail(ErrorKind::kCorrupt, "it states a size that it cannot unpack to");
}

// For formats that need not say how large the result is. `attempt` returns false if `out` is too small.
template <typename Attempt>
void WithGrowingBuffer(size_t compressed_size, std::string& out, const Attempt& attempt) {
  uint64_t size = std::min(kMostMetadataBytes, std::max(out.size() * 2, (compressed_size * 8) + 1024));
  for (Reserve(out, size); !attempt(); Reserve(out, size)) {
    size = size == kMostMetadataBytes ? size + 1 : std::min(kMostMetadataBytes, size * 8);
  }
}

libdeflate_decompressor* Decompressor() {
  thread_local const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> decompressor(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  return decompressor.get();
}

template <typename Decompress>
void WithLibdeflate(Decompress decompress, std::string_view compressed, std::string& out) {
  WithGrowingBuffer(compressed.size(), out, [&] {
    size_t size = 0;
    const auto result = decompress(Decompressor(), compressed.data(), compressed.size(), out.data(), out.size(), &size);
    if (result == LIBDEFLATE_INSUFFICIENT_SPACE) return false;
    if (result != LIBDEFLATE_SUCCESS) Fail(ErrorKind::kCorrupt, "its deflate data is not valid");
    out.resize(size);
    return true;
  });
}

}  // namespace

void Inflate(std::string_view compressed, std::string& out) {
  WithLibdeflate(libdeflate_deflate_decompress, compressed, out);
}

void Gunzip(std::string_view compressed, std::string& out) {
  WithLibdeflate(libdeflate_gzip_decompress, compressed, out);
}

size_t GunzipInto(std::string_view compressed, std::span<char> out) {
  size_t done = 0;
  for (size_t taken = 0, given = 0; !compressed.empty(); compressed.remove_prefix(taken), done += given) {
    if (libdeflate_gzip_decompress_ex(Decompressor(), compressed.data(), compressed.size(), out.data() + done,
                                      out.size() - done, &taken, &given) != LIBDEFLATE_SUCCESS)
      break;
  }
  return done;
}

void Unsnappy(std::string_view compressed, std::string& out) {
  size_t size = 0;
  if (duckdb_snappy::GetUncompressedLength(compressed.data(), compressed.size(), &size)) {
    RequirePlausible(size, compressed.size());
    Reserve(out, size);
    if (duckdb_snappy::RawUncompress(compressed.data(), compressed.size(), out.data())) return;
  }
  Fail(ErrorKind::kCorrupt, "its Snappy data is not valid");
}

void Unzstd(std::string_view compressed, std::string& out) {
  WithGrowingBuffer(compressed.size(), out, [&] {
    const size_t size = ZSTD_decompress(out.data(), out.size(), compressed.data(), compressed.size());
    if (ZSTD_getErrorCode(size) == ZSTD_error_dstSize_tooSmall) return false;
    if (ZSTD_isError(size) != 0) Fail(ErrorKind::kCorrupt, "its Zstandard data is not valid");
    out.resize(size);
    return true;
  });
}

void Lz4Compress(std::string_view plain, std::string& out) {
  if (plain.size() > kMostPageBytes) Fail(ErrorKind::kUnsupported, "A value is too large for an index.");
  const auto size = static_cast<int>(plain.size());
  out.resize(duckdb_lz4::LZ4_compressBound(size));
  out.resize(duckdb_lz4::LZ4_compress_default(plain.data(), out.data(), size, static_cast<int>(out.size())));
}

void Lz4Decompress(std::string_view compressed, size_t plain_size, std::string& out) {
  RequirePlausible(plain_size, compressed.size());
  Lz4DecompressUpTo(compressed, plain_size, out);
  if (out.size() != plain_size) Fail(ErrorKind::kCorrupt, "its LZ4 data is not valid");
}

void Lz4DecompressUpTo(std::string_view compressed, size_t most_bytes, std::string& out) {
  if (most_bytes > kMostPageBytes) Fail(ErrorKind::kCorrupt, "it states a size that no page has");
  Resize(out, most_bytes);
  const int size = duckdb_lz4::LZ4_decompress_safe(compressed.data(), out.data(), static_cast<int>(compressed.size()),
                                                   static_cast<int>(most_bytes));
  if (size < 0) Fail(ErrorKind::kCorrupt, "its LZ4 data is not valid");
  out.resize(size);
}

}  // namespace lakedex
