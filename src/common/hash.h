#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace lakedex {

// The CRC-32 of zlib and java.util.zip.
uint32_t Crc32(std::string_view bytes);
bool HasChecksum(std::string_view bytes, uint32_t crc);

// MurmurHash3, the 32-bit x86 variant.
uint32_t Murmur3(std::string_view bytes, uint32_t seed = 0);
// Spark's variant, which takes each byte after the last whole word as a signed word of its own.
uint32_t SparkMurmur3(std::string_view bytes, uint32_t seed);
uint64_t XxHash64(std::string_view bytes, uint64_t seed);
// Stands for a text in stored files without showing it: Murmur3 with seed 1, above Murmur3 with seed 2.
uint64_t Fingerprint(std::string_view bytes);
// The first 16 bytes of the SHA-256, for keys whose collision would give a wrong answer.
std::string Digest128(std::string_view bytes);
std::string Sha256(std::string_view bytes);

}  // namespace lakedex
