// Kernels from any float to a float32 or float64 that holds it exactly.

#if defined(DTYPEKIT_KERNELS_LOOPS_DECODE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DTYPEKIT_KERNELS_LOOPS_DECODE_INL_H_
#undef DTYPEKIT_KERNELS_LOOPS_DECODE_INL_H_
#else
#define DTYPEKIT_KERNELS_LOOPS_DECODE_INL_H_
#endif

#include "dtypekit/kernels/decode-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {
#if HWY_TARGET != HWY_SCALAR

namespace loops {

template <class Src, class Float>
std::size_t DecodeAll(const Args& args) {
  using Lane = hwy::MakeUnsigned<Float>;
  const auto p = args.Get<DecodeParams>();
  const Tag<Lane> d;
  return StoreAll(d, args, [&](const std::uint8_t* src, std::size_t i) DTK_LAMBDA {
    auto code = hn::Zero(d);
    if constexpr (sizeof(Src) == sizeof(Lane)) {
      code = LoadAt(d, src, i);
    } else {
      code = hn::PromoteTo(d, LoadAt(hn::Rebind<Src, Tag<Lane>>(), src, i));
    }
    return DecodeFloats(p, code);
  });
}

// With its fields moved into a float32's, a finite signed float of 9 to 16 bits, subnormal or not,
// is off by a power of two.
inline std::size_t DecodeFinite(const Args& args) {
  const auto p = args.Get<DecodeParams>();
  const Args a = args;
  const Tag<std::int16_t> d16;
  const hn::Half<decltype(d16)> half;
  const Tag<std::int32_t> d;
  const Tag<float> df;
  const auto fields = Splat(d, hwy::SignMask<float>() | (p.magnitude_mask << p.mantissa_shift));
  for (std::size_t i = 0; i < a.count; i += hn::Lanes(d16)) {
    const auto magnitude = hn::And(LoadAt(d16, a.src, i), Splat(d16, p.magnitude_mask));
    if (HWY_UNLIKELY(!hn::AllFalse(d16, hn::Gt(magnitude, Splat(d16, p.max_finite))))) return i;
    const auto store = [&](std::size_t j) DTK_LAMBDA {
      const auto top = ShiftLeftBy(hn::PromoteTo(d, LoadAt(half, a.src, j)), p.sign_shift);
      const auto moved = ShiftRightBy(top, p.sign_shift - p.mantissa_shift);
      StoreAt(hn::Mul(hn::BitCast(df, hn::And(moved, fields)), hn::Set(df, p.scale)), df, a.dst, j);
    };
    store(i);
    store(i + hn::Lanes(d));
  }
  return a.count;
}

// The same for bytes, by way of a float16. Their subnormals are common, and multiplying float32
// subnormals is slow on many processors.
inline std::size_t DecodeFiniteBytes(const Args& args) {
  const auto p = args.Get<DecodeParams>();
  const Args a = args;
  const Tag<std::int8_t> d8;
  const Tag<std::uint8_t> du8;
  const Tag<std::int16_t> d16;
  const Tag<float> df;
  const auto fields = Splat(d16, 0x8000 | (p.magnitude_mask << p.mantissa_shift));
  for (std::size_t i = 0; i < a.count; i += hn::Lanes(d8)) {
    const auto codes = LoadAt(d8, a.src, i);
    auto magnitude = AsUnsigned(hn::And(codes, Splat(d8, p.magnitude_mask)));
    // Only the code of -0 keeps its top bit through Abs.
    if (p.nan_is_negative_zero)
      magnitude = hn::OrAnd(magnitude, AsUnsigned(hn::Abs(codes)), Splat(du8, 0x80));
    const auto excess = hn::SaturatedSub(magnitude, Splat(du8, p.max_finite));
    if (HWY_UNLIKELY(!hn::AllTrue(du8, hn::Eq(excess, hn::Zero(du8))))) return i;
    const auto store = [&](std::size_t j) DTK_LAMBDA {
      const auto wide = hn::PromoteTo(d16, LoadAt(hn::Half<decltype(d8)>(), a.src, j));
      const auto half =
          hn::BitCast(Tag<hwy::float16_t>(), hn::And(ShiftLeftBy(wide, p.mantissa_shift), fields));
      StoreAt(hn::Mul(hn::PromoteLowerTo(df, half), hn::Set(df, p.scale)), df, a.dst, j);
      StoreAt(hn::Mul(hn::PromoteUpperTo(df, half), hn::Set(df, p.scale)), df, a.dst,
              j + hn::Lanes(df));
    };
    store(i);
    store(i + hn::Lanes(d16));
  }
  return a.count;
}

}  // namespace loops

template <int kSrc, int kDst, int kVariant>
struct KernelFor<Op::kDecode, kSrc, kDst, kVariant> {
  using Loop = KernelOver<loops::DecodeAll<Uint<kSrc>, FloatOfBits<kDst>>, Uint<kDst>>;
};

template <>
struct KernelFor<Op::kDecodeQuick, 8, 32, 0> {
  using Loop = KernelOver<loops::DecodeFiniteBytes, std::uint8_t>;
};

template <>
struct KernelFor<Op::kDecodeQuick, 16, 32, 0> {
  using Loop = KernelOver<loops::DecodeFinite, std::uint16_t>;
};

#endif  // HWY_TARGET != HWY_SCALAR
}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
