// The <cmath> functions that work on a value's code, and std::numeric_limits.
#ifndef DTYPEKIT_SCALARS_MATH_HPP_
#define DTYPEKIT_SCALARS_MATH_HPP_

#include <cstdint>
#include <limits>

#include "dtypekit/scalars/real.hpp"

namespace dtypekit {
namespace detail {

template <class T>
DTYPEKIT_CONSTEXPR T FromCode(std::uint64_t code) {
  constexpr int kPaddingBits = Traits<T>::kFormat.PaddingBits();
  return FromInteger<T>(code << kPaddingBits);
}

// floor(log10(value)), for a positive value. Near enough to be exact for 32 significant bits.
DTYPEKIT_CONSTEXPR int FloorLog10(const Exact& value) {
  auto scaled = static_cast<double>(value.significand);
  int log = 0;
  for (int exponent = value.exponent; exponent != 0 || scaled >= 10;) {
    if (scaled >= 10 && (exponent >= 0 || scaled >= 1e12)) {
      scaled /= 10;
      ++log;
    } else {
      scaled = exponent > 0 ? scaled * 2 : scaled / 2;
      exponent += exponent > 0 ? -1 : 1;
    }
    if (scaled < 1) {
      scaled *= 10;
      --log;
    }
  }
  return log;
}

DTYPEKIT_CONSTEXPR Exact PowerOfTwo(int exponent) {
  return {Exact::Class::kFinite, false, 1, exponent};
}

}  // namespace detail

namespace scalars {

template <class Spec>
DTYPEKIT_CONSTEXPR bool isnan(Real<Spec> x) {
  return detail::IsNan(x);
}

template <class Spec>
DTYPEKIT_CONSTEXPR bool isinf(Real<Spec> x) {
  return detail::ExactOf(x).IsInfinity();
}

template <class Spec>
DTYPEKIT_CONSTEXPR bool isfinite(Real<Spec> x) {
  return detail::ExactOf(x).IsFinite();
}

// The NaN that takes the place of -0 has no sign.
template <class Spec>
DTYPEKIT_CONSTEXPR bool signbit(Real<Spec> x) {
  constexpr bool kNanHasSign = Traits<Real<Spec>>::kFormat.nan != NanEncoding::kNegativeZero;
  return detail::ExactOf(x).negative && (kNanHasSign || !isnan(x));
}

// The lowest signed integer wraps to itself.
template <class Spec>
DTYPEKIT_CONSTEXPR Real<Spec> abs(Real<Spec> x) {
  return signbit(x) ? -x : x;
}

// Leaves `magnitude` as it is where the format lacks the other sign of it.
template <class Spec>
DTYPEKIT_CONSTEXPR Real<Spec> copysign(Real<Spec> magnitude, Real<Spec> sign) {
  return signbit(magnitude) == signbit(sign) ? magnitude : -magnitude;
}

// The neighbour of `from` in the direction of `toward`.
template <class Spec>
DTYPEKIT_CONSTEXPR Real<Spec> nextafter(Real<Spec> from, Real<Spec> toward) {
  constexpr Format kFormat = Traits<Real<Spec>>::kFormat;
  if (isnan(from)) return from;
  if (isnan(toward) || from == toward) return toward;
  const int step = from < toward ? 1 : -1;
  if constexpr (kFormat.IsFloat()) {
    const std::int64_t rank = detail::RankOf(from) + step;
    const bool negative = rank < 0 || (rank == 0 && step > 0 && kFormat.HasNegativeZero());
    const auto magnitude =
        static_cast<std::uint64_t>(rank < 0 ? -rank - (kFormat.has_zero ? 0 : 1) : rank);
    return detail::FromCode<Real<Spec>>(magnitude | (negative ? kFormat.SignMask() : 0));
  } else if constexpr (kFormat.IsCodebook()) {
    constexpr const Codebook& kCodebook = *kFormat.codebook;
    int rank = detail::RankAtMost(kCodebook, detail::ExactOf(from)) + step;
    if (Real<Spec>::FromBits(kCodebook.order[rank]) == from) rank += step;  // the other zero
    return Real<Spec>::FromBits(kCodebook.order[rank]);
  } else {
    return detail::FromInteger<Real<Spec>>(detail::IntegerOf(from) + step);
  }
}

}  // namespace scalars

using scalars::abs;
using scalars::copysign;
using scalars::isfinite;
using scalars::isinf;
using scalars::isnan;
using scalars::nextafter;
using scalars::signbit;

}  // namespace dtypekit

// A call of std::abs would be ambiguous between its overloads for float and for the integers.
namespace std {
// NOLINTNEXTLINE(bugprone-std-namespace-modification): it takes only our own types
using dtypekit::scalars::abs;
}  // namespace std

// Members that do not apply are zero, as for the native types.
template <class Spec>
// NOLINTNEXTLINE(bugprone-std-namespace-modification): a specialisation for our own type
class std::numeric_limits<dtypekit::scalars::Real<Spec>> {
  using T = dtypekit::scalars::Real<Spec>;
  static constexpr dtypekit::Format kFormat = dtypekit::Traits<T>::kFormat;
  static constexpr bool kIsFloat = kFormat.IsFloat();
  static constexpr int kMinExponent = kFormat.MinExponent();
  static constexpr int kMantissaBits = kFormat.mantissa_bits;

  static DTYPEKIT_CONSTEXPR int Log10OfPowerOfTwo(int exponent) {
    return dtypekit::detail::FloorLog10(dtypekit::detail::PowerOfTwo(exponent));
  }
  // Code 0 of a codebook can be any value.
  static DTYPEKIT_CONSTEXPR T Zero() {
    if constexpr (kFormat.IsCodebook()) return dtypekit::detail::Rounded<T>(dtypekit::Exact{});
    return T{};
  }
  template <int kExponent>
  static DTYPEKIT_CONSTEXPR T PowerOfTwo() {
    constexpr T kValue = dtypekit::detail::Rounded<T>(dtypekit::detail::PowerOfTwo(kExponent));
    return kIsFloat ? kValue : Zero();
  }
  template <bool kApplies, std::uint64_t kCode>
  static DTYPEKIT_CONSTEXPR T FromCode() {
    constexpr int kPaddingBits = kFormat.PaddingBits();
    return kApplies ? dtypekit::detail::FromInteger<T>(kCode << kPaddingBits) : Zero();
  }

 public:
  static constexpr bool is_specialized = true;
  static constexpr bool is_signed = kFormat.is_signed;
  static constexpr bool is_integer = kFormat.IsInt();
  static constexpr bool is_exact = !kIsFloat;
  static constexpr bool is_bounded = true;
  static constexpr bool is_modulo = is_integer;
  static constexpr bool is_iec559 = dtypekit::detail::kHasFormatOf<T, dtypekit::DType::kFloat16>;
  static constexpr bool has_infinity = kFormat.has_infinity;
  static constexpr bool has_quiet_NaN = kFormat.HasNan();
  static constexpr bool has_signaling_NaN =
      kFormat.nan == dtypekit::NanEncoding::kIeee && kMantissaBits > 1;
  static constexpr std::float_denorm_style has_denorm =
      kIsFloat && kFormat.has_zero && kMantissaBits > 0 ? std::denorm_present : std::denorm_absent;
  static constexpr bool has_denorm_loss = false;
  static constexpr bool traps = false;
  static constexpr bool tinyness_before = false;
  static constexpr std::float_round_style round_style =
      is_integer ? std::round_toward_zero : std::round_to_nearest;

  static constexpr int radix = 2;
  static constexpr int digits =
      kIsFloat ? kMantissaBits + 1 : kFormat.width_bits - (is_signed ? 1 : 0);
  static constexpr int digits10 = Log10OfPowerOfTwo(kIsFloat ? digits - 1 : digits);
  static constexpr int max_digits10 = kIsFloat ? Log10OfPowerOfTwo(digits) + 2 : 0;
  static constexpr int min_exponent = kIsFloat ? kMinExponent + 1 : 0;
  static constexpr int max_exponent = kIsFloat ? kFormat.MaxExponent() + 1 : 0;
  static constexpr int min_exponent10 = kIsFloat ? -Log10OfPowerOfTwo(-kMinExponent) : 0;
  static constexpr int max_exponent10 =
      kIsFloat ? dtypekit::detail::FloorLog10(dtypekit::Largest(kFormat)) : 0;

  static DTYPEKIT_CONSTEXPR T max() noexcept {
    constexpr auto kBits = dtypekit::HighestBits(kFormat);
    return dtypekit::detail::FromInteger<T>(kBits);
  }
  static DTYPEKIT_CONSTEXPR T lowest() noexcept {
    constexpr auto kBits = dtypekit::LowestBits(kFormat);
    return dtypekit::detail::FromInteger<T>(kBits);
  }
  static DTYPEKIT_CONSTEXPR T min() noexcept {
    if constexpr (kFormat.IsFixed() || kFormat.IsCodebook())
      return Zero() > 0 ? Zero() : dtypekit::nextafter(Zero(), max());
    return kIsFloat ? PowerOfTwo<kMinExponent>() : lowest();
  }
  // Without a zero, the smallest value is code 0.
  static DTYPEKIT_CONSTEXPR T denorm_min() noexcept {
    return FromCode<kIsFloat && kFormat.has_zero, 1>();
  }
  static DTYPEKIT_CONSTEXPR T epsilon() noexcept {
    return kIsFloat ? PowerOfTwo<-kMantissaBits>() : FromCode<kFormat.IsFixed(), 1>();
  }
  static DTYPEKIT_CONSTEXPR T round_error() noexcept { return PowerOfTwo<-1>(); }
  static DTYPEKIT_CONSTEXPR T infinity() noexcept {
    return FromCode<has_infinity, kFormat.InfinityCode()>();
  }
  static DTYPEKIT_CONSTEXPR T quiet_NaN() noexcept {
    return FromCode<has_quiet_NaN, kFormat.NanCode()>();
  }
  static DTYPEKIT_CONSTEXPR T signaling_NaN() noexcept {
    return has_signaling_NaN ? FromCode<true, kFormat.InfinityCode() + 1>() : quiet_NaN();
  }
};

#endif  // DTYPEKIT_SCALARS_MATH_HPP_
