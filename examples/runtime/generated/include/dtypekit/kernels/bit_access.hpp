// Single values in a little-endian bit stream.
#ifndef DTYPEKIT_KERNELS_BIT_ACCESS_HPP_
#define DTYPEKIT_KERNELS_BIT_ACCESS_HPP_

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "dtypekit/layout.hpp"

namespace dtypekit::internal {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "dtypekit needs a little-endian CPU");

constexpr std::size_t BytesFor(std::size_t count, std::size_t bits) {
  return (count / 8 * bits) + (((count % 8 * bits) + 7) / 8);
}

inline bool Overlap(const void* a, std::size_t a_bytes, const void* b, std::size_t b_bytes) {
  const std::uintptr_t distance =
      reinterpret_cast<std::uintptr_t>(b) - reinterpret_cast<std::uintptr_t>(a);
  return distance < a_bytes || 0 - distance < b_bytes;
}

// A value has 1 to 16 bits, or up to 8 whole bytes that start at a byte. `bit` may be negative.
inline std::uint64_t ReadBits(const std::uint8_t* base, std::int64_t bit, int width) {
  const std::uint8_t* first = base + (bit >> 3);
  const int shift = static_cast<int>(bit & 7);
  std::uint64_t word = 0;
  if (width > 8) {
    std::memcpy(&word, first, (shift + width + 7) / 8);
  } else {
    word = first[0] | (shift + width > 8 ? first[1] << 8 : 0);
  }
  return (word >> shift) & LowBits(width);
}

inline void WriteBits(std::uint8_t* base, std::int64_t bit, int width, std::uint64_t value) {
  std::uint8_t* first = base + (bit >> 3);
  if (width >= 16) {
    std::memcpy(first, &value, width / 8);
    return;
  }
  const int shift = static_cast<int>(bit & 7);
  const std::uint64_t keep = ~(LowBits(width) << shift);
  value <<= shift;
  first[0] = static_cast<std::uint8_t>((first[0] & keep) | value);
  if (shift + width > 8)
    first[1] = static_cast<std::uint8_t>((first[1] & (keep >> 8)) | (value >> 8));
  if (shift + width > 16)
    first[2] = static_cast<std::uint8_t>((first[2] & (keep >> 16)) | (value >> 16));
}

// Zeroes the bits from `bit` to the next byte.
inline void ClearSpareBits(std::uint8_t* base, std::int64_t bit) {
  if ((bit & 7) != 0)
    base[bit >> 3] &= static_cast<std::uint8_t>(LowBits(static_cast<int>(bit & 7)));
}

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_KERNELS_BIT_ACCESS_HPP_
