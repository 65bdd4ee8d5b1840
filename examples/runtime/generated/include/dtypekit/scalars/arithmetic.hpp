// Arithmetic that rounds once, and comparison by exact value.
#ifndef DTYPEKIT_SCALARS_ARITHMETIC_HPP_
#define DTYPEKIT_SCALARS_ARITHMETIC_HPP_

#include <cstdint>
#include <type_traits>

#include "dtypekit/scalars/convert.hpp"

namespace dtypekit::detail {

enum class Operation : std::uint8_t { kAdd, kSubtract, kMultiply, kDivide };

// Sums and quotients end in a sticky bit far beyond the precision of any scalar class, so
// they round as the true result does. Special values follow IEEE 754.

// For significands of up to 32 bits.
DTYPEKIT_CONSTEXPR Exact Product(const Exact& a, const Exact& b) {
  const bool negative = a.negative != b.negative;
  if (a.IsNan() || b.IsNan()) return {Exact::Class::kNan};
  if (a.IsInfinity() || b.IsInfinity()) {
    return {a.IsZero() || b.IsZero() ? Exact::Class::kNan : Exact::Class::kInfinity, negative};
  }
  return {Exact::Class::kFinite, negative, a.significand * b.significand, a.exponent + b.exponent};
}

// For significands of up to 32 bits.
DTYPEKIT_CONSTEXPR Exact Quotient(const Exact& a, const Exact& b) {
  const bool negative = a.negative != b.negative;
  if (a.IsNan() || b.IsNan() || (a.IsInfinity() && b.IsInfinity()) || (a.IsZero() && b.IsZero())) {
    return {Exact::Class::kNan};
  }
  if (a.IsInfinity() || b.IsZero()) return {Exact::Class::kInfinity, negative};
  if (b.IsInfinity() || a.IsZero()) return {Exact::Class::kFinite, negative};
  // Two steps of long division give 32 bits or more, and then 16.
  const Exact top = Normalized(a, 63);
  const Exact bottom = Normalized(b, 31);
  const std::uint64_t rest = (top.significand % bottom.significand) << 16;
  const std::uint64_t digits = (top.significand / bottom.significand) << 16 |
                               rest / bottom.significand | (rest % bottom.significand != 0 ? 1 : 0);
  return {Exact::Class::kFinite, negative, digits, top.exponent - bottom.exponent - 16};
}

template <class T>
DTYPEKIT_CONSTEXPR T Rounded(const Exact& value) {
  constexpr Format kFormat = Traits<T>::kFormat;
  return FromParts<T>({reference::Encode(value, kFormat).bits, 0});
}

DTYPEKIT_CONSTEXPR Exact ApplyExactly(Operation operation, const Exact& a, const Exact& b) {
  if (operation == Operation::kMultiply) return Product(a, b);
  if (operation == Operation::kDivide) return Quotient(a, b);
  return Sum(a, operation == Operation::kAdd ? b : Negated(b));
}

template <Operation kOperation, class A, class B>
DTYPEKIT_CONSTEXPR auto ApplyNatively(A a, B b) {
  if constexpr (kOperation == Operation::kAdd) return a + b;
  if constexpr (kOperation == Operation::kSubtract) return a - b;
  if constexpr (kOperation == Operation::kMultiply) return a * b;
  if constexpr (kOperation == Operation::kDivide) return a / b;
}

// With twice the digits and two more, a result in `wide` lies on the same side of each of
// `narrow`'s ties as the true one, in any rounding mode, provided that it is a normal number.
DTYPEKIT_CONSTEXPR bool HasTwiceTheDigits(const Format& wide, const Format& narrow) {
  return 2 * narrow.mantissa_bits + 3 <= wide.mantissa_bits;
}

DTYPEKIT_CONSTEXPR bool CanComputeIn(const Format& narrow, const Format& wide) {
  const int highest = narrow.MaxExponent() + 1;
  const int lowest = narrow.MinExponent() - narrow.mantissa_bits;
  const int reach = highest > -lowest ? highest : -lowest;
  return HasTwiceTheDigits(wide, narrow) && 2 * reach < -wide.MinExponent();
}

template <class W, Operation kOperation, class T>
DTYPEKIT_INLINE T ApplyIn(const T& a, const T& b) {
  using Bits = typename Word<W>::Bits;
  const W x = Widen<W>(a);
  const W y = Widen<W>(b);
  Bits bits = BitCast<Bits>(ApplyNatively<kOperation>(x, y));
  if constexpr (kOperation == Operation::kAdd || kOperation == Operation::kSubtract) {
    // When rounding down, x - x gives -0. Only the sum of two negative zeros may be that.
    const Bits addend = kOperation == Operation::kAdd ? BitCast<Bits>(y) : ~BitCast<Bits>(y);
    bits &= bits == Word<W>::kSign ? BitCast<Bits>(x) & addend : ~Bits{0};
  }
  return NarrowToFloat<T>(BitCast<W>(bits));
}

template <Operation kOperation, class T>
DTYPEKIT_INLINE T ApplyToFloats(const T& a, const T& b) {
  constexpr Format kFormat = Traits<T>::kFormat;
  static_assert(kFormat.mantissa_bits < 32, "compute with this format as double");
  using W = std::conditional_t<CanComputeIn(kFormat, Traits<float>::kFormat), float, double>;
  if constexpr (CanComputeIn(kFormat, Traits<W>::kFormat)) {
    if (!__builtin_is_constant_evaluated()) return ApplyIn<W, kOperation>(a, b);
  }
  return Rounded<T>(ApplyExactly(kOperation, ExactOf(a), ExactOf(b)));
}

// For a format with float's range, such as bfloat16, float does as well as double unless a number
// is subnormal. An overflow that stops at the largest float still rounds to infinity.
template <Operation kOperation, class T>
DTYPEKIT_INLINE T ApplyToTruncatedFloats(const T& a, const T& b) {
  if (!__builtin_is_constant_evaluated()) {
    // No result is subnormal if each operand is 0 or at least 2^-63, and a divisor at most 2^63.
    using Wide = Word<float>;
    const std::uint32_t x = BitCast<std::uint32_t>(Widen<float>(a)) << 1;
    const std::uint32_t y = BitCast<std::uint32_t>(Widen<float>(b)) << 1;
    constexpr std::uint32_t kLow = Wide::PowerOfTwo(-63) << 1;
    constexpr std::uint32_t kHigh = Wide::PowerOfTwo(63) << 1;
    if (!DTYPEKIT_UNLIKELY(x - 1 < kLow - 1 || y - 1 < kLow - 1 ||
                           (kOperation == Operation::kDivide && y > kHigh))) {
      return ApplyIn<float, kOperation>(a, b);
    }
  }
  return ApplyToFloats<kOperation>(a, b);
}

// Integers wrap, and x / 0 is 0. The others round as a default cast of the true result does.
template <Operation kOperation, class T>
DTYPEKIT_INLINE T Apply(const T& a, const T& b) {
  constexpr Format kFormat = Traits<T>::kFormat;
  constexpr Format kFloat = Traits<float>::kFormat;
  if constexpr (IsPrefixOf(kFormat, kFloat) && HasTwiceTheDigits(kFloat, kFormat)) {
    return ApplyToTruncatedFloats<kOperation>(a, b);
  } else if constexpr (kFormat.IsFloat()) {
    return ApplyToFloats<kOperation>(a, b);
  } else if constexpr (!kFormat.IsIntegral()) {
    return Rounded<T>(ApplyExactly(kOperation, ExactOf(a), ExactOf(b)));
  } else if constexpr (kOperation == Operation::kDivide) {
    const auto divisor = IntegerOf(b);
    if (divisor == 0) return T{};
    if (kFormat.is_signed && divisor + std::uint64_t{1} == 0) {  // may overflow
      return FromInteger<T>(0 - static_cast<std::uint64_t>(IntegerOf(a)));
    }
    return FromInteger<T>(IntegerOf(a) / divisor);
  } else {
    return FromInteger<T>(ApplyNatively<kOperation>(ToParts(a).real, ToParts(b).real));
  }
}

// A float's sign, exponent and mantissa.
template <class T>
DTYPEKIT_CONSTEXPR auto CodeOf(const T& value) {
  constexpr int kPaddingBits = Traits<T>::kFormat.PaddingBits();
  return static_cast<typename Traits<T>::Bits>(Traits<T>::ToBits(value) >> kPaddingBits);
}

template <class T>
DTYPEKIT_CONSTEXPR bool IsNan(const T& value) {
  constexpr Format kFormat = Traits<T>::kFormat;
  if constexpr (kFormat.IsCodebook()) {
    return ExactOf(value).IsNan();
  } else if constexpr (!kFormat.HasNan()) {
    return false;
  } else if constexpr (kFormat.nan == NanEncoding::kNegativeZero) {
    return CodeOf(value) == kFormat.NanCode();
  } else {
    return (CodeOf(value) & kFormat.MagnitudeMask()) >
           kFormat.MaxFiniteCode() + (kFormat.has_infinity ? 1 : 0);
  }
}

// Numbers a float's values in rising order. Both zeros are 0.
template <class T>
DTYPEKIT_CONSTEXPR std::int64_t RankOf(const T& value) {
  constexpr Format kFormat = Traits<T>::kFormat;
  const auto magnitude = static_cast<std::int64_t>(CodeOf(value) & kFormat.MagnitudeMask());
  const std::int64_t flip = (CodeOf(value) & kFormat.SignMask()) != 0 ? -1 : 0;
  return (magnitude ^ flip) - (kFormat.has_zero ? flip : 0);
}

template <class A, class B>
DTYPEKIT_CONSTEXPR Order Compare(const A& a, const B& b) {
  if constexpr (std::is_same_v<A, B> && Traits<A>::kFormat.IsFloat()) {
    return IsNan(a) || IsNan(b) ? Order::kUnordered : OrderOf(RankOf(a), RankOf(b));
  } else if constexpr (Traits<A>::kFormat.IsCodebook() || Traits<B>::kFormat.IsCodebook()) {
    return OrderOf(ExactOf(a), ExactOf(b));  // a code past the list is NaN
  } else if constexpr (kIsLossless<A, std::int64_t> && kIsLossless<B, std::int64_t>) {
    return OrderOf(Convert<std::int64_t>(a), Convert<std::int64_t>(b));
  } else if constexpr (kIsLossless<A, float> && kIsLossless<B, float>) {
    return Compare(Convert<float>(a), Convert<float>(b));
  } else if constexpr (kIsLossless<A, double> && kIsLossless<B, double>) {
    return Compare(Convert<double>(a), Convert<double>(b));
  } else {
    return OrderOf(ExactOf(a), ExactOf(b));
  }
}

}  // namespace dtypekit::detail

#endif  // DTYPEKIT_SCALARS_ARITHMETIC_HPP_
