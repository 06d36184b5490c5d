#include "kinds/skipping/bloom.h"

#include <array>
#include <cmath>

#include "common/hash.h"

namespace lakedex::skipping::bloom {
namespace {

using Words = std::array<uint32_t, kBlockBytes / sizeof(uint32_t)>;

Words BitsOf(uint64_t hash) {
  Words words = {0x47b6137bU, 0x44974d91U, 0x8824ad5bU, 0xa2b7289dU,
                 0x705495c7U, 0x2df1424bU, 0x9efc4947U, 0x5c6bfb31U};
  for (uint32_t& word : words) word = 1U << ((static_cast<uint32_t>(hash) * word) >> 27);
  return words;
}

// The number of values in one block follows a Poisson distribution.
double RateAt(double values_per_block) {
  constexpr int kFullest = 300;
  double rate = 0;
  double chance = std::exp(-values_per_block);
  for (int values = 1; values < kFullest; ++values) {
    chance *= values_per_block / values;
    rate += chance * std::pow(1 - std::pow(31.0 / 32, values), 8);
  }
  return rate;
}

}  // namespace

uint64_t HashOf(const Scalar& value) {
  if (value.is_bytes()) return Fingerprint(value.bytes());
  std::string bytes;
  (value.is_real() ? Scalar::Real(value.real() + 0) : value).Encode(bytes);
  return Fingerprint(bytes);
}

double BytesPerValue(double false_positive_rate) {
  constexpr double kMostPerBlock = 128;
  constexpr double kFinestStep = 1.0 / 64;
  thread_local std::pair<double, double> last;
  if (last.first == false_positive_rate) return last.second;
  double values_per_block = kFinestStep;
  for (int halvings = 1; std::ldexp(kMostPerBlock, -halvings) >= kFinestStep; ++halvings) {
    const double more = values_per_block + std::ldexp(kMostPerBlock, -halvings);
    if (RateAt(more) <= false_positive_rate) values_per_block = more;
  }
  last = {false_positive_rate, kBlockBytes / values_per_block};
  return last.second;
}

std::string Build(std::span<const uint64_t> hashes, double false_positive_rate) {
  const auto blocks = static_cast<size_t>(
      std::ceil(static_cast<double>(hashes.size()) * BytesPerValue(false_positive_rate) / kBlockBytes));
  std::string filter(blocks * kBlockBytes, '\0');
  for (const uint64_t hash : hashes) {
    char* block = &filter[StretchOf(hash, blocks) * kBlockBytes];
    auto words = LoadFixed<Words>(block);
    const Words bits = BitsOf(hash);
    for (size_t i = 0; i < words.size(); ++i) words[i] |= bits[i];
    std::memcpy(block, words.data(), kBlockBytes);
  }
  return filter;
}

bool BlockMayHave(const char* block, uint64_t hash) {
  const auto words = LoadFixed<Words>(block);
  const Words bits = BitsOf(hash);
  uint32_t missing = 0;
  for (size_t i = 0; i < words.size(); ++i) missing |= bits[i] & ~words[i];
  return missing == 0;
}

}  // namespace lakedex::skipping::bloom
