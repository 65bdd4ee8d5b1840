// Default-mode conversions in few instructions, shaped so that compilers vectorize loops over
// them. Each equals the reference and falls back on it for formats that it does not cover.
// Values pass through float or double, but no rounding of the hardware's reaches a result, so
// the rounding mode, flush-to-zero and denormals-are-zero change nothing. Without the hints of
// DTYPEKIT_UNLIKELY, GCC moves float arithmetic into branches, and then cannot vectorize.
#ifndef DTYPEKIT_SCALARS_FAST_CONVERT_HPP_
#define DTYPEKIT_SCALARS_FAST_CONVERT_HPP_

#include <cstdint>
#include <type_traits>

#include "dtypekit/reference.hpp"
#include "dtypekit/scalars/traits.hpp"

#if defined(__F16C__) && !defined(__CUDACC__)
#define DTYPEKIT_HAS_F16C 1
#endif

namespace dtypekit::detail {

template <class T, DType kBuiltin>
inline constexpr bool kHasFormatOf = Traits<T>::kFormat == InfoOf(kBuiltin)->layout.part;

// The bit patterns of float or double.
template <class W>
struct Word {
  using Bits = typename Traits<W>::Bits;
  using Signed = std::make_signed_t<Bits>;
  static constexpr int kMantissaBits = Traits<W>::kFormat.mantissa_bits;
  static constexpr int kBias = Traits<W>::kFormat.bias;
  static constexpr Bits kSign = Traits<W>::kFormat.SignMask();
  static constexpr Bits kInfinity = Traits<W>::kFormat.InfinityCode();
  static constexpr Bits kNan = Traits<W>::kFormat.NanCode();

  static DTYPEKIT_CONSTEXPR Bits PowerOfTwo(int exponent) {
    return static_cast<Bits>(exponent + kBias) << kMantissaBits;
  }
  // For magnitudes. SSE2 compares only signed lanes.
  static DTYPEKIT_CONSTEXPR bool Greater(Bits a, Bits b) {
    return static_cast<Signed>(a) > static_cast<Signed>(b);
  }
  // Works under -ffinite-math-only too.
  static DTYPEKIT_CONSTEXPR bool IsNan(W x) {
#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
    return Greater(BitCast<Bits>(x) & ~kSign, kInfinity);
#else
    return __builtin_isnan(x);
#endif
  }
};

// Whether the codes of `narrow` are those of the IEEE format `wide`, less their last bits.
DTYPEKIT_CONSTEXPR bool IsPrefixOf(const Format& narrow, const Format& wide) {
  return narrow.nan == NanEncoding::kIeee && narrow.has_infinity && narrow.is_signed &&
         narrow.has_zero && narrow.exponent_bits == wide.exponent_bits &&
         narrow.bias == wide.bias && narrow.mantissa_bits <= wide.mantissa_bits;
}

// Whether `wide` has all of `narrow`'s binades as normal ones, with some to spare on both sides.
DTYPEKIT_CONSTEXPR bool LiesWellInside(const Format& narrow, const Format& wide) {
  return narrow.MinExponent() - narrow.mantissa_bits - 2 > wide.MinExponent() &&
         narrow.MaxExponent() + 3 < wide.MaxExponent();
}

template <class To, class From>
DTYPEKIT_CONSTEXPR To ConvertByReference(const From& value, const reference::Modes& modes = {}) {
  constexpr Format kTo = Traits<To>::kFormat;
  return FromParts<To>({reference::Encode(ExactOf(value), kTo, modes).bits, 0});
}

template <class T>
struct FloatTable {
  DTYPEKIT_CONSTEXPR FloatTable() {
    for (unsigned code = 0; code < sizeof(bits) / sizeof(bits[0]); ++code) {
      bits[code] = static_cast<std::uint32_t>(
          reference::Convert(code, Traits<T>::kFormat, Traits<float>::kFormat).bits);
    }
  }
  std::uint32_t bits[1U << Traits<T>::kFormat.width_bits] = {};
};
template <class T>
inline constexpr FloatTable<T> kFloatTable{};

#ifdef DTYPEKIT_HAS_F16C
// The builtins spare users the compile time of <immintrin.h>.
using Halves [[gnu::vector_size(16)]] = short;
using Floats [[gnu::vector_size(16)]] = float;
#endif

// The float or double W that equals `value`, a float all of whose values W has.
template <class W, class T>
DTYPEKIT_INLINE W Widen(const T& value) {
  using Wide = Word<W>;
  using Bits = typename Wide::Bits;
  constexpr Format kFrom = Traits<T>::kFormat;
  constexpr Format kWide = Traits<W>::kFormat;
  constexpr int kShift = Wide::kMantissaBits - kFrom.mantissa_bits;
  [[maybe_unused]] const Bits code = Traits<T>::ToBits(value) >> kFrom.PaddingBits();
  if constexpr (IsPrefixOf(kFrom, kWide)) {
    return BitCast<W>(static_cast<Bits>(code << kShift));
#ifdef DTYPEKIT_HAS_F16C
  } else if constexpr (std::is_same_v<W, float> && kHasFormatOf<T, DType::kFloat16>) {
    return __builtin_ia32_vcvtph2ps(Halves{static_cast<short>(code)})[0];
#endif
  } else if constexpr (std::is_same_v<W, float> && kHasFormatOf<T, DType::kFloat8E8m0fnu>) {
    // The code is float's exponent field. Both ends need the top mantissa bit: 2^-127 and NaN.
    const bool is_end = ((code + 1) & kFrom.NanCode()) < 2;
    return BitCast<W>(code << kShift | (is_end ? Bits{1} << (kShift - 1) : 0));
// With AVX-512, a loop would gather from the table, which is slower than the arithmetic below.
#if !defined(__CUDA_ARCH__) && !defined(__AVX512F__)
  } else if constexpr (std::is_same_v<W, float> && kFrom.width_bits <= 8) {
    return BitCast<W>(kFloatTable<T>.bits[Traits<T>::ToBits(value)]);
#endif
  } else if constexpr (std::is_same_v<W, double> && kIsLossless<T, float> &&
                       LiesWellInside(kFrom, Traits<float>::kFormat)) {
    return Widen<float>(value);
  } else if constexpr (IsPrefixOf(kFrom, Traits<float>::kFormat)) {
    // The hardware takes it from float to double, unless it is a subnormal that it might flush.
    const float narrow = Widen<float>(value);
    constexpr std::uint32_t kNumSubnormals = Word<float>::PowerOfTwo(kFrom.MinExponent()) - 1;
    const std::uint32_t magnitude = BitCast<std::uint32_t>(narrow) & ~Word<float>::kSign;
    if (DTYPEKIT_UNLIKELY(magnitude - 1 < kNumSubnormals)) return ConvertByReference<W>(value);
    return narrow;
  } else if constexpr (kFrom.has_zero && LiesWellInside(kFrom, kWide)) {
    // Raising the exponent field gives twice a normal value, but a subnormal plus min_normal.
    constexpr Bits kMinNormal = Wide::PowerOfTwo(kFrom.MinExponent());
    const Bits magnitude = code & static_cast<Bits>(kFrom.MagnitudeMask());
    const W raised = BitCast<W>(static_cast<Bits>((magnitude << kShift) + kMinNormal));
    const W half = raised * W{0.5};
    const W excess = half > BitCast<W>(kMinNormal) ? half : BitCast<W>(kMinNormal);
    Bits bits = BitCast<Bits>(raised - excess) & ~Wide::kSign;  // x - x is -0 when rounding down
    if (DTYPEKIT_UNLIKELY(Wide::Greater(magnitude, kFrom.MaxFiniteCode()))) {
      if constexpr (kFrom.nan == NanEncoding::kIeee && kFrom.has_infinity) {
        bits |= Wide::kInfinity;
      } else {
        bits =
            kFrom.has_infinity && magnitude == kFrom.InfinityCode() ? Wide::kInfinity : Wide::kNan;
      }
    }
    if (kFrom.nan == NanEncoding::kNegativeZero && code == kFrom.NanCode()) bits = Wide::kNan;
    constexpr int kSignShift = kWide.MagnitudeBits() - kFrom.MagnitudeBits();
    return BitCast<W>(static_cast<Bits>(bits | (code ^ magnitude) << kSignShift));
  } else {
    return ConvertByReference<W>(value);
  }
}

template <int kShift, class Bits>
DTYPEKIT_CONSTEXPR Bits ShiftToNearestEven(Bits bits) {
  return (bits + ((Bits{1} << (kShift - 1)) - 1) + ((bits >> kShift) & 1)) >> kShift;
}

// The code of `x` in a signed float T with a zero, whose values and ties are all normal in W.
template <class T, class W>
DTYPEKIT_INLINE auto RoundAcrossBinades(W x) {
  using Wide = Word<W>;
  using Bits = typename Wide::Bits;
  constexpr Format kTo = Traits<T>::kFormat;
  constexpr int kShift = Wide::kMantissaBits - kTo.mantissa_bits;
  constexpr Bits kMinNormal = Wide::PowerOfTwo(kTo.MinExponent());
  constexpr Bits kTopCode = kTo.has_infinity ? kTo.InfinityCode() : kTo.MaxFiniteCode();
  constexpr Bits kTop = (kTopCode << kShift) + Wide::PowerOfTwo(kTo.MinExponent() - 1);
  constexpr Bits kNanCode = kTo.HasNan() ? kTo.NanCode() : kTo.MaxFiniteCode();
  const Bits bits = BitCast<Bits>(x);

  // | mantissa of T | half | sticky | 0 ... 0 |
  constexpr Bits kLow = (Bits{1} << (kShift - 2)) - 1;
  const Bits magnitude = (bits | ((bits & kLow) + kLow)) & ~(Wide::kSign | kLow);
  // Doubling a normal value, or adding min_normal to a subnormal one, puts T's last place at bit
  // kShift in both. The sum is exact from half of T's smallest value up. Anything less can at
  // worst be rounded up to that half, a tie that goes to zero.
  const W y = BitCast<W>(magnitude);
  const W sum = y + (y > BitCast<W>(kMinNormal) ? y : BitCast<W>(kMinNormal));
  Bits code = ShiftToNearestEven<kShift>(BitCast<Bits>(sum) - kMinNormal);
  const bool is_nan = Wide::Greater(magnitude, Wide::kInfinity);
  if (DTYPEKIT_UNLIKELY(Wide::Greater(magnitude, kTop))) code = is_nan ? kNanCode : kTopCode;

  constexpr int kSignShift = Traits<W>::kFormat.MagnitudeBits() - kTo.MagnitudeBits();
  const Bits sign = (bits >> kSignShift) & static_cast<Bits>(kTo.SignMask());
  const bool is_unsigned = (!kTo.HasNegativeZero() && code == 0) || (!kTo.HasNan() && is_nan);
  return static_cast<Bits>(code | (sign & (is_unsigned ? 0 : ~Bits{0})));
}

// A float or double, rounded to the float T.
template <class T, class W>
DTYPEKIT_INLINE T NarrowToFloat(W x) {
  using Wide = Word<W>;
  using Bits = typename Wide::Bits;
  constexpr Format kTo = Traits<T>::kFormat;
  constexpr Format kWide = Traits<W>::kFormat;
  constexpr int kShift = Wide::kMantissaBits - kTo.mantissa_bits;
  [[maybe_unused]] const Bits bits = BitCast<Bits>(x);
  if constexpr (kTo == kWide) {
    return FromParts<T>({bits, 0});
  } else if constexpr (IsPrefixOf(kTo, kWide) && kTo.mantissa_bits > 0) {
    const Bits code = Wide::IsNan(x) ? Bits{kTo.NanCode()} : ShiftToNearestEven<kShift>(bits);
    return FromParts<T>({code << kTo.PaddingBits(), 0});
#ifdef DTYPEKIT_HAS_F16C
  } else if constexpr (std::is_same_v<W, float> && kHasFormatOf<T, DType::kFloat16>) {
    constexpr int kNearestEven = 0;  // and not the caller's mode
    const short code = __builtin_ia32_vcvtps2ph(Floats{x}, kNearestEven)[0];
    return FromParts<T>({static_cast<std::uint16_t>(code), 0});
#endif
  } else if constexpr (std::is_same_v<W, float> && kHasFormatOf<T, DType::kFloat8E8m0fnu>) {
    // Ties go up. The lowest one, 1.5 * 2^-127, is subnormal; negative values lie below it.
    constexpr Bits kHalf = Bits{1} << (kShift - 1);
    constexpr Bits kMax = kTo.MaxFiniteCode();
    Bits code = (bits + kHalf) >> kShift;
    code -= code > kMax ? 1 : 0;
    code = Wide::Greater(kHalf + kHalf / 2, bits) ? 0 : code;
    return FromParts<T>({Wide::IsNan(x) ? Bits{kTo.NanCode()} : code, 0});
  } else if constexpr (kTo.is_signed && kTo.has_zero && LiesWellInside(kTo, kWide) &&
                       kTo.mantissa_bits > 0 && kTo.MaxFiniteCode() >> kTo.mantissa_bits > 0 &&
                       2 * kTo.mantissa_bits + 3 <= Wide::kMantissaBits) {
    return FromParts<T>({RoundAcrossBinades<T>(x) << kTo.PaddingBits(), 0});
  } else {
    // Any other format, as long as the value is normal on both sides and below the top binade.
    constexpr int kLowest =
        kTo.MinExponent() > 1 - Wide::kBias ? kTo.MinExponent() : 1 - Wide::kBias;
    constexpr int kHighest = kTo.MaxExponent() < Wide::kBias ? kTo.MaxExponent() : Wide::kBias;
    if constexpr (kShift > 0 && kLowest < kHighest) {
      constexpr Bits kStart = Wide::PowerOfTwo(kLowest);
      constexpr Bits kStartCode = static_cast<Bits>(kLowest + kTo.bias) << kTo.mantissa_bits;
      const Bits offset = (kTo.is_signed ? bits & ~Wide::kSign : bits) - kStart;
      if (!DTYPEKIT_UNLIKELY(offset >= Wide::PowerOfTwo(kHighest) - kStart)) {
        // Without a mantissa the significand is 1, which is odd, so that ties go up.
        const Bits steps = kTo.mantissa_bits > 0 ? ShiftToNearestEven<kShift>(offset)
                                                 : (offset + (Bits{1} << (kShift - 1))) >> kShift;
        const std::uint64_t sign = (bits & Wide::kSign) != 0 ? kTo.SignMask() : 0;
        return FromParts<T>({(sign | (kStartCode + steps)) << kTo.PaddingBits(), 0});
      }
    }
    return ConvertByReference<T>(x);
  }
}

// The narrowest native integer, from int up, for the values of the integer or bool T.
template <class T>
using IntFor = std::conditional_t<Traits<T>::kFormat.MaxInteger() <= LowBits(31), std::int32_t,
                                  std::conditional_t<Traits<T>::kFormat.MaxInteger() <= LowBits(63),
                                                     std::int64_t, std::uint64_t>>;

template <class T>
DTYPEKIT_CONSTEXPR IntFor<T> IntegerOf(const T& value) {
  if constexpr (std::is_integral_v<T>) {
    return value;
  } else if constexpr (Traits<T>::kFormat.IsBool()) {
    return Traits<T>::ToBits(value) != 0 ? 1 : 0;
  } else {
    using Bits = std::make_unsigned_t<IntFor<T>>;
    constexpr Bits kSign = Traits<T>::kFormat.MinMagnitude();
    return static_cast<IntFor<T>>((Traits<T>::ToBits(value) ^ kSign) - kSign);
  }
}

// Keeps the low bits.
template <class T, class Int>
DTYPEKIT_CONSTEXPR T FromInteger(Int value) {
  return FromParts<T>({static_cast<std::uint64_t>(value), 0});
}

// A native number, truncated and saturated to the integer T.
template <class T, class N>
DTYPEKIT_INLINE T NarrowToInt(N x) {
  constexpr Format kTo = Traits<T>::kFormat;
  constexpr auto kMax = static_cast<IntFor<T>>(kTo.MaxInteger());
  constexpr auto kMin = static_cast<IntFor<T>>(0 - kTo.MinMagnitude());
  if constexpr (std::is_same_v<N, float> && kTo.width_bits <= 16) {
    // Clamping the bits, and not the float, leaves no branch that stops a loop from vectorizing.
    using Wide = Word<N>;
    constexpr std::uint32_t kEnd = Wide::PowerOfTwo(kTo.width_bits);
    const std::uint32_t bits = BitCast<std::uint32_t>(x);
    const std::uint32_t magnitude = bits & ~Wide::kSign;
    const std::uint32_t kept = Wide::Greater(magnitude, Wide::kInfinity) ? 0 : ~std::uint32_t{0};
    const std::uint32_t clamped = Wide::Greater(magnitude, kEnd) ? kEnd : magnitude;
    return NarrowToInt<T>(
        static_cast<std::int32_t>(BitCast<N>((clamped | (bits ^ magnitude)) & kept)));
  } else if constexpr (std::is_floating_point_v<N>) {
    constexpr N kEnd = BitCast<N>(Word<N>::PowerOfTwo(BitWidth(kTo.MaxInteger())));
    if (Word<N>::IsNan(x)) return FromInteger<T>(0);
    if (x >= kEnd) return FromInteger<T>(kMax);
    return FromInteger<T>(x <= static_cast<N>(kMin) ? kMin : static_cast<IntFor<T>>(x));
  } else {
    constexpr Format kFrom = Traits<N>::kFormat;
    if constexpr (kFrom.MaxInteger() > kTo.MaxInteger()) {
      x = x > static_cast<N>(kMax) ? static_cast<N>(kMax) : x;
    }
    if constexpr (kFrom.MinMagnitude() > kTo.MinMagnitude()) {
      x = x < static_cast<N>(kMin) ? static_cast<N>(kMin) : x;
    }
    return FromInteger<T>(x);
  }
}

// float if that has every value of the real type T, and otherwise double.
template <class T>
using FloatFor = std::conditional_t<kIsLossless<T, float>, float, double>;

// Between any two real types, in the default modes.
template <class To, class From>
DTYPEKIT_INLINE To ConvertReal(const From& value) {
  constexpr Format kFrom = Traits<From>::kFormat;
  constexpr Format kTo = Traits<To>::kFormat;
  if (__builtin_is_constant_evaluated()) return ConvertByReference<To>(value);
  if constexpr (kFrom == kTo && !kFrom.IsCodebook()) {
    return FromParts<To>(ToParts(value));
  } else if constexpr (kTo.IsBool()) {
    return FromInteger<To>(!ExactOf(value).IsZero());
  } else if constexpr (kTo.IsFixed() || kTo.IsCodebook()) {
    return ConvertByReference<To>(value);
  } else if constexpr (kFrom.IsCodebook()) {
    constexpr const Codebook& kCodebook = *kFrom.codebook;
    return ConvertReal<To>(BitCast<float>(kCodebook.values[Traits<From>::ToBits(value)]));
  } else if constexpr (kFrom.IsFixed()) {
    using W = FloatFor<From>;
    constexpr W kUnit = BitCast<W>(Word<W>::PowerOfTwo(-kFrom.fraction_bits));
    return ConvertReal<To>(static_cast<W>(IntegerOf(value)) * kUnit);
  } else if constexpr (kFrom.IsFloat()) {
    using W = std::conditional_t<kTo.width_bits == 64 && kTo.IsFloat(), double, FloatFor<From>>;
    if constexpr (kTo.IsFloat()) {
      return NarrowToFloat<To>(Widen<W>(value));
    } else {
      return NarrowToInt<To>(Widen<W>(value));
    }
  } else if constexpr (kTo.IsInt()) {
    return NarrowToInt<To>(IntegerOf(value));
  } else if constexpr (kIsLossless<From, double>) {
    using W = std::conditional_t<kTo.width_bits == 64, double, FloatFor<From>>;
    return NarrowToFloat<To>(static_cast<W>(IntegerOf(value)));
  } else {
    // A double has the integers up to 2^53.
    constexpr std::uint64_t kEnd = std::uint64_t{1} << (Word<double>::kMantissaBits + 1);
    const auto bits = static_cast<std::uint64_t>(IntegerOf(value));
    if (DTYPEKIT_UNLIKELY(kFrom.is_signed ? bits + kEnd > 2 * kEnd : bits > kEnd)) {
      return ConvertByReference<To>(value);
    }
    return NarrowToFloat<To>(static_cast<double>(static_cast<std::int64_t>(bits)));
  }
}

}  // namespace dtypekit::detail

#endif  // DTYPEKIT_SCALARS_FAST_CONVERT_HPP_
