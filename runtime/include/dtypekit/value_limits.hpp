// The limits of a format that is only known at run time.
// Depends on nothing generated, so the schema library can use it too.
#ifndef DTYPEKIT_VALUE_LIMITS_HPP_
#define DTYPEKIT_VALUE_LIMITS_HPP_

#include <cmath>
#include <cstdint>

#include "dtypekit/exact.hpp"
#include "dtypekit/layout.hpp"

namespace dtypekit {

// Exact, except that `max` of a 64-bit integer is rounded: Format::MaxInteger has it exactly.
struct ValueLimits {
  double lowest = 0;  // the least finite value
  double max = 0;     // the greatest finite value
  double min_normal = 0;
  double min_positive = 0;
  double epsilon = 0;  // the spacing of values in a binade, relative to its start; 1 for integers
};

// All 0 for an opaque format. `min_normal` is 0 for a float that has only subnormals. The `epsilon`
// of fixed point is its unit, and that of a codebook 0.
inline ValueLimits LimitsOf(const Format& format) {
  if (format.IsOpaque()) return {};
  const auto value_of = [&](std::uint64_t bits) {
    const Exact value = Decode(format, bits);
    const double magnitude = std::ldexp(static_cast<double>(value.significand), value.exponent);
    return value.negative ? -magnitude : magnitude;
  };
  ValueLimits limits{value_of(LowestBits(format)), value_of(HighestBits(format))};
  if (format.IsFloat()) {
    const std::uint64_t first_normal = format.has_zero ? LowBits(format.mantissa_bits) + 1 : 0;
    if (first_normal <= format.MaxFiniteCode())
      limits.min_normal = value_of(first_normal << format.PaddingBits());
    limits.min_positive = value_of(std::uint64_t{format.has_zero} << format.PaddingBits());
    limits.epsilon = std::ldexp(1.0, -format.mantissa_bits);
    return limits;
  }
  if (limits.max > 0) {
    limits.min_normal = limits.min_positive = value_of(
        format.IsCodebook() ? format.codebook->order[detail::RankAtMost(*format.codebook, {}) + 1]
                            : 1);
  }
  if (!format.IsCodebook()) limits.epsilon = std::ldexp(1.0, -format.fraction_bits);
  return limits;
}

}  // namespace dtypekit

#endif  // DTYPEKIT_VALUE_LIMITS_HPP_
