#pragma once

#include <span>
#include <string>

#include "common/bytes.h"

namespace lakedex::parquet {

// Parquet's encodings. A decoder fills all of `out`, whose size the caller knows.

// DELTA_BINARY_PACKED. With `narrow`, the values are 32-bit and their differences wrap at 32 bits.
void EncodeDeltas(std::span<const int64_t> values, bool narrow, std::string& out);
void DecodeDeltas(ByteReader& in, bool narrow, std::span<int64_t> out);
// The same for blocks of any size, where `out` may take only the first values. It passes over the others.
void DecodeFirstDeltas(ByteReader& in, bool narrow, std::span<int64_t> out);

// The RLE and bit-packing hybrid, after its length in 4 bytes.
void EncodeLevels(std::span<const uint8_t> levels, uint8_t max_level, std::string& out);
void DecodeLevels(ByteReader& in, uint8_t max_level, std::span<uint8_t> out);

}  // namespace lakedex::parquet
