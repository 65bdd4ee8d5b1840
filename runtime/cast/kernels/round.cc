// Kernels that round to integers, to float64 or to odd.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cast/kernels/round.cc"
#include <hwy/foreach_target.h>

#include "cast/kernels/fused-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {
namespace {
#if HWY_TARGET == HWY_SCALAR
void AddRoundKernels(Catalog& /*catalog*/) {}
#else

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

template <class Float, Rounding kRounding>
std::size_t RoundToInteger(const Args& args) {
  const double modulus = args.Get<WrapParams>().modulus;
  const std::uint16_t* const noise = args.noise;
  const Tag<Float> d;
  const auto integral = [&](const std::uint8_t* src, std::size_t i) DTK_LAMBDA {
    return Integral<kRounding>(d, LoadAt(d, src, i), noise, i);
  };
  if (modulus == 0) return StoreAll(d, args, integral);

  // Wraps into the signed range. Each step is exact, and an infinity becomes NaN, later 0.
  return StoreAll(d, args, [&](const std::uint8_t* src, std::size_t i) DTK_LAMBDA {
    const auto x = integral(src, i);
    if (HWY_LIKELY(hn::AllTrue(d, hn::Lt(hn::Abs(x), Splat(d, modulus / 2))))) return x;
    const auto turns = hn::Round(hn::Mul(x, Splat(d, 1 / modulus)));
    const auto rest = hn::NegMulAdd(turns, Splat(d, modulus), x);
    return hn::IfThenElse(hn::Eq(rest, Splat(d, modulus / 2)), Splat(d, -modulus / 2), rest);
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

template <class Float, Rounding... kRoundings>
void AddRoundToInteger(Catalog& catalog) {
  (Add<Float>(catalog,
              {Op::kRoundToInteger, kBitsOf<Float>, kBitsOf<Float>, static_cast<int>(kRoundings)},
              RoundToInteger<Float, kRoundings>),
   ...);
}

template <class... Floats>
void AddRoundToIntegers(Catalog& catalog) {
  using enum Rounding;
  (AddRoundToInteger<Floats, kNearestEven, kNearestAway, kTowardZero, kUp, kDown, kOdd,
                     kStochastic>(catalog),
   ...);
}

template <class... Sources>
void AddSticky(Catalog& catalog) {
  using enum StickySource;
  (Add<float>(catalog,
              {Op::kSticky, kBitsOf<Sources>, 32,
               static_cast<int>(hwy::IsFloat<Sources>()    ? kFloat
                                : hwy::IsSigned<Sources>() ? kInt
                                                           : kUint)},
              Fused<Sources, Sticky32>),
   ...);
}

void AddRoundKernels(Catalog& catalog) {
  AddRoundToIntegers<float, double>(catalog);
  AddSticky<std::int32_t, std::uint32_t, std::int64_t, std::uint64_t, double>(catalog);
  ForEachRounder([&]<Rounder kRounder>() HWY_ATTR {
    const int variant = static_cast<int>(kRounder);
    Add<double>(catalog, {Op::kRoundInt64, 64, 64, variant}, RoundInt64<true, kRounder>);
    Add<double>(catalog, {Op::kRoundUint64, 64, 64, variant}, RoundInt64<false, kRounder>);
  });
}

#endif
}  // namespace
}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace dtypekit::internal {
DTK_EXPORT_KERNELS(AddRoundKernels)
}  // namespace dtypekit::internal
#endif
