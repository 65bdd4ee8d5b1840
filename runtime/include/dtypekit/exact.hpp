// The exact value behind a bit pattern, and which formats hold each other's values.
// Depends on nothing generated, so the schema library can use it too.
#ifndef DTYPEKIT_EXACT_HPP_
#define DTYPEKIT_EXACT_HPP_

#include <cstdint>

#include "dtypekit/layout.hpp"

namespace dtypekit {

// The number of bits up to and including the highest set one.
constexpr int BitWidth(std::uint64_t x) {
#if defined(__GNUC__) && !defined(__CUDA_ARCH__)
  return x == 0 ? 0 : 64 - __builtin_clzll(x);
#else
#ifdef __CUDA_ARCH__
  if (!__builtin_is_constant_evaluated()) return 64 - __clzll(static_cast<long long>(x));
#endif
  int width = 0;
  for (; x != 0; x >>= 1) ++width;
  return width;
#endif
}

// A finite value is (negative ? -1 : 1) * significand * 2^exponent.
struct Exact {
  enum class Class : std::uint8_t { kFinite, kInfinity, kNan };

  Class value_class = Class::kFinite;
  bool negative = false;
  std::uint64_t significand = 0;
  int exponent = 0;

  constexpr bool IsNan() const { return value_class == Class::kNan; }
  constexpr bool IsInfinity() const { return value_class == Class::kInfinity; }
  constexpr bool IsFinite() const { return value_class == Class::kFinite; }
  constexpr bool IsZero() const { return IsFinite() && significand == 0; }
  // floor(log2(|value|)), for a finite value that is not zero.
  constexpr int Binade() const { return exponent + BitWidth(significand) - 1; }
};

// Reads the low `format.width_bits` of `bits`. The format must not be opaque.
constexpr Exact Decode(const Format& format, std::uint64_t bits) {
  using Class = Exact::Class;
  bits &= LowBits(format.width_bits);
  if (format.IsBool()) return {Class::kFinite, false, bits != 0 ? 1U : 0U, 0};
  if (format.IsInt()) {
    const bool negative = bits > format.MaxInteger();
    return {Class::kFinite, negative, negative ? (0 - bits) & LowBits(format.width_bits) : bits, 0};
  }
  const std::uint64_t code = bits >> format.PaddingBits();
  const std::uint64_t magnitude = code & format.MagnitudeMask();
  const bool negative = code != magnitude;
  if (format.has_infinity && magnitude == format.InfinityCode()) {
    return {Class::kInfinity, negative, 0, 0};
  }
  if (magnitude > format.MaxFiniteCode() || (format.HasNan() && code == format.NanCode())) {
    return {Class::kNan, negative, 0, 0};
  }
  const int field = static_cast<int>(magnitude >> format.mantissa_bits);
  const std::uint64_t mantissa = magnitude & LowBits(format.mantissa_bits);
  if (field == 0 && format.has_zero) {
    return {Class::kFinite, negative, mantissa, format.MinExponent() - format.mantissa_bits};
  }
  return {Class::kFinite, negative, mantissa + LowBits(format.mantissa_bits) + 1,
          field - format.bias - format.mantissa_bits};
}

// The largest finite value.
constexpr Exact Largest(const Format& format) {
  return Decode(format, format.IsFloat() ? format.MaxFiniteCode() << format.PaddingBits()
                                         : format.MaxInteger());
}

// Whether |a| < |b|, for finite values.
constexpr bool MagnitudeLess(const Exact& a, const Exact& b) {
  if (a.significand == 0 || b.significand == 0) return b.significand != 0;
  if (a.Binade() != b.Binade()) return a.Binade() < b.Binade();
  return a.significand << (64 - BitWidth(a.significand)) < b.significand
                                                               << (64 - BitWidth(b.significand));
}

// Whether `format` has this very value. The sign of a zero counts; that of a NaN does not.
constexpr bool Holds(const Format& format, const Exact& value) {
  if (value.IsNan()) return format.HasNan();
  if (value.negative && !format.is_signed) return false;
  if (value.IsInfinity()) return format.has_infinity;
  if (value.IsZero()) {
    return value.negative ? format.IsFloat() && format.HasNegativeZero() : format.has_zero;
  }
  const int lowest_bit = value.exponent + BitWidth(value.significand & (0 - value.significand)) - 1;
  if (!format.IsFloat()) {
    const Exact lowest{Exact::Class::kFinite, true, format.MinMagnitude(), 0};
    return lowest_bit >= 0 && !MagnitudeLess(value.negative ? lowest : Largest(format), value);
  }
  const bool is_normal = value.Binade() >= format.MinExponent();
  if (!is_normal && !format.has_zero) return false;
  return lowest_bit >= (is_normal ? value.Binade() : format.MinExponent()) - format.mantissa_bits &&
         !MagnitudeLess(Largest(format), value);
}

// Whether `to` has every value of `from`, its infinities, NaN and negative zero included.
constexpr bool IsLossless(const Format& from, const Format& to) {
  if (from.IsOpaque() || to.IsOpaque()) return false;
  if (!from.IsFloat()) {
    const std::uint64_t top = from.IsBool() ? 1 : from.MaxInteger();
    // Around the ends lie the values with the most digits, and 1 has the lowest digit.
    return Holds(to, Decode(from, 0)) && Holds(to, Decode(from, 1)) &&
           Holds(to, Decode(from, top)) && (!from.is_signed || Holds(to, Decode(from, top + 1)));
  }
  // The largest value and the one before it, the one with the most digits below its binade,
  // the two smallest, and the codes that may be special; each with both signs.
  const std::uint64_t max = from.MaxFiniteCode();
  const std::uint64_t full = (max & ~LowBits(from.mantissa_bits)) - 1;
  const std::uint64_t codes[] = {max, max - 1, full, 0, 1, max + 1, from.MagnitudeMask()};
  for (const std::uint64_t code : codes) {
    const std::uint64_t magnitude = code & from.MagnitudeMask();
    if (!Holds(to, Decode(from, magnitude << from.PaddingBits())) ||
        !Holds(to, Decode(from, (magnitude | from.SignMask()) << from.PaddingBits()))) {
      return false;
    }
  }
  return true;
}

}  // namespace dtypekit

#endif  // DTYPEKIT_EXACT_HPP_
