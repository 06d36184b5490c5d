#pragma once

#include <memory>

#include "common/buffer.h"
#include "parquet/format.h"

namespace lakedex::parquet {

// Decompresses one page after another, each only as far as it is read.
class Unpacker {
 public:
  Unpacker();
  Unpacker(const Unpacker&) = delete;
  Unpacker& operator=(const Unpacker&) = delete;
  ~Unpacker();

  // `stored` must last until the next call. Fails with kUnsupported for a page past kMostFetchBytes.
  void Start(Codec codec, std::string_view stored, uint64_t plain_size);
  // About this share of the page will be read. It helps the codecs that cannot resume.
  void Expect(double share) { share_ = share; }

  uint64_t size() const { return size_; }
  // At least so many of the page's first bytes. They stay in place until the next Start.
  std::string_view Need(uint64_t bytes) {
    if (bytes > plain_.size()) Unpack(bytes);
    return plain_;
  }
  // Gives back a buffer of unusual size.
  void Trim(size_t most_bytes);

 private:
  struct Zstd;

  void Unpack(uint64_t bytes);
  size_t UnpackZstd(uint64_t bytes, char* out);
  size_t UnpackShare(double share, char* out) const;

  Codec codec_ = Codec::kNone;
  // For Zstandard, what is left.
  std::string_view stored_;
  uint64_t size_ = 0;
  double share_ = 1;
  std::string_view plain_;
  Buffer buffer_;
  std::unique_ptr<Zstd> zstd_;
};

}  // namespace lakedex::parquet
