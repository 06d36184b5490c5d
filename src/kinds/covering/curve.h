#pragma once

#include <cstdint>
#include <span>

namespace lakedex::covering {

// How many bits of each key's rank go into a place on the curve.
int CurveBits(size_t key_count);

// The place of a cell along Hilbert's curve, whose stretches have much smaller bounding boxes than those of Morton's Z.
// It changes `ranks`.
uint64_t PlaceOnCurve(std::span<uint32_t> ranks, int bits);

}  // namespace lakedex::covering
