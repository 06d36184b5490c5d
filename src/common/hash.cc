#include "common/hash.h"

#include <common/xxhash.h>
#include <libdeflate.h>
#include <mbedtls/sha256.h>

#include <bit>

#include "common/bytes.h"

namespace lakedex {
namespace {

uint32_t Scramble(uint32_t word) {
  return std::rotl(word * 0xcc9e2d51U, 15) * 0x1b873593U;
}

uint32_t Mix(uint32_t hash, uint32_t word) {
  return (std::rotl(hash ^ Scramble(word), 13) * 5) + 0xe6546b64U;
}

uint32_t MixWords(std::string_view bytes, uint32_t hash) {
  for (size_t at = 0; at + 4 <= bytes.size(); at += 4) hash = Mix(hash, LoadFixed<uint32_t>(&bytes[at]));
  return hash;
}

uint32_t Avalanche(uint32_t hash, size_t size) {
  hash ^= static_cast<uint32_t>(size);
  hash = (hash ^ (hash >> 16)) * 0x85ebca6bU;
  hash = (hash ^ (hash >> 13)) * 0xc2b2ae35U;
  return hash ^ (hash >> 16);
}

}  // namespace

uint32_t Crc32(std::string_view bytes) {
  return libdeflate_crc32(0, bytes.data(), bytes.size());
}

// Weak, since the fuzz targets replace it.
[[gnu::weak]] bool HasChecksum(std::string_view bytes, uint32_t crc) {
  return Crc32(bytes) == crc;
}

uint32_t Murmur3(std::string_view bytes, uint32_t seed) {
  uint32_t tail = 0;
  for (size_t i = bytes.size(); i % 4 != 0; --i) tail = (tail << 8) | static_cast<uint8_t>(bytes[i - 1]);
  return Avalanche(MixWords(bytes, seed) ^ Scramble(tail), bytes.size());
}

uint32_t SparkMurmur3(std::string_view bytes, uint32_t seed) {
  uint32_t hash = MixWords(bytes, seed);
  for (const char byte : bytes.substr(bytes.size() / 4 * 4)) hash = Mix(hash, int32_t{static_cast<int8_t>(byte)});
  return Avalanche(hash, bytes.size());
}

uint64_t XxHash64(std::string_view bytes, uint64_t seed) {
  return XXH64(bytes.data(), bytes.size(), seed);
}

uint64_t Fingerprint(std::string_view bytes) {
  return (static_cast<uint64_t>(Murmur3(bytes, 1)) << 32) | Murmur3(bytes, 2);
}

std::string Digest128(std::string_view bytes) {
  return Sha256(bytes).substr(0, 16);
}

std::string Sha256(std::string_view bytes) {
  std::string digest(32, '\0');
  mbedtls_sha256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
                 reinterpret_cast<unsigned char*>(digest.data()), 0);
  return digest;
}

}  // namespace lakedex
