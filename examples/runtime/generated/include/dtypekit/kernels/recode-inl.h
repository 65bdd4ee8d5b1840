// Converts codes within registers, between formats that are known at compile time. A *Conversion*
// is a type with the constants kFrom, kTo and kModes; the modes are resolved.

#if defined(DTYPEKIT_KERNELS_RECODE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DTYPEKIT_KERNELS_RECODE_INL_H_
#undef DTYPEKIT_KERNELS_RECODE_INL_H_
#else
#define DTYPEKIT_KERNELS_RECODE_INL_H_
#endif

#include <type_traits>

#include "dtypekit/kernels/decode-inl.h"
#include "dtypekit/kernels/encode-inl.h"
#include "dtypekit/kernels/search-inl.h"
#include "dtypekit/kernels/search_tree.hpp"
#include "dtypekit/kernels/to_int-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {
#if HWY_TARGET != HWY_SCALAR

// Whether ToFloats and FromFloats can pass values through `hub`, which is float32 or float64.
constexpr bool CanPassThrough(const Format& from, const Format& hub, const Format& to,
                              const reference::Modes& modes) {
  if (from.width_bits > hub.width_bits || to.width_bits > hub.width_bits) return false;
  const bool decodes =
      from.IsFloat() ? from == hub || MakeDecodeParams(from, hub)
                     : IsLossless(from, hub) ||
                           (from.IsInt() && to == hub && modes.rounding == Rounding::kNearestEven);
  if (!decodes || !to.IsFloat()) return decodes;
  if (to == hub) return modes.overflow != Overflow::kSaturate || !from.has_infinity;
  return MakeEncodeParams(hub, hub.width_bits, to, modes).has_value();
}

// The narrowest lanes in which Recode works, or 0 if there are none.
template <class Conversion>
constexpr int WorkBits() {
  constexpr Format kFrom = Conversion::kFrom;
  constexpr Format kTo = Conversion::kTo;
  if (kFrom.IsIntegral() && kTo.IsInt()) {
    const int bits = PaddedBits(HWY_MAX(kFrom.width_bits, kTo.width_bits));
    return kFrom.width_bits % 8 == 0 || (kFrom.width_bits == 4 && bits == 8) ? bits
                                                                             : HWY_MAX(bits, 32);
  }
  if (CanPassThrough(kFrom, kFloat32, kTo, Conversion::kModes)) return 32;
  return CanPassThrough(kFrom, kFloat64, kTo, Conversion::kModes) ? 64 : 0;
}

// The integers that codes stand for, in two's complement. V is unsigned.
template <class Conversion, class V>
HWY_INLINE V ToIntegers(V codes) {
  constexpr Format kFrom = Conversion::kFrom;
  constexpr int kUnusedBits = kBitsOf<hn::TFromV<V>> - kFrom.width_bits;
  const hn::DFromV<V> d;
  if constexpr (kFrom.IsBool()) {
    return hn::Min(codes, Splat(d, 1));
  } else if constexpr (kFrom.is_signed && kUnusedBits > 0) {
    const V sign = Splat(d, kFrom.MinMagnitude());
    return hn::Sub(hn::Xor(codes, sign), sign);
  } else {
    return codes;
  }
}

// The target's codes for integers from -kMinMagnitude to kMax.
template <class Conversion, std::uint64_t kMinMagnitude, std::uint64_t kMax, class V>
HWY_INLINE V FromIntegers(V x) {
  constexpr Format kTo = Conversion::kTo;
  const hn::DFromV<V> d;
  if constexpr (Conversion::kModes.overflow != Overflow::kWrap) {
    if constexpr (kMinMagnitude > kTo.MinMagnitude())
      x = AsUnsigned(hn::Max(AsSigned(x), AsSigned(Splat(d, 0 - kTo.MinMagnitude()))));
    if constexpr (kMax > kTo.MaxInteger() && kMinMagnitude > 0) {
      x = AsUnsigned(hn::Min(AsSigned(x), AsSigned(Splat(d, kTo.MaxInteger()))));
    } else if constexpr (kMax > kTo.MaxInteger()) {
      x = hn::Min(x, Splat(d, kTo.MaxInteger()));
    }
  }
  return hn::And(x, Splat(d, LowBits(kTo.width_bits)));
}

// Every value of a narrow format, with room to load a whole vector.
template <class Conversion, class Float>
struct ValueTable {
  constexpr ValueTable() {
    for (std::uint64_t code = 0; code <= LowBits(Conversion::kFrom.width_bits); ++code) {
      bits[code] = static_cast<Uint<kBitsOf<Float>>>(
          reference::Convert(code, Conversion::kFrom, sizeof(Float) == 4 ? kFloat32 : kFloat64)
              .bits);
    }
  }
  Uint<kBitsOf<Float>> bits[Codebook::kMaxSize] = {};
};

template <class Conversion, class V>
HWY_INLINE auto ToFloats(V codes) {
  const hn::DFromV<V> d;
  const hn::RebindToFloat<decltype(d)> df;
  using Float = LaneOf<decltype(df)>;
  constexpr Format kFrom = Conversion::kFrom;
  constexpr Format kHub = sizeof(Float) == 4 ? kFloat32 : kFloat64;
  // A table in two registers still beats decoding a float, but not converting an integer.
  constexpr std::size_t kEntries = (kFrom.IsFloat() ? 2 : 1) * d.MaxLanes();
  if constexpr (kFrom.IsCodebook() ||
                (LowBits(kFrom.width_bits) < kEntries && !HWY_TARGET_IS_SVE)) {
    static constexpr ValueTable<Conversion, Float> kTable;
    return hn::BitCast(df, LookUpLanes(d, kTable.bits, LowBits(kFrom.width_bits) + 1, codes));
  } else if constexpr (!kFrom.IsFloat()) {
    const V units = ToIntegers<Conversion>(codes);
    constexpr bool kFitsSigned = kFrom.is_signed || kFrom.width_bits < kHub.width_bits;
    const auto x = kFitsSigned ? hn::ConvertTo(df, AsSigned(units)) : hn::ConvertTo(df, units);
    constexpr auto kUnit = TwoTo<Float>(-kFrom.fraction_bits);
    return kFrom.IsFixed() ? hn::Mul(x, hn::Set(df, kUnit)) : x;
  } else if constexpr (kFrom.IsIeee() && kFrom.exponent_bits == kHub.exponent_bits &&
                       kFrom.bias == kHub.bias) {
    return hn::BitCast(df, hn::ShiftLeft<kHub.mantissa_bits - kFrom.mantissa_bits>(
                               hn::ShiftRight<kFrom.PaddingBits()>(codes)));
  } else {
    constexpr DecodeParams kParams = *MakeDecodeParams(kFrom, kHub);
    return hn::BitCast(df, DecodeFloats(kParams, codes));
  }
}

template <class Conversion, class V>
HWY_INLINE auto FromFloats(V x) {
  const hn::DFromV<V> df;
  const hn::RebindToUnsigned<decltype(df)> d;
  using Float = hn::TFromV<V>;
  constexpr Format kTo = Conversion::kTo;
  constexpr Format kHub = sizeof(Float) == 4 ? kFloat32 : kFloat64;
  constexpr reference::Modes kModes = Conversion::kModes;
  constexpr bool kIsPlain =
      kModes.rounding == Rounding::kNearestEven && kModes.overflow == Overflow::kNonfinite;
  if constexpr (kTo == kHub) {
    return AsUnsigned(x);
  } else if constexpr (kTo.IsBool()) {
    return hn::Min(hn::ShiftLeft<1>(AsUnsigned(x)), Splat(d, 1));
  } else if constexpr (kTo.IsCodebook()) {
    static constexpr auto kParams = SearchTree<Float>::Make(kTo, kModes);
    return Search<Rounder::kThreshold>(kParams, x, nullptr, 0);
  } else if constexpr (kIsPlain && kTo == kFloat16 && kHub == kFloat32 && kHasFloat16) {
    return hn::PromoteTo(d,
                         hn::BitCast(hn::Rebind<std::uint16_t, decltype(d)>(),
                                     hn::DemoteTo(hn::Rebind<hwy::float16_t, decltype(d)>(), x)));
  } else if constexpr (kIsPlain && kTo == kBfloat16 && kHub == kFloat32) {
    const auto rounded =
        RoundNearestEven(hn::ShiftRight<16>(AsUnsigned(x)), hn::ShiftLeft<16>(AsUnsigned(x)));
    return hn::IfThenElse(hn::RebindMask(d, hn::IsNaN(x)), Splat(d, kTo.NanCode()), rounded);
  } else if constexpr (kTo.IsFloat()) {
    constexpr EncodeParams kParams = *MakeEncodeParams(kHub, kHub.width_bits, kTo, kModes);
    return hn::ShiftLeft<kTo.PaddingBits()>(
        Encode<ChooseRounder(kModes.rounding, kTo), kParams.irregular>(kParams, AsUnsigned(x),
                                                                       hn::Zero(d)));
  } else {
    constexpr auto kUnits = TwoTo<Float>(kTo.fraction_bits);
    constexpr bool kWraps = kModes.overflow == Overflow::kWrap;
    if constexpr (kTo.IsFixed()) x = hn::Mul(x, hn::Set(df, kUnits));
    if constexpr (kWraps || kModes.rounding != Rounding::kTowardZero)
      x = Integral<kModes.rounding>(df, x, nullptr, 0);
    if constexpr (kWraps) {
      constexpr auto kModulus = TwoTo<double>(kHub.width_bits);
      x = WrapIntegral(x, kModulus);
    }
    if constexpr (!kWraps && !kTo.is_signed && kTo.width_bits == kHub.width_bits) {
      return hn::ConvertTo(d, ZeroIfNan(x));
    } else {
      constexpr Format kLane = IntFormat(kHub.width_bits, true);
      return FromIntegers<Conversion, kLane.MinMagnitude(), kLane.MaxInteger()>(
          AsUnsigned(hn::ConvertTo(hn::RebindToSigned<decltype(d)>(), ZeroIfNan(x))));
    }
  }
}

// V has unsigned lanes of WorkBits.
template <class Conversion, class V>
HWY_INLINE V Recode(V codes) {
  constexpr Format kFrom = Conversion::kFrom;
  if constexpr (kFrom.IsIntegral() && Conversion::kTo.IsInt()) {
    return FromIntegers<Conversion, kFrom.MinMagnitude(), kFrom.MaxInteger()>(
        ToIntegers<Conversion>(codes));
  } else {
    return FromFloats<Conversion>(ToFloats<Conversion>(codes));
  }
}

// The float16 that a float of one byte is a power of two away from. The 16-bit lanes of `codes`
// are sign-extended, and MakeQuickDecodeParams must accept the format.
template <class Conversion, class V>
HWY_INLINE V ToScaledFloat16(V codes) {
  constexpr Format kFrom = Conversion::kFrom;
  constexpr int kShift = kFloat16.mantissa_bits - kFrom.mantissa_bits;
  const hn::DFromV<V> d;
  const V moved = hn::ShiftLeft<kShift>(codes);
  if constexpr (kFrom.IsIeee() && kFrom.exponent_bits == kFloat16.exponent_bits) {
    return moved;
  } else if constexpr (kFrom.exponent_bits == 4 && kFrom.nan == NanEncoding::kAllOnes &&
                       !kFrom.has_infinity) {
    // The top bit of the exponent holds a copy of the sign, and must be set for NaN alone, which is
    // the one code that carries into it.
    return hn::Xor(moved, hn::And(hn::Add(moved, Splat(d, 1 << kShift)), Splat(d, 0x4000)));
  } else {
    const V sign = hn::And(codes, Splat(d, kFloat16.SignMask()));
    const V magnitude = hn::And(codes, Splat(d, kFrom.MagnitudeMask()));
    V half = hn::ShiftLeft<kShift>(magnitude);
    if constexpr (kFrom.MaxFiniteCode() < kFrom.MagnitudeMask())
      half = hn::IfThenElse(hn::Gt(magnitude, Splat(d, kFrom.MaxFiniteCode())),
                            Splat(d, kFloat16.NanCode()), half);
    if constexpr (kFrom.has_infinity)
      half = hn::IfThenElse(hn::Eq(magnitude, Splat(d, kFrom.InfinityCode())),
                            Splat(d, kFloat16.InfinityCode()), half);
    if constexpr (kFrom.nan == NanEncoding::kNegativeZero)
      half = hn::IfThenElse(hn::Eq(codes, Splat(d, -128)), Splat(d, kFloat16.NanCode()), half);
    return hn::Or(half, sign);
  }
}

#endif  // HWY_TARGET != HWY_SCALAR
}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
