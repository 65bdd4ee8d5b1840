// Encodes IEEE floats in 16-, 32- or 64-bit lanes as any narrower float format.

#if defined(DTYPEKIT_KERNELS_ENCODE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DTYPEKIT_KERNELS_ENCODE_INL_H_
#undef DTYPEKIT_KERNELS_ENCODE_INL_H_
#else
#define DTYPEKIT_KERNELS_ENCODE_INL_H_
#endif

#include "dtypekit/kernels/rounding-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {
#if HWY_TARGET != HWY_SCALAR

// Clamps small signed numbers, such as exponents. AVX2 has no 64-bit Min or Max, but both halves
// of such a lane compare the same way.
template <class V>
HWY_INLINE V AtLeast(V v, int bound) {
  const hn::DFromV<V> d;
  const hn::Repartition<hwy::SignedFromSize<HWY_MIN(sizeof(hn::TFromV<V>), 4)>, decltype(d)> di;
  return hn::BitCast(d, hn::Max(hn::BitCast(di, v), hn::BitCast(di, Splat(d, bound))));
}

template <class V>
HWY_INLINE V AtMost(V v, int bound) {
  const hn::DFromV<V> d;
  const hn::Repartition<hwy::SignedFromSize<HWY_MIN(sizeof(hn::TFromV<V>), 4)>, decltype(d)> di;
  return hn::BitCast(d, hn::Min(hn::BitCast(di, v), hn::BitCast(di, Splat(d, bound))));
}

// The two halves of v * 2^(count + offset), for a sum from 0 to the lane's bits - 1.
template <class V>
HWY_INLINE void ShiftIntoPair(V v, V count, int offset, V& high, V& low) {
  const hn::DFromV<V> d;
  constexpr int kBits = kBitsOf<hn::TFromV<V>>;
#if HWY_ARCH_X86 && HWY_TARGET > HWY_AVX3
  // There is no shift by lane for 16 bits, so multiply by a power of two.
  if constexpr (kBits == 16) {
#if HWY_TARGET == HWY_AVX2
    // The low byte looks up the sum, and the high byte the sum - 8, which gives 0 if negative.
    const auto powers = hn::Dup128VecFromValues(Tag<std::uint8_t>(), 1, 2, 4, 8, 16, 32, 64, 128, 0,
                                                0, 0, 0, 0, 0, 0, 0);
    const V power = hn::TableLookupBytesOr0(
        powers, hn::MulAdd(count, Splat(d, 0x0101), Splat(d, (offset * 0x0101) - 0x0800)));
#else
    const V power = hn::Shl(Splat(d, 1), hn::Add(count, Splat(d, offset)));
#endif
    high = hn::MulHigh(v, power);
    low = hn::Mul(v, power);
    return;
  }
#endif
  high = hn::Shr(hn::ShiftRight<1>(v), hn::Sub(Splat(d, kBits - 1 - offset), count));
  low = hn::Shl(v, hn::Add(count, Splat(d, offset)));
}

// The target's magnitude code, as if its exponent had no upper end.
//
// Taking `binades` off the exponent field leaves either a normal result that only has to lose its
// low bits, or a bare significand, which loses one more bit for each binade that it lies below
// the target's normals. The source's own subnormals are such significands already.
template <Rounder kRounder, class V>
HWY_INLINE V RoundMagnitude(const EncodeParams& p, V magnitude, V sign, V noise) {
  const hn::DFromV<V> d;
  constexpr int kBits = kBitsOf<hn::TFromV<V>>;
  V above_lowest = ShiftRightBy(magnitude, p.source_mantissa_bits);
  if constexpr (kBits == 16) {
    above_lowest = hn::SaturatedSub(above_lowest, Splat(d, 1));
  } else if constexpr (kIsAvx512) {
    // GCC 12 makes a constant -1 anew in each round, by an instruction that waits for the last.
    const V lowered = hn::Sub(magnitude, Splat(d, std::uint64_t{1} << p.source_mantissa_bits));
    above_lowest = AtLeast(AsUnsigned(ShiftRightBy(AsSigned(lowered), p.source_mantissa_bits)), 0);
  } else {
    above_lowest = AtLeast(hn::Sub(above_lowest, Splat(d, 1)), 0);
  }
  const V binades = AtMost(above_lowest, p.min_normal_field - 1);
  const V significand = hn::Sub(magnitude, ShiftLeftBy(binades, p.source_mantissa_bits));

  // binades + offset is how far left that moves, as the low half of a pair of lanes.
  const int offset = kBits - p.dropped_bits - (p.min_normal_field - 1);
  V whole = hn::Zero(d);
  V fraction = whole;
  if constexpr (kRounder == Rounder::kStochastic) {
    // A tiny value keeps its odds: it moves a lane further, and its high half is the fraction.
    const V count = AtLeast(hn::Add(binades, Splat(d, offset)), -kBits);
    ShiftIntoPair(significand, hn::And(count, Splat(d, kBits - 1)), 0, whole, fraction);
    const V tiny = SpreadSign(count);
    fraction = hn::IfVecThenElse(tiny, whole, fraction);
    whole = hn::AndNot(tiny, whole);
  } else {
    // Unmoved, it is a fraction below a half, which rounds like any smaller one.
    ShiftIntoPair(significand, AtLeast(binades, -offset), offset, whole, fraction);
  }
  return Round<kRounder>(p.rounder, whole, fraction, sign, noise);
}

template <class V>
HWY_INLINE V BySign(V negative, const std::uint64_t (&values)[2]) {
  const hn::DFromV<V> d;
  return hn::Xor(Splat(d, values[0]), hn::And(negative, Splat(d, values[0] ^ values[1])));
}

// The target's codes for the IEEE floats in `x`. Branches on `p` never change within a call.
template <Rounder kRounder, bool kIrregular, class V>
HWY_INLINE V Encode(const EncodeParams& p, V x, V noise) {
  const hn::DFromV<V> d;
  const V zero = hn::Zero(d);
  const V magnitude = hn::And(x, Splat(d, hwy::LimitsMax<hwy::MakeSigned<hn::TFromV<V>>>()));
  const V negative = SpreadSign(x);

  // Doubling subnormals and raising the other exponents is exact, and adds one to the bias.
  V code = RoundMagnitude<kRounder>(
      p, kIrregular ? hn::Add(magnitude, hn::Min(magnitude, Splat(d, p.doubling))) : magnitude, x,
      noise);
  V sign = hn::And(negative, Splat(d, p.sign_mask));
  const auto vanished = hn::Eq(code, zero);
  if constexpr (kIrregular) {
    if (p.drops_sign_of_zero) sign = hn::IfThenZeroElse(vanished, sign);
    code = hn::Sub(code, hn::Min(code, Splat(d, p.code_offset)));
  }
  const V limit =
      kRounder == Rounder::kThreshold ? BySign(negative, p.limits) : Splat(d, p.limits[0]);
  code = hn::Or(hn::Min(code, limit), sign);

  if constexpr (kIrregular) {
    if (p.sign_mask == 0) {
      const V below = p.has_zero ? hn::IfThenZeroElse(vanished, negative) : negative;
      code = hn::IfVecThenElse(below, Splat(d, p.negative_code), code);
    }
    if (!p.has_zero) {
      code = hn::IfThenElse(hn::Eq(magnitude, zero), BySign(negative, p.zero_codes), code);
    }
  }
  const auto is_special = SignedGreater(magnitude, Splat(d, p.source_infinity - 1));
  if (HWY_UNLIKELY(!hn::AllFalse(d, is_special))) {
    code = hn::IfThenElse(is_special, BySign(negative, p.infinity_codes), code);
    code = hn::IfThenElse(SignedGreater(magnitude, Splat(d, p.source_infinity)),
                          Splat(d, p.nan_code), code);
  }
  return code;
}

// Rounds float32 magnitudes to nearest even with the float adder. In a sum with a power of two
// whose last place is the target's, the low half counts the target's units, and the high half has
// the exponent. One multiply-add joins the two, less an offset that the addend's low half carries.
// Gives the magnitude code times 2^p.shift.
template <class V>
HWY_INLINE auto MagnitudeByAddition(const EncodeByteParams& p, V magnitude) {
  const hn::DFromV<V> d;
  const hn::RebindToFloat<decltype(d)> df;
  const hn::Repartition<std::int16_t, decltype(d)> d16;
  const V binade =
      hn::Max(hn::And(magnitude, Splat(d, hwy::ExponentMask<float>())), Splat(d, p.lowest_normal));
  const auto sum = hn::Add(hn::BitCast(df, magnitude),
                           hn::BitCast(df, hn::Add(binade, Splat(d, p.magic_offset))));
  return hn::WidenMulPairwiseAdd(d, hn::BitCast(d16, sum), hn::BitCast(d16, Splat(d, p.weights)));
}

// The top halves of two vectors of floats, rounded to odd, in the order of Halves. A later rounding
// that drops two or more bits of them gives the same result as from the whole values.
template <class D, class V>
HWY_INLINE hn::Vec<D> TopWithSticky(D d, V first, V second) {
  return hn::Or(Halves<true>(d, first, second),
                hn::Min(Halves<false>(d, first, second), Splat(d, 1)));
}

#endif  // HWY_TARGET != HWY_SCALAR
}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
