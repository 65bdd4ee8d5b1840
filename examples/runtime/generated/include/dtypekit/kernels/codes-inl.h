// Moves codes of any width between memory and the unsigned lanes of any vector. Nothing touches a
// byte that holds no bit of them.

#if defined(DTYPEKIT_KERNELS_CODES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DTYPEKIT_KERNELS_CODES_INL_H_
#undef DTYPEKIT_KERNELS_CODES_INL_H_
#else
#define DTYPEKIT_KERNELS_CODES_INL_H_
#endif

#include <cstring>

#include "dtypekit/kernels/bit_access.hpp"
#include "dtypekit/kernels/packing-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {
#if HWY_TARGET != HWY_SCALAR

// As many lanes as D, wider or narrower.
template <class D, class V>
HWY_INLINE hn::Vec<D> Resize(D d, V v) {
  if constexpr (sizeof(LaneOf<D>) > sizeof(hn::TFromV<V>)) {
    return hn::PromoteTo(d, v);
  } else if constexpr (sizeof(LaneOf<D>) < sizeof(hn::TFromV<V>)) {
    return hn::TruncateTo(d, v);
  } else {
    return v;
  }
}

// Each 32-bit lane picks the one or two words of the stream that hold its value.
template <int kWidth, bool kStartsAtByte, class D>
HWY_INLINE hn::Vec<D> LoadStream(D d, const std::uint8_t* first, std::size_t skipped_bits) {
  const std::size_t n = hn::Lanes(d);
  // Where its size is known, a narrow load is faster than a masked one.
  constexpr std::size_t kMostBytes = ((D().MaxLanes() * kWidth) + (kStartsAtByte ? 7 : 14)) / 8;
  const hn::Repartition<std::uint8_t, D> d8;
  const std::conditional_t<HWY_TARGET_IS_SVE || HWY_HAVE_SCALABLE, decltype(d8),
                           hn::CappedTag<std::uint8_t, std::size_t{1} << BitWidth(kMostBytes - 1)>>
      part;
  const auto words =
      hn::ResizeBitCast(d, hn::LoadN(part, first, (skipped_bits + (n * kWidth) + 7) / 8));
  const auto bit = hn::MulAdd(hn::Iota(d, 0), Splat(d, kWidth), Splat(d, skipped_bits));
  const auto shift = hn::And(bit, Splat(d, 31));
  const auto word = [&](auto its_bit) DTK_LAMBDA {
    return hn::TableLookupLanes(words, hn::IndicesFromVec(d, hn::ShiftRight<5>(its_bit)));
  };
  auto codes = hn::Shr(word(bit), shift);
  if constexpr (!kStartsAtByte || 32 % kWidth != 0) {
    const auto last = hn::ShiftLeft<1>(word(hn::Add(bit, Splat(d, kWidth - 1))));
    codes = hn::Or(codes, hn::Shl(last, hn::Sub(Splat(d, 31), shift)));
  }
  return hn::And(codes, Splat(d, LowBits(kWidth)));
}

// Packed codes need lanes of 32 bits or more, but for nibbles in bytes.
template <int kWidth, class D>
HWY_INLINE hn::Vec<D> LoadCodes(D d, const std::uint8_t* data, std::size_t index) {
  if constexpr (kWidth % 8 == 0) {
    return Resize(d, LoadAt(hn::Rebind<Uint<kWidth>, D>(), data, index));
  } else if constexpr (sizeof(LaneOf<D>) == 1) {
    static_assert(kWidth == 4);
    const hn::RepartitionToWide<D> d16;
    const auto bytes = [&](std::size_t i) DTK_LAMBDA { return LoadCodes<8>(d16, data, i); };
    const auto first = bytes(index / 2);
    const auto pairs =
        HWY_LIKELY(index % 2 == 0)
            ? hn::Or(first, hn::ShiftLeft<4>(first))
            : hn::Or(hn::ShiftRight<4>(first), hn::ShiftLeft<8>(bytes((index / 2) + 1)));
    return hn::BitCast(d, hn::And(pairs, Splat(d16, 0x0F0F)));
  } else {
    const hn::Rebind<std::uint32_t, D> d32;
    const std::uint8_t* first = data + (index * kWidth / 8);
    const std::size_t skipped_bits = index * kWidth % 8;
    return Resize(d, HWY_LIKELY(skipped_bits == 0)
                         ? LoadStream<kWidth, true>(d32, first, 0)
                         : LoadStream<kWidth, false>(d32, first, skipped_bits));
  }
}

// The bits above each code must be 0. Neighbours that share a byte with the codes keep their bits.
template <int kWidth, class D>
HWY_INLINE void StoreCodes(hn::Vec<D> codes, D d, std::uint8_t* data, std::size_t index) {
  using Padded = Uint<PaddedBits(kWidth)>;
  const hn::Rebind<Padded, D> dp;
  const auto padded = Resize(dp, codes);
  if constexpr (kWidth % 8 == 0) {
    StoreAt(padded, dp, data, index);
  } else {
    const hn::FixedTag<std::uint8_t, 16> block;
    std::uint8_t stream[dp.MaxBytes() + 16];
    if constexpr (dp.MaxBytes() <= 16) {
      hn::StoreU(PackBlocks<kWidth>(hn::ZeroExtendResizeBitCast(block, dp, padded)), block, stream);
    } else {
      // A scalable vector may end within a block.
      std::uint8_t lanes[dp.MaxBytes()] = {};
      StoreAt(padded, dp, lanes, 0);
      for (std::size_t i = 0; 16 * i < hn::Lanes(d) * sizeof(Padded); ++i)
        hn::StoreU(PackBlocks<kWidth>(hn::LoadU(block, lanes + (16 * i))), block,
                   stream + (i * kStreamBytes<kWidth>));
    }
    const std::size_t first = index * kWidth;
    std::size_t num_bits = hn::Lanes(d) * kWidth;
    // GCC 12 runs out of memory taking a remainder of a multiple of the vector length.
    if constexpr (HWY_TARGET_IS_SVE) asm("" : "+r"(num_bits));
    if (HWY_LIKELY((first | num_bits) % 8 == 0)) {
      std::memcpy(data + (first / 8), stream, num_bits / 8);
      return;
    }
    for (std::size_t bit = 0; bit < num_bits; bit += 8) {
      const int width = static_cast<int>(HWY_MIN(num_bits - bit, 8));
      WriteBits(data, static_cast<std::int64_t>(first + bit), width,
                stream[bit / 8] & LowBits(width));
    }
  }
}

#endif  // HWY_TARGET != HWY_SCALAR
}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
