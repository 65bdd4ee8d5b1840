// Kernels between a bit stream and padded values.

#if defined(DTYPEKIT_KERNELS_LOOPS_PACKING_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DTYPEKIT_KERNELS_LOOPS_PACKING_INL_H_
#undef DTYPEKIT_KERNELS_LOOPS_PACKING_INL_H_
#else
#define DTYPEKIT_KERNELS_LOOPS_PACKING_INL_H_
#endif

#include "dtypekit/kernels/loops/byte_lanes-inl.h"
#include "dtypekit/kernels/packing-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {
#if HWY_TARGET != HWY_SCALAR

namespace loops {

using Block = hn::FixedTag<std::uint8_t, 16>;

// Blocks of 16 bytes that lie `stride` apart. Scalable vectors use only one.
#if HWY_HAVE_SCALABLE || HWY_TARGET_IS_SVE
using Blocks = Block;
#else
using Blocks = Tag<std::uint8_t>;
#endif

template <class D>
HWY_INLINE hn::Vec<D> LoadBlocks(D d, const std::uint8_t* from, std::size_t stride) {
  if constexpr (D().MaxBytes() == 16) {
    return hn::LoadU(d, from);
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, LoadBlocks(half, from + (stride * half.MaxBlocks()), stride),
                       LoadBlocks(half, from, stride));
  }
}

template <class D>
HWY_INLINE void StoreBlocks(hn::Vec<D> v, D d, std::uint8_t* to, std::size_t stride) {
  if constexpr (D().MaxBytes() == 16) {
    hn::StoreU(v, d, to);
  } else {
    const hn::Half<D> half;
    StoreBlocks(hn::LowerHalf(half, v), half, to, stride);
    StoreBlocks(hn::UpperHalf(half, v), half, to + (stride * half.MaxBlocks()), stride);
  }
}

template <int kWidth>
constexpr std::size_t kLaneBytes = PaddedBits(kWidth) / 8;

// A block is longer than its values in the stream. This many bytes of padded values, from the
// start, can be handled in place; the last few go through a buffer.
template <int kWidth>
HWY_INLINE std::size_t NumSafe(std::size_t size_bytes) {
  constexpr std::size_t kOverrun =
      (((16 - kStreamBytes<kWidth>)*16) + kStreamBytes<kWidth> - 1) / kStreamBytes<kWidth>;
  const std::size_t step = hn::Lanes(Blocks());
  return size_bytes > kOverrun ? (size_bytes - kOverrun) / step * step : 0;
}

template <int kWidth>
std::size_t Unpack(const Args& args) {
  const Args a = args;
  const Blocks d;
  constexpr std::size_t kStride = kStreamBytes<kWidth>;
  const auto unpack = [&](const std::uint8_t* from, std::size_t begin, std::size_t end) DTK_LAMBDA {
    for (std::size_t i = begin; i < end; i += hn::Lanes(d), from += hn::Lanes(d) / 16 * kStride)
      StoreAt(UnpackBlocks<kWidth>(LoadBlocks(d, from, kStride)), d, a.dst, i);
  };
  const std::size_t size_bytes = a.count * kLaneBytes<kWidth>;
  const std::size_t safe = NumSafe<kWidth>(size_bytes);
  unpack(a.src, 0, safe);
  std::uint8_t rest[16 + (2 * kMaxStep) + 16] = {};
  hwy::CopyBytes(a.src + (safe / 16 * kStride), rest, (((size_bytes - safe) * kStride) + 15) / 16);
  unpack(rest, safe, size_bytes);
  return a.count;
}

template <int kWidth>
std::size_t PackBits(const Args& args) {
  const Args a = args;
  const Blocks d;
  constexpr std::size_t kStride = kStreamBytes<kWidth>;
  const auto pack = [&](std::uint8_t* to, std::size_t begin, std::size_t end) DTK_LAMBDA {
    for (std::size_t i = begin; i < end; i += hn::Lanes(d), to += hn::Lanes(d) / 16 * kStride)
      StoreBlocks(PackBlocks<kWidth>(LoadAt(d, a.src, i)), d, to, kStride);
  };
  const std::size_t size_bytes = a.count * kLaneBytes<kWidth>;
  const std::size_t safe = NumSafe<kWidth>(size_bytes);
  pack(a.dst, 0, safe);
  std::uint8_t rest[16 + (2 * kMaxStep) + 16];
  pack(rest, safe, size_bytes);
  hwy::CopyBytes(rest, a.dst + (safe / 16 * kStride), (((size_bytes - safe) * kStride) + 15) / 16);
  return a.count;
}

// Nibbles are common enough for a shorter way.
inline std::size_t UnpackNibbles(const Args& args) {
  const Tag<std::uint8_t> d;
  const Tag<std::uint16_t> d16;
  return StoreAll(d, args, [&](const std::uint8_t* src, std::size_t i) DTK_LAMBDA {
    const auto pairs = hn::PromoteTo(d16, LoadAt(hn::Half<decltype(d)>(), src, i / 2));
    return hn::BitCast(d, hn::And(hn::Or(pairs, hn::ShiftLeft<4>(pairs)), Splat(d16, 0x0F0F)));
  });
}

inline std::size_t PackNibbles(const Args& args) {
  const Args a = args;
  const Tag<std::uint8_t> d;
  const Tag<std::int16_t> d16;
  const hn::Half<decltype(d)> half;
  const auto weights = hn::BitCast(Tag<std::int8_t>(), Splat(d16, 0x1001));
  const auto pairs = [&](std::size_t i) DTK_LAMBDA {
    return hn::SatWidenMulPairwiseAdd(d16, LoadAt(d, a.src, i), weights);
  };
  const std::size_t n = hn::Lanes(d);
  std::size_t i = 0;
  for (; i + n < a.count; i += 2 * n) {
    StoreAt(Unscramble<2>(Pack(d, pairs(i), pairs(i + n))), d, a.dst, i / 2);
  }
  if (i < a.count) StoreAt(hn::DemoteTo(half, pairs(i)), half, a.dst, i / 2);
  return a.count;
}

}  // namespace loops

template <int kSrc, int kDst, int kVariant>
struct KernelFor<Op::kUnpack, kSrc, kDst, kVariant> {
  using Loop = KernelIs<loops::Unpack<kSrc>, loops::Blocks().MaxLanes() * 8 / kDst>;
};

template <int kSrc, int kDst, int kVariant>
struct KernelFor<Op::kPack, kSrc, kDst, kVariant> {
  using Loop = KernelIs<loops::PackBits<kDst>, loops::Blocks().MaxLanes() * 8 / kSrc>;
};

#if !DTK_HAS_BYTE_LANES  // which have their own for all of under 8 bits
template <>
struct KernelFor<Op::kUnpack, 4, 8, 0> {
  using Loop = KernelOver<loops::UnpackNibbles, std::uint8_t>;
};

template <>
struct KernelFor<Op::kPack, 8, 4, 0> {
  using Loop = KernelOver<loops::PackNibbles, std::uint8_t>;
};
#endif

#endif  // HWY_TARGET != HWY_SCALAR
}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
