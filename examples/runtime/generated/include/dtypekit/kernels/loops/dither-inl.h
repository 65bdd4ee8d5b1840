// Stochastic rounding of float32 values. They become fixed-point numbers with 16 bits of fraction,
// to which the random bits are simply added.

#if defined(DTYPEKIT_KERNELS_LOOPS_DITHER_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DTYPEKIT_KERNELS_LOOPS_DITHER_INL_H_
#undef DTYPEKIT_KERNELS_LOOPS_DITHER_INL_H_
#else
#define DTYPEKIT_KERNELS_LOOPS_DITHER_INL_H_
#endif

#include "dtypekit/kernels/rounding-inl.h"
#include "dtypekit/kernels/to_int-inl.h"
#include "dtypekit/noise.hpp"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {
#if HWY_TARGET != HWY_SCALAR

namespace loops {

// In AVX-512, Intel's one port for shifts is also the one that multiplies.
template <class V>
HWY_INLINE V HighHalves(V v) {
  if constexpr (kIsAvx512) {
    return hn::TableLookupBytesOr0(v, hn::Dup128VecFromValues(hn::DFromV<V>(), 0x80800302,
                                                              0x80800706, 0x80800B0A, 0x80800F0E));
  } else {
    return hn::ShiftRight<16>(v);
  }
}

// reference::Noise from an even index on, within one epoch.
inline std::size_t Noise(const Args& args) {
  const auto p = args.Get<NoiseParams>();
  const Tag<std::uint32_t> d;
  auto counter = hn::Iota(d, p.counter);
  return StoreAll(Tag<std::uint16_t>(), args, [&](const std::uint8_t*, std::size_t) DTK_LAMBDA {
    auto x = hn::Xor(counter, HighHalves(counter));
    counter = hn::Add(counter, Splat(d, hn::Lanes(d)));
    x = hn::Mul(x, Splat(d, reference::kNoiseMultipliers[0]));
    x = hn::Xor3(x, Splat(d, p.key), hn::ShiftRight<15>(x));
    x = hn::Mul(x, Splat(d, reference::kNoiseMultipliers[1]));
    return hn::BitCast(Tag<std::uint16_t>(), hn::Xor(x, HighHalves(x)));
  });
}

template <class Dst>
std::size_t DitherToByte(const Args& args) {
  const std::uint16_t* const noise = args.noise;
  const Tag<Dst> d;
  const Tag<float> df;
  return StoreAll(d, args, [&](const std::uint8_t* src, std::size_t first) DTK_LAMBDA {
    return FromInt32Lanes(d, first, [&](auto d32, std::size_t i) DTK_LAMBDA {
      const auto x = hn::Clamp(ZeroIfNan(LoadAt(df, src, i)), Splat(df, -256), Splat(df, 256));
      const auto fixed = hn::ConvertInRangeTo(d32, hn::Mul(x, Splat(df, 0x10000)));
      // The shift rounds down, so a negative value takes the complement of the random bits.
      const auto random = hn::Xor(LoadNoise<Rounder::kStochastic>(d32, noise, i),
                                  hn::And(SpreadSign(fixed), Splat(d32, 0xFFFF)));
      return hn::ShiftRight<16>(hn::Add(fixed, random));
    });
  });
}

// To signed floats of up to 8 bits. Stops at an infinity or a NaN. Above the target's lowest
// normal, the code grows with the source's bits, and below it with the source's value.
inline std::size_t DitherToFloat(const Args& args) {
  const auto p = args.Get<DitherParams>();
  const Args a = args;
  const Tag<std::uint8_t> d;
  const Tag<std::int32_t> d32;
  const Tag<float> df;
  for (std::size_t i = 0; i < a.count; i += hn::Lanes(d)) {
    const auto load = [&](std::size_t j) DTK_LAMBDA { return LoadAt(d32, a.src, j); };
    auto largest = hn::Zero(d32);
    const auto code = PackAll<std::int32_t>(d, i, [&](std::size_t j) DTK_LAMBDA {
      const auto magnitude = hn::And(load(j), Splat(d32, hwy::LimitsMax<std::int32_t>()));
      largest = hn::Max(largest, magnitude);
      const auto low = hn::Min(magnitude, Splat(d32, p.lowest_normal));
      const auto high = hn::Sub(hn::Min(magnitude, Splat(d32, p.limit)), low);
      const auto fixed = hn::Add(
          hn::ConvertInRangeTo(d32, hn::BitCast(df, hn::Add(low, Splat(d32, p.to_fixed_point)))),
          ShiftRightBy(high, p.shift));
      return hn::ShiftRight<16>(hn::Add(fixed, LoadNoise<Rounder::kStochastic>(d32, a.noise, j)));
    });
    if (HWY_UNLIKELY(!hn::AllTrue(d32, hn::Lt(largest, Splat(d32, hwy::ExponentMask<float>()))))) {
      return i;
    }
    auto sign = hn::And(SpreadSign(AsUnsigned(PackAll<std::int32_t>(Tag<std::int8_t>(), i, load))),
                        Splat(d, p.sign_mask));
    if (p.drops_sign_of_zero) sign = hn::IfThenZeroElse(hn::Eq(code, hn::Zero(d)), sign);
    StoreAt(Unscramble<4>(hn::Or(code, sign)), d, a.dst, i);
  }
  return a.count;
}

}  // namespace loops

template <int kSrc, int kDst, int kVariant>
struct KernelFor<Op::kNoise, kSrc, kDst, kVariant> {
  using Loop = KernelOver<loops::Noise, std::uint16_t>;
};

template <int kSrc, int kDst, int kVariant>
struct KernelFor<Op::kDitherToByte, kSrc, kDst, kVariant> {
  using Loop =
      KernelOver<loops::DitherToByte<std::conditional_t<kVariant == 1, std::int8_t, std::uint8_t>>,
                 std::uint8_t>;
};

template <int kSrc, int kDst, int kVariant>
struct KernelFor<Op::kDitherToFloat, kSrc, kDst, kVariant> {
  using Loop = KernelOver<loops::DitherToFloat, std::uint8_t>;
};

#endif  // HWY_TARGET != HWY_SCALAR
}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
