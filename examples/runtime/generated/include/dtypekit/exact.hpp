// The exact value behind a bit pattern, and which formats hold each other's values.
// Depends on nothing generated, so the schema library can use it too.
#ifndef DTYPEKIT_EXACT_HPP_
#define DTYPEKIT_EXACT_HPP_

#include <cstdint>

#include "dtypekit/layout.hpp"

namespace dtypekit {

// The number of bits up to and including the highest set one.
DTYPEKIT_CONSTEXPR int BitWidth(std::uint64_t x) {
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

  DTYPEKIT_CONSTEXPR bool IsNan() const { return value_class == Class::kNan; }
  DTYPEKIT_CONSTEXPR bool IsInfinity() const { return value_class == Class::kInfinity; }
  DTYPEKIT_CONSTEXPR bool IsFinite() const { return value_class == Class::kFinite; }
  DTYPEKIT_CONSTEXPR bool IsZero() const { return IsFinite() && significand == 0; }
  // floor(log2(|value|)), for a finite value that is not zero.
  DTYPEKIT_CONSTEXPR int Binade() const { return exponent + BitWidth(significand) - 1; }
};

namespace detail {

DTYPEKIT_CONSTEXPR Exact DecodeFloat(const Format& format, std::uint64_t bits) {
  using Class = Exact::Class;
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

DTYPEKIT_CONSTEXPR Exact DecodeFloat32(std::uint32_t bits) {
  constexpr Format kFloat32 = IeeeFormat(8, 23);
  return DecodeFloat(kFloat32, bits);
}

}  // namespace detail

// Reads the low `format.width_bits` of `bits`. The format must not be opaque.
DTYPEKIT_CONSTEXPR Exact Decode(const Format& format, std::uint64_t bits) {
  bits &= LowBits(format.width_bits);
  if (format.IsFloat()) return detail::DecodeFloat(format, bits);
  if (format.IsBool()) return {Exact::Class::kFinite, false, bits != 0 ? 1U : 0U, 0};
  if (format.IsCodebook()) return detail::DecodeFloat32(format.codebook->values[bits]);
  const bool negative = bits > format.MaxInteger();
  return {Exact::Class::kFinite, negative,
          negative ? (0 - bits) & LowBits(format.width_bits) : bits, -format.fraction_bits};
}

// The bits of the greatest finite value, and of the least.
DTYPEKIT_CONSTEXPR std::uint64_t HighestBits(const Format& format) {
  if (format.IsCodebook()) return format.codebook->order[format.codebook->num_ranked - 1];
  return format.IsFloat() ? format.MaxFiniteCode() << format.PaddingBits() : format.MaxInteger();
}
DTYPEKIT_CONSTEXPR std::uint64_t LowestBits(const Format& format) {
  if (format.IsCodebook()) return format.codebook->order[0];
  if (!format.IsFloat() || !format.is_signed) return format.MinMagnitude();
  return (format.SignMask() | format.MaxFiniteCode()) << format.PaddingBits();
}

// The greatest finite value.
DTYPEKIT_CONSTEXPR Exact Largest(const Format& format) {
  return Decode(format, HighestBits(format));
}

// Whether |a| < |b|, for finite values.
DTYPEKIT_CONSTEXPR bool MagnitudeLess(const Exact& a, const Exact& b) {
  if (a.significand == 0 || b.significand == 0) return b.significand != 0;
  if (a.Binade() != b.Binade()) return a.Binade() < b.Binade();
  return a.significand << (64 - BitWidth(a.significand)) < b.significand
                                                               << (64 - BitWidth(b.significand));
}

namespace detail {

enum class Order : std::uint8_t { kLess, kEqual, kGreater, kUnordered };

template <class N>
DTYPEKIT_CONSTEXPR Order OrderOf(N a, N b) {
  if (a == b) return Order::kEqual;
  return a < b ? Order::kLess : Order::kGreater;
}

DTYPEKIT_CONSTEXPR Order OrderOf(const Exact& a, const Exact& b) {
  if (a.IsNan() || b.IsNan()) return Order::kUnordered;
  if (a.IsZero() && b.IsZero()) return Order::kEqual;
  if (a.negative != b.negative) return a.negative ? Order::kLess : Order::kGreater;
  const Exact& x = a.negative ? b : a;
  const Exact& y = a.negative ? a : b;
  if (x.IsInfinity() || y.IsInfinity()) return OrderOf(x.IsInfinity(), y.IsInfinity());
  return OrderOf(MagnitudeLess(y, x), MagnitudeLess(x, y));
}

DTYPEKIT_CONSTEXPR Exact Negated(Exact value) {
  value.negative = !value.negative;
  return value;
}

// Moves the top bit of a significand that is not zero to bit `top`.
DTYPEKIT_CONSTEXPR Exact Normalized(Exact value, int top) {
  const int shift = top + 1 - BitWidth(value.significand);
  value.significand <<= shift;
  value.exponent -= shift;
  return value;
}

// For significands of up to 60 bits. The last of 62 or more bits of the result is a sticky one.
DTYPEKIT_CONSTEXPR Exact Sum(const Exact& a, const Exact& b) {
  if (a.IsNan() || b.IsNan()) return {Exact::Class::kNan};
  if (a.IsInfinity() && b.IsInfinity() && a.negative != b.negative) return {Exact::Class::kNan};
  if (a.IsZero() && b.IsZero()) return {Exact::Class::kFinite, a.negative && b.negative};
  if (a.IsInfinity() || b.IsZero()) return a;
  if (b.IsInfinity() || a.IsZero()) return b;
  const bool swap = MagnitudeLess(a, b);
  Exact large = Normalized(swap ? b : a, 62);
  const Exact small = Normalized(swap ? a : b, 62);
  const int shift = large.exponent - small.exponent;
  const std::uint64_t addend = (shift < 64 ? small.significand >> shift : 0) |
                               ((small.significand & LowBits(shift)) != 0 ? 1 : 0);
  large.significand += a.negative == b.negative ? addend : 0 - addend;
  return large.IsZero() ? Exact{} : large;
}

// The rank of the last of a codebook's values that is at most `value`, or -1. Of two zeros it is
// the one with the value's sign.
DTYPEKIT_CONSTEXPR int RankAtMost(const Codebook& codebook, const Exact& value) {
  int rank = -1;
  for (int end = codebook.num_ranked; rank + 1 < end;) {
    const int middle = (rank + end) / 2;
    if (OrderOf(DecodeFloat32(codebook.Ranked(middle)), value) == Order::kGreater) {
      end = middle;
    } else {
      rank = middle;
    }
  }
  const bool follows_zero = rank > 0 && codebook.Ranked(rank - 1) << 1 == 0;
  return follows_zero && value.IsZero() && value.negative ? rank - 1 : rank;
}

}  // namespace detail

// Whether `format` has this very value. The sign of a zero counts; that of a NaN does not.
DTYPEKIT_CONSTEXPR bool Holds(const Format& format, const Exact& value) {
  if (value.IsNan()) return format.HasNan();
  if (format.IsCodebook()) {
    const int rank = detail::RankAtMost(*format.codebook, value);
    const Exact listed = detail::DecodeFloat32(format.codebook->Ranked(rank < 0 ? 0 : rank));
    return listed.negative == value.negative &&
           detail::OrderOf(listed, value) == detail::Order::kEqual;
  }
  if (value.negative && !format.is_signed) return false;
  if (value.IsInfinity()) return format.has_infinity;
  if (value.IsZero()) {
    return value.negative ? format.IsFloat() && format.HasNegativeZero() : format.has_zero;
  }
  const int lowest_bit = value.exponent + BitWidth(value.significand & (0 - value.significand)) - 1;
  if (!format.IsFloat()) {
    const Exact end = Decode(format, value.negative ? LowestBits(format) : HighestBits(format));
    return lowest_bit >= -format.fraction_bits && !MagnitudeLess(end, value);
  }
  const bool is_normal = value.Binade() >= format.MinExponent();
  if (!is_normal && !format.has_zero) return false;
  return lowest_bit >= (is_normal ? value.Binade() : format.MinExponent()) - format.mantissa_bits &&
         !MagnitudeLess(Largest(format), value);
}

// Whether `to` has every value of `from`, its infinities, NaN and negative zero included.
DTYPEKIT_CONSTEXPR bool IsLossless(const Format& from, const Format& to) {
  if (from.IsOpaque() || to.IsOpaque()) return false;
  if (from.IsCodebook() || to.IsCodebook()) {
    if (from == to || from.width_bits > 8) return from == to;
    const int num_codes = from.IsCodebook() ? from.codebook->size : 1 << from.width_bits;
    for (int code = 0; code < num_codes; ++code) {
      if (!Holds(to, Decode(from, static_cast<std::uint64_t>(code)))) return false;
    }
    return true;
  }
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
