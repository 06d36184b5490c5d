#pragma once

#include <span>
#include <string>
#include <string_view>

namespace lakedex {

// Each replaces the contents of `out`, and refuses a result past its limit.
void Inflate(std::string_view compressed, std::string& out);
void Gunzip(std::string_view compressed, std::string& out);
void Unsnappy(std::string_view compressed, std::string& out);
void Unzstd(std::string_view compressed, std::string& out);

// For one gzip member after another. Returns how many bytes they gave before one was not valid, or did not fit.
size_t GunzipInto(std::string_view compressed, std::span<char> out);

// Raw LZ4 blocks, which do not record their size.
void Lz4Compress(std::string_view plain, std::string& out);
void Lz4Decompress(std::string_view compressed, size_t plain_size, std::string& out);
void Lz4DecompressUpTo(std::string_view compressed, size_t most_bytes, std::string& out);

}  // namespace lakedex
