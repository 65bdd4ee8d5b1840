// Decodes any float, in lanes of a float32 or float64 that holds it exactly.

#if defined(DTYPEKIT_KERNELS_DECODE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DTYPEKIT_KERNELS_DECODE_INL_H_
#undef DTYPEKIT_KERNELS_DECODE_INL_H_
#else
#define DTYPEKIT_KERNELS_DECODE_INL_H_
#endif

#include "dtypekit/kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {
#if HWY_TARGET != HWY_SCALAR

// The bits of the results. V is unsigned.
template <class V>
HWY_INLINE V DecodeFloats(const DecodeParams& p, V code) {
  const hn::DFromV<V> d;
  const hn::RebindToFloat<decltype(d)> df;
  using Float = LaneOf<decltype(df)>;
  constexpr hn::TFromV<V> kImplicitBit = hwy::MantissaMask<Float>() + 1;
  code = hn::And(ShiftRightBy(code, p.padding_bits), Splat(d, p.sign_mask | p.magnitude_mask));
  const auto magnitude = hn::And(code, Splat(d, p.magnitude_mask));
  const auto normal = hn::Add(ShiftLeftBy(magnitude, p.mantissa_shift), Splat(d, p.rebias));
  // A subnormal is the lowest normal of the same mantissa, less its implicit bit.
  const auto subnormal = hn::Sub(hn::BitCast(df, hn::Add(normal, Splat(d, kImplicitBit))),
                                 hn::BitCast(df, Splat(d, p.rebias + kImplicitBit)));
  auto bits = hn::IfThenElse(SignedGreater(Splat(d, p.num_subnormals), magnitude),
                             hn::BitCast(d, subnormal), normal);

  auto is_nan = SignedGreater(magnitude, Splat(d, p.max_finite));
  if (p.nan_is_negative_zero) is_nan = hn::Or(is_nan, hn::Eq(code, Splat(d, p.sign_mask)));
  bits = hn::IfThenElse(is_nan, Splat(d, hwy::ExponentMask<Float>() | (kImplicitBit >> 1)), bits);
  bits = hn::IfThenElse(hn::Eq(magnitude, Splat(d, p.infinity)),
                        Splat(d, hwy::ExponentMask<Float>()), bits);
  return hn::Or(bits, ShiftLeftBy(hn::Xor(code, magnitude), p.sign_shift));
}

#endif  // HWY_TARGET != HWY_SCALAR
}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
