// Moves codes between memory and registers, and touches no byte beyond theirs.
#ifndef DTYPEKIT_CUDA_KERNELS_MEMORY_CUH_
#define DTYPEKIT_CUDA_KERNELS_MEMORY_CUH_

#include "cuda/kernels/device.cuh"
#include "dtypekit/scalars/traits.hpp"

namespace dtypekit::gpu {

using detail::UintFor;

// One aligned access of 1 to 16 bytes.
template <int kBytes>
using Access = std::conditional_t<kBytes == 16, ::uint4,
                                  std::conditional_t<kBytes == 8, ::uint2, UintFor<8 * kBytes>>>;

// A group of values, as it lies in memory.
template <int kWidth, int kGroup>
class Packet {
 public:
  DTK_DEVICE void Load(const std::uint8_t* src) {
#pragma unroll
    for (int at = 0; at < kBytes; at += kAccess) {
      const auto part = *reinterpret_cast<const Access<kAccess>*>(src + at);
      std::uint32_t* const words = &words_[at / 4];
      if constexpr (kAccess <= 4) {
        words[0] |= std::uint32_t{part} << (8 * (at % 4));
      } else {
        words[0] = part.x;
        words[1] = part.y;
      }
      if constexpr (kAccess == 16) {
        words[2] = part.z;
        words[3] = part.w;
      }
    }
  }

  // For a width of whole bytes.
  DTK_DEVICE void Gather(const std::uint8_t* src, std::int64_t step_bytes) {
    UintFor<kWidth> codes[kGroup];
#pragma unroll
    for (int i = 0; i < kGroup; ++i) {
      codes[i] = *reinterpret_cast<const UintFor<kWidth>*>(src + (i * step_bytes));
    }
    Pack(codes);
  }

  DTK_DEVICE void Store(std::uint8_t* dst) const {
#pragma unroll
    for (int at = 0; at < kBytes; at += kAccess) {
      auto* const part = reinterpret_cast<Access<kAccess>*>(dst + at);
      const std::uint32_t* const words = &words_[at / 4];
      if constexpr (kAccess == 16) {
        *part = {words[0], words[1], words[2], words[3]};
      } else if constexpr (kAccess == 8) {
        *part = {words[0], words[1]};
      } else {
        *part = static_cast<Access<kAccess>>(words[0] >> (8 * (at % 4)));
      }
    }
  }

  template <class Lane>
  DTK_DEVICE void Unpack(Lane (&codes)[kGroup]) const {
#pragma unroll
    for (int i = 0; i < kGroup; ++i) {
      const int word = i * kWidth / 32;
      const int shift = i * kWidth % 32;
      Lane code = words_[word] >> shift;
      if (shift + kWidth > 32) code |= std::uint64_t{words_[word + 1]} << (32 - shift);
      codes[i] = code & static_cast<Lane>(LowBits(kWidth));
    }
  }

  // No code may have a bit above its width. Adding, unlike or-ing, fuses with the shift.
  template <class Lane>
  DTK_DEVICE void Pack(const Lane (&codes)[kGroup]) {
#pragma unroll
    for (int i = 0; i < kGroup; ++i) {
      const int word = i * kWidth / 32;
      const int shift = i * kWidth % 32;
      words_[word] += static_cast<std::uint32_t>(codes[i]) << shift;
      if (shift + kWidth > 32) words_[word + 1] = std::uint64_t{codes[i]} >> (32 - shift);
    }
  }

 private:
  static constexpr int kBytes = kWidth * kGroup / 8;
  static constexpr int kAccess = AccessBytes(kWidth, kGroup);

  std::uint32_t words_[(kBytes + 3) / 4] = {};
};

// Calls body(width) with the width as a constant.
template <int kLaneBits, class Body>
DTK_DEVICE void WithWidth(int width_bits, const Body& body) {
  if constexpr (kLaneBits == 8) {
    if (width_bits == 4) return body(std::integral_constant<int, 4>());
    if (width_bits == 6) return body(std::integral_constant<int, 6>());
    if (width_bits == 2) return body(std::integral_constant<int, 2>());
  }
  body(std::integral_constant<int, kLaneBits>());
}

template <int kLaneBits, class Lane, int kGroup>
DTK_DEVICE void StoreGroup(const Lane (&codes)[kGroup], int width_bits, std::uint8_t* dst) {
  WithWidth<kLaneBits>(width_bits, [&](auto width) {
    Packet<decltype(width)::value, kGroup> packet;
    packet.Pack(codes);
    packet.Store(dst);
  });
}

DTK_DEVICE bool IsAligned(const void* address, int bytes) {
  return (reinterpret_cast<std::uintptr_t>(address) & (bytes - 1)) == 0;
}

// A value of 1 to 8 bits anywhere, or of 2, 4 or 8 bytes at any byte. Higher bits may be set.
DTK_DEVICE std::uint64_t ReadCode(const std::uint8_t* base, std::int64_t bit, int width) {
  const std::uint8_t* const first = base + (bit >> 3);
  if (width <= 8) {
    const int shift = static_cast<int>(bit & 7);
    return (first[0] | (shift + width > 8 ? first[1] << 8 : 0)) >> shift;
  }
  if (IsAligned(first, width / 8)) {
    if (width == 16) return *reinterpret_cast<const std::uint16_t*>(first);
    if (width == 32) return *reinterpret_cast<const std::uint32_t*>(first);
    return *reinterpret_cast<const std::uint64_t*>(first);
  }
  std::uint64_t code = 0;
#pragma unroll 1
  for (int i = 0; i < width; i += 8) code |= std::uint64_t{first[i / 8]} << i;
  return code;
}

// A value of 1, 2, 4 or 8 bytes, at any byte.
DTK_DEVICE void WriteCode(std::uint64_t code, int width, std::uint8_t* first) {
  if (width == 8) {
    *first = static_cast<std::uint8_t>(code);
  } else if (!IsAligned(first, width / 8)) {
#pragma unroll 1
    for (int i = 0; i < width; i += 8) first[i / 8] = static_cast<std::uint8_t>(code >> i);
  } else if (width == 16) {
    *reinterpret_cast<std::uint16_t*>(first) = static_cast<std::uint16_t>(code);
  } else if (width == 32) {
    *reinterpret_cast<std::uint32_t*>(first) = static_cast<std::uint32_t>(code);
  } else {
    *reinterpret_cast<std::uint64_t*>(first) = code;
  }
}

// Writes values of any width at rising positions. It reads only the bytes that it does not fill,
// which no other thread may write meanwhile.
class CodeWriter {
 public:
  DTK_DEVICE CodeWriter(std::uint8_t* base, int width) : base_(base), width_(width) {}
  DTK_DEVICE ~CodeWriter() { Flush(); }

  // With `pads`, the rest of the value's last byte becomes 0.
  DTK_DEVICE void Put(std::uint64_t code, std::int64_t bit, bool pads) {
    if (width_ >= 8) return WriteCode(code, width_, base_ + (bit >> 3));
    const int shift = static_cast<int>(bit & 7);
    const int end = pads ? (shift + width_ + 7) / 8 * 8 : shift + width_;
    const std::uint32_t mask = (1U << end) - (1U << shift);
    const std::uint32_t bits = static_cast<std::uint32_t>(code) << shift;
    Merge(bit >> 3, bits, mask);
    if (end > 8) Merge((bit >> 3) + 1, bits >> 8, mask >> 8);
  }

 private:
  DTK_DEVICE void Merge(std::int64_t byte, std::uint32_t bits, std::uint32_t mask) {
    if (byte != byte_) Flush();
    byte_ = byte;
    bits_ |= bits;
    mask_ |= mask & 0xFF;
  }

  DTK_DEVICE void Flush() {
    if (mask_ == 0) return;
    if (mask_ != 0xFF) bits_ |= base_[byte_] & ~mask_;
    base_[byte_] = static_cast<std::uint8_t>(bits_);
    bits_ = mask_ = 0;
  }

  std::uint8_t* base_;
  int width_;
  std::int64_t byte_ = 0;
  std::uint32_t bits_ = 0;
  std::uint32_t mask_ = 0;
};

}  // namespace dtypekit::gpu

#endif  // DTYPEKIT_CUDA_KERNELS_MEMORY_CUH_
