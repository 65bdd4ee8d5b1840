// Kernels that round to integers, to float64 or to odd.

#if defined(DTYPEKIT_KERNELS_LOOPS_ROUND_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DTYPEKIT_KERNELS_LOOPS_ROUND_INL_H_
#undef DTYPEKIT_KERNELS_LOOPS_ROUND_INL_H_
#else
#define DTYPEKIT_KERNELS_LOOPS_ROUND_INL_H_
#endif

#include "dtypekit/kernels/fused-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {
#if HWY_TARGET != HWY_SCALAR

namespace loops {

template <class Float>
std::size_t Scale(const Args& args) {
  const Tag<Float> d;
  const auto exponent = args.Get<Bits>().first << hwy::MantissaBits<Float>();
  const auto factor = hn::BitCast(
      d, hn::Add(AsUnsigned(Splat(d, 1)), Splat(Tag<Uint<kBitsOf<Float>>>(), exponent)));
  return StoreAll(d, args, [&](const std::uint8_t* src, std::size_t i) DTK_LAMBDA {
    return hn::Mul(LoadAt(d, src, i), factor);
  });
}

template <class Float, Rounding kRounding>
std::size_t RoundToInteger(const Args& args) {
  const double modulus = args.Get<WrapParams>().modulus;
  const std::uint16_t* const noise = args.noise;
  const Tag<Float> d;
  const auto integral = [&](const std::uint8_t* src, std::size_t i) DTK_LAMBDA {
    return Integral<kRounding>(d, LoadAt(d, src, i), noise, i);
  };
  if (modulus == 0) return StoreAll(d, args, integral);
  return StoreAll(d, args, [&](const std::uint8_t* src, std::size_t i) DTK_LAMBDA {
    return WrapIntegral(integral(src, i), modulus);
  });
}

template <bool kSigned, Rounder kRounder>
std::size_t RoundInt64(const Args& args) {
  const auto p = args.Get<RounderParams>();
  const std::uint16_t* const noise = args.noise;
  const Tag<std::uint64_t> d;
  const Tag<double> df;
  constexpr int kMantissaBits = hwy::MantissaBits<double>();
  // Exact below 2^52: in that binade, the mantissa field counts units.
  const auto small_to_double = [&](auto v) DTK_LAMBDA {
    const auto binade = hn::Set(df, hwy::MantissaEnd<double>());
    return hn::BitCast(d, hn::Sub(hn::Or(hn::BitCast(df, v), binade), binade));
  };
  return StoreAll(d, args, [&](const std::uint8_t* src, std::size_t i) DTK_LAMBDA {
    const auto x = LoadAt(d, src, i);
    const auto negative = kSigned ? SpreadSign(x) : hn::Zero(d);
    const auto magnitude = hn::Sub(hn::Xor(x, negative), negative);
    const auto excess = hn::ShiftRight<kMantissaBits>(magnitude);
    auto bits = small_to_double(magnitude);
    const auto is_small = hn::Eq(excess, hn::Zero(d));
    if (!hn::AllTrue(d, is_small)) {
      // The exponent of `excess` is the number of bits to drop.
      const auto field =
          hn::ShiftRight<kMantissaBits>(small_to_double(hn::Or(excess, Splat(d, 1))));
      const auto shift = hn::Sub(field, Splat(d, hwy::MaxExponentField<double>() / 2));
      const auto fraction = hn::Shl(hn::ShiftLeft<1>(magnitude), hn::Sub(Splat(d, 63), shift));
      const auto units = Round<kRounder>(p, hn::Shr(magnitude, shift), fraction, negative,
                                         LoadNoise<kRounder>(d, noise, i));
      const auto exponent =
          hn::ShiftLeft<kMantissaBits>(hn::Add(field, Splat(d, kMantissaBits - 1)));
      bits = hn::IfThenElse(is_small, bits, hn::Add(units, exponent));
    }
    return hn::Or(bits, hn::ShiftLeft<63>(negative));
  });
}

}  // namespace loops

template <int kSrc, int kDst, int kVariant>
struct KernelFor<Op::kScale, kSrc, kDst, kVariant> {
  using Loop = KernelOver<loops::Scale<FloatOfBits<kSrc>>, Uint<kSrc>>;
};

template <int kSrc, int kDst, int kVariant>
struct KernelFor<Op::kRoundToInteger, kSrc, kDst, kVariant> {
  using Loop = KernelOver<loops::RoundToInteger<FloatOfBits<kSrc>, static_cast<Rounding>(kVariant)>,
                          Uint<kSrc>>;
};

template <int kSrc, int kDst, int kVariant>
struct KernelFor<Op::kRoundInt64, kSrc, kDst, kVariant> {
  using Loop = KernelOver<loops::RoundInt64<true, static_cast<Rounder>(kVariant)>, double>;
};

template <int kSrc, int kDst, int kVariant>
struct KernelFor<Op::kRoundUint64, kSrc, kDst, kVariant> {
  using Loop = KernelOver<loops::RoundInt64<false, static_cast<Rounder>(kVariant)>, double>;
};

template <int kSrc, int kDst, int kVariant>
struct KernelFor<Op::kSticky, kSrc, kDst, kVariant> {
  using Loop = KernelOver<
      Fused<std::conditional_t<kVariant == Variant(StickySource::kInt), Int<kSrc>, Uint<kSrc>>,
            Sticky32>,
      float>;
};

template <int kDst>
struct KernelFor<Op::kSticky, 64, kDst, Variant(StickySource::kFloat)> {
  using Loop = KernelOver<Fused<double, Sticky32>, float>;
};

#endif  // HWY_TARGET != HWY_SCALAR
}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
