// Shorter ways to a narrower float. Each stops at the first vector with a value that it cannot
// convert, and a kernel of encode-inl.h takes over.

#if defined(DTYPEKIT_KERNELS_LOOPS_ENCODE_QUICK_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DTYPEKIT_KERNELS_LOOPS_ENCODE_QUICK_INL_H_
#undef DTYPEKIT_KERNELS_LOOPS_ENCODE_QUICK_INL_H_
#else
#define DTYPEKIT_KERNELS_LOOPS_ENCODE_QUICK_INL_H_
#endif

#include "dtypekit/kernels/encode-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {
#if HWY_TARGET != HWY_SCALAR

namespace loops {

// Leaves infinities, NaN and odd formats to Encode, and so can clamp and sign whole bytes at once.
template <class Src, Rounder kRounder>
std::size_t EncodeByte(const Args& args) {
  const auto p = args.Get<EncodeByteParams>();
  const Args a = args;
  const Tag<std::uint8_t> d;
  const Tag<std::int16_t> d16;
  const Tag<Src> ds;
  constexpr std::size_t kFold = sizeof(Src);
  constexpr bool kAdds = kFold == 4;
  static_assert(!kAdds || kRounder == Rounder::kNearestEven);
  // The addend of MagnitudeByAddition must not overflow.
  const auto highest = Splat(ds, (p.general.source_infinity - (kAdds ? p.magic_offset : 0)) - 1);
  for (std::size_t i = 0; i < a.count; i += hn::Lanes(d)) {
    const auto load = [&](std::size_t j) DTK_LAMBDA { return LoadAt(ds, a.src, j); };
    ReadAhead<Src>(d, a.src, i);
    auto largest = hn::Zero(ds);
    const auto magnitude = [&](std::size_t j) DTK_LAMBDA {
      const auto v = hn::And(load(j), Splat(ds, hwy::LimitsMax<Src>()));
      largest = hn::Max(largest, v);
      return v;
    };
    auto code =
        PackAll<std::conditional_t<kAdds, std::int16_t, Src>>(d, i, [&](std::size_t j) DTK_LAMBDA {
          if constexpr (kAdds) {
            return ShiftRightBy(PackAll<Src>(d16, j,
                                             [&](std::size_t k) DTK_LAMBDA {
                                               return MagnitudeByAddition(p, magnitude(k));
                                             }),
                                p.shift);
          } else {
            return RoundMagnitude<kRounder>(
                p.general, AsUnsigned(magnitude(j)), AsUnsigned(load(j)),
                LoadNoise<kRounder>(Tag<hwy::MakeUnsigned<Src>>(), a.noise, j));
          }
        });
    if (HWY_UNLIKELY(!hn::AllFalse(ds, hn::Gt(largest, highest)))) return i;

    const auto negative = SpreadSign(AsUnsigned(PackAll<Src>(Tag<std::int8_t>(), i, load)));
    auto sign = hn::And(negative, Splat(d, p.general.sign_mask));
    if (p.general.drops_sign_of_zero) sign = hn::IfThenZeroElse(hn::Eq(code, hn::Zero(d)), sign);
    code = hn::Min(code, kRounder == Rounder::kThreshold ? BySign(negative, p.general.limits)
                                                         : Splat(d, p.general.limits[0]));
    StoreAt(Unscramble<kFold>(hn::Or(code, sign)), d, a.dst, i);
  }
  return a.count;
}

// With no mantissa a tie rounds up, so the top 16 bits decide. Negative values saturate to code 0.
template <class Src>
std::size_t EncodePower(const Args& args) {
  const auto p = args.Get<EncodePowerParams>();
  const Args a = args;
  const Tag<std::uint8_t> d;
  const Tag<std::uint16_t> d16;
  const Tag<Src> ds;
  for (std::size_t i = 0; i < a.count; i += hn::Lanes(d)) {
    auto extreme = hn::MaskFalse(d16);
    const auto code = PackAll<std::int16_t>(d, i, [&](std::size_t j) DTK_LAMBDA {
      auto top = hn::BitCast(d16, LoadAt(ds, a.src, j));
      if constexpr (sizeof(Src) == 4)
        top = Halves<true>(d16, hn::BitCast(ds, top), LoadAt(ds, a.src, j + hn::Lanes(ds)));
      const auto magnitude = hn::And(top, Splat(d16, 0x7FFF));
      const auto outside = SignedGreater(hn::Add(magnitude, Splat(d16, 0x8000 - p.first_normal)),
                                         Splat(d16, 0x7FFF + p.infinity - p.first_normal));
      extreme = hn::Or(extreme, hn::AndNot(hn::Eq(magnitude, hn::Zero(d16)), outside));
      const auto field =
          ShiftRightBy(hn::Add(AtLeast(top, 0), Splat(d16, p.first_normal / 2)), p.mantissa_bits);
      return hn::Sub(field, Splat(d16, p.rebias));
    });
    if (HWY_UNLIKELY(!hn::AllFalse(d16, extreme))) return i;
    StoreAt(Unscramble<sizeof(Src) == 4 ? 2 * kHalvesFold : 2>(hn::Min(code, Splat(d, p.limit))), d,
            a.dst, i);
  }
  return a.count;
}

// With a wide target nearly all results are normal, so one shift serves all lanes, and the work
// fits in lanes of the target's width:
//
//   source   | sign, exponent, mantissa | kept | dropped    |
//            |<--------- high --------->|<------ low ------>|
template <class Dst, Rounder kRounder, bool kIsHighHalf>
HWY_INLINE std::size_t EncodeAllNormal(const Args& args) {
  const auto p = args.Get<EncodeNormalParams>();
  const Args a = args;
  const Tag<Dst> d;
  const Tag<hwy::MakeWide<Dst>> ds;
  constexpr Dst kSign = Dst{1} << (kBitsOf<Dst> - 1);
  for (std::size_t i = 0; i < a.count; i += hn::Lanes(d)) {
    const auto first = LoadAt(ds, a.src, i);
    const auto second = LoadAt(ds, a.src, i + hn::Lanes(ds));
    const auto high = Halves<true>(d, first, second);
    auto fraction = Halves<false>(d, first, second);
    const auto magnitude = hn::AndNot(Splat(d, kSign), high);
    auto whole = high;
    if constexpr (kIsHighHalf) {
      if (HWY_UNLIKELY(!hn::AllFalse(d, SignedGreater(magnitude, Splat(d, p.num_normal - 1)))))
        return i;
    } else {
      const auto outside = SignedGreater(hn::Add(magnitude, Splat(d, kSign - p.first_normal)),
                                         Splat(d, kSign + p.num_normal - 1));
      const auto is_zero = hn::Eq(hn::Or(magnitude, fraction), hn::Zero(d));
      if (HWY_UNLIKELY(!hn::AllFalse(d, hn::AndNot(is_zero, outside)))) return i;

      const auto rebiased = hn::IfThenZeroElse(is_zero, hn::Sub(magnitude, Splat(d, p.rebias)));
      if constexpr (sizeof(Dst) == 2) {
        // Multiplying leaves the shift units to the shuffles.
        const auto power = Splat(d, 1 << p.low_bits_kept);
        whole = hn::MulAdd(rebiased, power, hn::MulHigh(fraction, power));
        fraction = hn::Mul(fraction, power);
      } else {
        const auto kept =
            ShiftRightBy(hn::ShiftRight<1>(fraction), kBitsOf<Dst> - 1 - p.low_bits_kept);
        whole = hn::Or(ShiftLeftBy(rebiased, p.low_bits_kept), kept);
        fraction = ShiftLeftBy(fraction, p.low_bits_kept);
      }
      whole = hn::OrAnd(whole, high, Splat(d, kSign));
    }
    const auto noise = Scramble<kHalvesFold>(LoadNoise<kRounder>(d, a.noise, i));
    StoreAt(Unscramble<kHalvesFold>(Round<kRounder>(p.rounder, whole, fraction, high, noise)), d,
            a.dst, i);
  }
  return a.count;
}

template <class Dst, Rounder kRounder>
std::size_t EncodeNormal(const Args& args) {
  const auto p = args.Get<EncodeNormalParams>();
  if constexpr (sizeof(Dst) == 2) {
    if (p.rebias == 0 && p.low_bits_kept == 0) return EncodeAllNormal<Dst, kRounder, true>(args);
  }
  return EncodeAllNormal<Dst, kRounder, false>(args);
}

}  // namespace loops

template <int kSrc, int kDst, int kVariant>
struct KernelFor<Op::kEncodeByte, kSrc, kDst, kVariant> {
  using Loop =
      KernelOver<loops::EncodeByte<Int<kSrc>, static_cast<Rounder>(kVariant)>, std::uint8_t>;
};

template <int kSrc, int kDst, int kVariant>
struct KernelFor<Op::kEncodePower, kSrc, kDst, kVariant> {
  using Loop = KernelOver<loops::EncodePower<Uint<kSrc>>, std::uint8_t>;
};

template <int kSrc, int kDst, int kVariant>
struct KernelFor<Op::kEncodeNormal, kSrc, kDst, kVariant> {
  using Loop =
      KernelOver<loops::EncodeNormal<Uint<kDst>, static_cast<Rounder>(kVariant)>, Uint<kDst>>;
};

#endif  // HWY_TARGET != HWY_SCALAR
}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
