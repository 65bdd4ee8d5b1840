// Rounds a magnitude that was split into a whole part and a fraction in the top bits of a lane.

#if defined(DTYPEKIT_KERNELS_ROUNDING_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DTYPEKIT_KERNELS_ROUNDING_INL_H_
#undef DTYPEKIT_KERNELS_ROUNDING_INL_H_
#else
#define DTYPEKIT_KERNELS_ROUNDING_INL_H_
#endif

#include "dtypekit/kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {
#if HWY_TARGET != HWY_SCALAR

// The random bits of the values from `index` on, one per lane. Unused unless stochastic.
template <Rounder kRounder, class D>
HWY_INLINE hn::Vec<D> LoadNoise(D d, const std::uint16_t* noise, std::size_t index) {
  if constexpr (kRounder != Rounder::kStochastic) {
    return hn::Zero(d);
  } else if constexpr (sizeof(LaneOf<D>) == 2) {
    return hn::LoadU(d, noise + index);
  } else {
    return hn::PromoteTo(d, hn::LoadU(hn::Rebind<std::uint16_t, D>(), noise + index));
  }
}

template <class V>
HWY_INLINE V RoundNearestEven(V whole, V fraction) {
  const hn::DFromV<V> d;
  using T = hn::TFromV<V>;
  // A tie loses its top bit only if `whole` is even.
  const V is_even = hn::AndNot(whole, Splat(d, 1));
  if constexpr (sizeof(T) == 2) {
    return hn::Sub(whole, SpreadSign(hn::SaturatedSub(fraction, is_even)));
  } else {
    return hn::Sub(whole, SpreadSign(hn::And(hn::Sub(fraction, is_even), fraction)));
  }
}

// `whole` or the next integer. The top bit of `sign` is that of the value. V is unsigned.
template <Rounder kRounder, class V>
HWY_INLINE V Round(const RounderParams& params, V whole, V fraction, V sign, V noise) {
  const hn::DFromV<V> d;
  constexpr int kBits = kBitsOf<hn::TFromV<V>>;
  if constexpr (kRounder == Rounder::kNearestEven) {
    return RoundNearestEven(whole, fraction);
  } else if constexpr (kRounder == Rounder::kThreshold) {
    constexpr std::uint64_t kTopBit = std::uint64_t{1} << (kBits - 1);
    const V flips = hn::OrAnd(hn::And(whole, Splat(d, params.flip_if_whole_has)), sign,
                              Splat(d, params.flip_if_negative ? kTopBit : 0));
    // Both sides have their top bit toggled, for a signed comparison.
    const V threshold = hn::Xor(hn::VecFromMask(d, hn::Eq(flips, hn::Zero(d))),
                                Splat(d, ~(params.threshold >> (64 - kBits)) ^ kTopBit));
    return hn::Sub(
        whole, hn::VecFromMask(d, SignedGreater(hn::Xor(fraction, Splat(d, kTopBit)), threshold)));
  } else if constexpr (kBits == 16) {
    // The carry out of fraction + noise.
    return hn::Add(whole, hn::Min(hn::SaturatedSub(fraction, hn::Not(noise)), Splat(d, 1)));
  } else {
    return hn::Add(whole, hn::ShiftRight<16>(hn::Add(hn::ShiftRight<kBits - 16>(fraction), noise)));
  }
}

// Rounds floats to integral ones. The random bits, if any, are those from `noise` + i on.
template <Rounding kRounding, class D>
HWY_INLINE hn::Vec<D> Integral(D d, hn::Vec<D> x, const std::uint16_t* noise, std::size_t i) {
  if constexpr (kRounding == Rounding::kNearestEven) return hn::Round(x);
  if constexpr (kRounding == Rounding::kTowardZero) return hn::Trunc(x);
  if constexpr (kRounding == Rounding::kUp) return hn::Ceil(x);
  if constexpr (kRounding == Rounding::kDown) return hn::Floor(x);
  if constexpr (kRounding == Rounding::kNearestAway) {
    // With 0.5 itself, the sum for the float just below 0.5 would round up to 1.
    const auto under_half =
        hn::BitCast(d, hn::Sub(AsSigned(Splat(d, 0.5)), Splat(hn::RebindToSigned<D>(), 1)));
    return hn::Trunc(hn::Add(x, hn::CopySignToAbs(under_half, x)));
  }
  if constexpr (kRounding == Rounding::kOdd) {
    const auto half = hn::Trunc(hn::Mul(x, Splat(d, 0.5)));
    const auto even = hn::Add(half, half);
    return hn::IfThenElse(hn::Eq(even, x), x, hn::Add(even, hn::CopySignToAbs(Splat(d, 1), x)));
  }

  const auto whole = hn::Trunc(hn::Abs(x));
  const auto fraction = hn::Sub(hn::Abs(x), whole);  // exact; NaN for an infinity
  const hn::Rebind<std::uint32_t, D> d32;
  const auto needed =
      AsSigned(hn::Sub(Splat(d32, 0x10000), LoadNoise<Rounder::kStochastic>(d32, noise, i)));
  auto threshold = hn::Zero(d);
  if constexpr (sizeof(LaneOf<D>) == 4) {
    threshold = hn::ConvertTo(d, needed);
  } else {
    threshold = hn::PromoteTo(d, needed);
  }
  const auto away = hn::Ge(hn::Mul(fraction, Splat(d, 0x10000)), threshold);
  return hn::CopySignToAbs(hn::Add(whole, hn::IfThenElseZero(away, Splat(d, 1))), x);
}

// Wraps integral floats into the signed range. Each step is exact, and an infinity becomes NaN.
template <class V>
HWY_INLINE V WrapIntegral(V x, double modulus) {
  const hn::DFromV<V> d;
  if (HWY_LIKELY(hn::AllTrue(d, hn::Lt(hn::Abs(x), Splat(d, modulus / 2))))) return x;
  const V turns = hn::Round(hn::Mul(x, Splat(d, 1 / modulus)));
  const V rest = hn::NegMulAdd(turns, Splat(d, modulus), x);
  return hn::IfThenElse(hn::Eq(rest, Splat(d, modulus / 2)), Splat(d, -modulus / 2), rest);
}

#endif  // HWY_TARGET != HWY_SCALAR
}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
