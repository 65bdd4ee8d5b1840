// The random bits of stochastic rounding: a pure function of a seed and an index.
#ifndef DTYPEKIT_NOISE_HPP_
#define DTYPEKIT_NOISE_HPP_

#include <cstdint>

#include "dtypekit/macros.hpp"

namespace dtypekit::reference {

// Indices that differ only in their low kNoiseEpochBits share a 64-bit key, which lets
// vector code work in 32-bit lanes.
inline constexpr int kNoiseEpochBits = 24;

// The multipliers of SplitMix64 (Steele, Lea and Flood) and of lowbias32 (Wellons).
inline constexpr std::uint32_t kNoiseMultipliers[] = {0x7FEB352DU, 0x846CA68BU};

DTYPEKIT_CONSTEXPR std::uint64_t Mix64(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9U;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EBU;
  return x ^ (x >> 31);
}

DTYPEKIT_CONSTEXPR std::uint64_t NoiseKey(std::uint64_t seed, std::uint64_t index) {
  constexpr std::uint64_t kGolden = 0x9E3779B97F4A7C15U;
  return Mix64(Mix64(seed + kGolden) + ((index >> kNoiseEpochBits) * kGolden));
}

// One 32-bit hash serves two neighbouring indices.
DTYPEKIT_CONSTEXPR std::uint32_t NoiseCounter(std::uint64_t key, std::uint64_t index) {
  return static_cast<std::uint32_t>(key + ((index & ((1U << kNoiseEpochBits) - 1)) >> 1));
}

// The bits of the even index in the low half, and those of the odd one in the high half.
DTYPEKIT_CONSTEXPR std::uint32_t NoisePair(std::uint64_t key, std::uint32_t counter) {
  constexpr std::uint32_t kFirst = kNoiseMultipliers[0];  // copies, which device code can read
  constexpr std::uint32_t kSecond = kNoiseMultipliers[1];
  std::uint32_t x = (counter ^ (counter >> 16)) * kFirst;
  // The key's other half keeps two seeds from giving shifted copies of one sequence.
  x = (x ^ (x >> 15) ^ static_cast<std::uint32_t>(key >> 32)) * kSecond;
  return x ^ (x >> 16);
}

DTYPEKIT_CONSTEXPR std::uint16_t Noise(std::uint64_t seed, std::uint64_t index) {
  const std::uint64_t key = NoiseKey(seed, index);
  return static_cast<std::uint16_t>(NoisePair(key, NoiseCounter(key, index)) >> (16 * (index & 1)));
}

}  // namespace dtypekit::reference

#endif  // DTYPEKIT_NOISE_HPP_
