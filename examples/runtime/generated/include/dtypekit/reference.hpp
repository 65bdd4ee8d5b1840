// The scalar reference: the definition of every cast's result (docs/casts.md).
// Plain integer code, so it is constexpr and ignores the floating-point state.
#ifndef DTYPEKIT_REFERENCE_HPP_
#define DTYPEKIT_REFERENCE_HPP_

#include <cstdint>

#include "dtypekit/enums.hpp"
#include "dtypekit/exact.hpp"
#include "dtypekit/layout.hpp"

namespace dtypekit::reference {

// What became of a value, beyond rounding.
enum class Event : std::uint8_t {
  kNone,
  kZeroed,           // it was not zero, and rounded to zero
  kClipped,          // it was out of range, whatever the overflow mode then made of it
  kUnrepresentable,  // it was NaN, and the target has none
};

// The events on which Overflow::kError fails.
DTYPEKIT_CONSTEXPR bool IsError(Event event) { return event >= Event::kClipped; }

struct Result {
  std::uint64_t bits = 0;
  Event event = Event::kNone;
};

struct Modes {
  Rounding rounding = Rounding::kDefault;
  Overflow overflow = Overflow::kDefault;
  std::uint16_t noise = 0;  // the random bits of Rounding::kStochastic: see noise.hpp
};

DTYPEKIT_CONSTEXPR Rounding Resolve(Rounding rounding, const Format& to) {
  if (rounding != Rounding::kDefault) return rounding;
  return to.IsIntegral() || to.IsOpaque() ? Rounding::kTowardZero : Rounding::kNearestEven;
}

DTYPEKIT_CONSTEXPR Overflow Resolve(Overflow overflow, const Format& to) {
  if (overflow != Overflow::kDefault) return overflow;
  return to.has_infinity ? Overflow::kNonfinite : Overflow::kSaturate;
}

DTYPEKIT_CONSTEXPR bool IsValid(Overflow overflow, const Format& to) {
  if (to.IsBool() || to.IsOpaque()) return true;
  if (overflow == Overflow::kWrap) return to.CanWrap();
  if (overflow == Overflow::kNonfinite || overflow == Overflow::kSaturateKeepInf) {
    return to.HasNonfinite();
  }
  return true;
}

// |value| / 2^unit_exponent, rounded to an integer, modulo 2^64.
DTYPEKIT_CONSTEXPR std::uint64_t RoundToUnits(const Exact& value, int unit_exponent,
                                              Rounding rounding, std::uint16_t noise) {
  const int shift = unit_exponent - value.exponent;
  if (shift <= 0) return shift <= -64 ? 0 : value.significand << -shift;

  // `fraction` is in units of 2^-64, with the lowest bit set if anything lies below that.
  const std::uint64_t whole = shift < 64 ? value.significand >> shift : 0;
  std::uint64_t fraction = 0;
  if (shift <= 64) {
    fraction = value.significand << (64 - shift);
  } else {
    fraction = (shift < 128 ? value.significand >> (shift - 64) : 0) |
               ((value.significand & LowBits(shift - 64)) != 0 ? 1 : 0);
  }
  constexpr std::uint64_t kHalf = std::uint64_t{1} << 63;
  const bool is_odd = (whole & 1) != 0;
  bool away = false;
  switch (rounding) {
    case Rounding::kNearestEven: away = fraction > kHalf - (is_odd ? 1 : 0); break;
    case Rounding::kNearestAway: away = fraction >= kHalf; break;
    case Rounding::kUp: away = fraction != 0 && !value.negative; break;
    case Rounding::kDown: away = fraction != 0 && value.negative; break;
    case Rounding::kOdd: away = fraction != 0 && !is_odd; break;
    case Rounding::kStochastic: away = (fraction >> 48) + noise > 0xFFFF; break;
    default: break;
  }
  return whole + (away ? 1 : 0);
}

// To an integer or to fixed point.
DTYPEKIT_CONSTEXPR Result EncodeInt(const Exact& value, const Format& to, const Modes& modes) {
  if (value.IsNan()) return {0, Event::kUnrepresentable};
  const std::uint64_t limit = value.negative ? to.MinMagnitude() : to.MaxInteger();
  std::uint64_t magnitude = 0;
  bool in_range = false;
  if (value.IsFinite()) {
    magnitude = RoundToUnits(value, -to.fraction_bits, Resolve(modes.rounding, to), modes.noise);
    in_range = value.IsZero() || (value.Binade() + to.fraction_bits < 64 && magnitude <= limit);
  }
  Event event = magnitude == 0 && !value.IsZero() ? Event::kZeroed : Event::kNone;
  if (!in_range) {
    event = Event::kClipped;
    if (modes.overflow != Overflow::kWrap) magnitude = limit;
  }
  return {(value.negative ? 0 - magnitude : magnitude) & LowBits(to.width_bits), event};
}

// The magnitude code of a finite value that is not zero, as if the exponent had no upper end.
DTYPEKIT_CONSTEXPR std::uint64_t RoundToCode(const Exact& value, const Format& to,
                                             Rounding rounding, std::uint16_t noise) {
  if (value.Binade() > to.MaxExponent()) return to.MaxFiniteCode() + 1;
  const int binade = value.Binade() > to.MinExponent() ? value.Binade() : to.MinExponent();
  // The implicit bit of `units` adds one to the exponent field, and so does a carry out of it.
  const std::uint64_t units = RoundToUnits(value, binade - to.mantissa_bits, rounding, noise);
  const std::uint64_t code =
      (static_cast<std::uint64_t>(binade - to.MinExponent()) << to.mantissa_bits) + units;
  if (to.has_zero) return code;
  const std::uint64_t smallest = std::uint64_t{1} << to.mantissa_bits;
  return code > smallest ? code - smallest : 0;
}

// IEEE 754 section 7.4: whether an overflow stops at the largest finite value.
DTYPEKIT_CONSTEXPR bool StopsAtLargest(Rounding rounding, bool negative) {
  return rounding == Rounding::kTowardZero || rounding == Rounding::kOdd ||
         rounding == (negative ? Rounding::kUp : Rounding::kDown);
}

// As Encode, without the padding.
DTYPEKIT_CONSTEXPR Result EncodeFloatCode(const Exact& value, const Format& to,
                                          const Modes& modes) {
  const std::uint64_t sign = value.negative ? to.SignMask() : 0;
  if (value.IsNan()) {
    if (to.HasNan()) return {sign | to.NanCode()};
    return {to.MaxFiniteCode(), Event::kUnrepresentable};
  }
  const Rounding rounding = Resolve(modes.rounding, to);
  const Overflow overflow = Resolve(modes.overflow, to);
  std::uint64_t code = 0;
  if (value.IsInfinity()) {
    code = to.MaxFiniteCode() + 1;
  } else if (!value.IsZero()) {
    code = RoundToCode(value, to, rounding, modes.noise);
  }
  if (code == 0 && to.has_zero) {
    return {to.HasNegativeZero() ? sign : 0, value.IsZero() ? Event::kNone : Event::kZeroed};
  }

  const bool leaves_finite = overflow == Overflow::kNonfinite ||
                             (overflow == Overflow::kSaturateKeepInf && value.IsInfinity());
  if (value.IsZero() || (value.negative && !to.is_signed)) {
    return {leaves_finite && to.HasNan() ? to.NanCode() : sign, Event::kClipped};
  }
  if (code <= to.MaxFiniteCode()) return {sign | code};
  if (value.IsInfinity() && to.has_infinity && overflow != Overflow::kSaturate) {
    return {sign | to.InfinityCode()};
  }
  if (leaves_finite && (value.IsInfinity() || !StopsAtLargest(rounding, value.negative))) {
    return {sign | (to.has_infinity ? to.InfinityCode() : to.NanCode()), Event::kClipped};
  }
  return {sign | to.MaxFiniteCode(), Event::kClipped};
}

// The point that lies `share` / 65536 of the way from `low` to `high`.
DTYPEKIT_CONSTEXPR Exact Between(Exact low, Exact high, std::uint32_t share) {
  low.significand *= 0x10000 - share;
  high.significand *= share;
  Exact sum = detail::Sum(low, high);
  sum.exponent -= 16;
  return sum;
}

// Whether a value strictly between a codebook's values at `rank` and `rank` + 1 becomes the second.
DTYPEKIT_CONSTEXPR bool RoundsUp(const Exact& value, const Codebook& codebook, int rank,
                                 Rounding rounding, std::uint16_t noise) {
  using detail::Order;
  const Exact low = detail::DecodeFloat32(codebook.Ranked(rank));
  const Exact high = detail::DecodeFloat32(codebook.Ranked(rank + 1));
  // Between -x and x, the value keeps its sign.
  const bool are_opposite = (codebook.Ranked(rank) ^ codebook.Ranked(rank + 1)) << 1 == 0;
  const bool is_smaller = are_opposite ? !value.negative : MagnitudeLess(high, low);
  const bool is_larger = are_opposite ? !value.negative : !is_smaller;
  const bool is_odd = codebook.order[rank + 1] % 2 != 0;
  const bool parities_differ = is_odd != (codebook.order[rank] % 2 != 0);
  switch (rounding) {
    case Rounding::kUp: return true;
    case Rounding::kDown: return false;
    case Rounding::kTowardZero: return is_smaller;
    case Rounding::kOdd: return parities_differ ? is_odd : is_smaller;
    case Rounding::kStochastic:
      return detail::OrderOf(value, Between(low, high, 0x10000U - noise)) != Order::kLess;
    default: break;
  }
  const Order order = detail::OrderOf(value, Between(low, high, 0x8000));
  if (order != Order::kEqual) return order == Order::kGreater;
  if (rounding == Rounding::kNearestAway) return is_larger;
  return parities_differ ? !is_odd : is_smaller;
}

DTYPEKIT_CONSTEXPR Result EncodeCodebook(const Exact& given, const Format& to, const Modes& modes) {
  const Codebook& codebook = *to.codebook;
  if (given.IsNan() && to.HasNan()) return {to.NanCode()};
  // As in an integer, a NaN that has no code becomes what 0 does.
  const Exact value = given.IsNan() ? Exact{} : given;
  const Rounding rounding = Resolve(given.IsNan() ? Rounding::kDefault : modes.rounding, to);
  const int below = detail::RankAtMost(codebook, value);
  int rank = below < 0 ? 0 : below;
  Event event = Event::kNone;
  if (detail::OrderOf(detail::DecodeFloat32(codebook.Ranked(rank)), value) !=
      detail::Order::kEqual) {
    if (below < 0 || below + 1 == codebook.num_ranked) {
      event = Event::kClipped;
    } else {
      rank += RoundsUp(value, codebook, rank, rounding, modes.noise) ? 1 : 0;
      if (codebook.Ranked(rank) << 1 == 0) event = Event::kZeroed;
    }
  }
  const bool leaves_finite = modes.overflow == Overflow::kNonfinite ||
                             (modes.overflow == Overflow::kSaturateKeepInf && value.IsInfinity());
  if (event == Event::kClipped && leaves_finite) return {to.NanCode(), event};
  return {codebook.order[rank], given.IsNan() ? Event::kUnrepresentable : event};
}

// Rounds `value` once. `to` must not be opaque, and IsValid(modes.overflow, to) must hold.
// Overflow::kError saturates; the caller fails on IsError(result.event).
DTYPEKIT_CONSTEXPR Result Encode(const Exact& value, const Format& to, const Modes& modes = {}) {
  if (to.IsBool()) return {value.IsZero() ? 0U : 1U};
  if (to.CanWrap()) return EncodeInt(value, to, modes);
  if (to.IsCodebook()) {
#ifdef __CUDA_ARCH__
    // Codebooks lie in the host's memory, and the search would cost every kernel a stack.
    if (!__builtin_is_constant_evaluated()) {
      __trap();
      return {};
    }
#endif
    return EncodeCodebook(value, to, modes);
  }
  const Result result = EncodeFloatCode(value, to, modes);
  return {result.bits << to.PaddingBits(), result.event};
}

DTYPEKIT_CONSTEXPR Result Convert(std::uint64_t bits, const Format& from, const Format& to,
                                  const Modes& modes = {}) {
  return Encode(Decode(from, bits), to, modes);
}

}  // namespace dtypekit::reference

#endif  // DTYPEKIT_REFERENCE_HPP_
