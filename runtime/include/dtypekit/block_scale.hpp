// The definition of a block's scale (docs/quantization.md), for the CPU and the GPU alike.
//
// A recipe is reduced to numbers, and the functions of one block select and never branch, so that
// loops over them vectorize. Each float operation must round once, to nearest even, and keep
// subnormals. Device code needs --expt-relaxed-constexpr.
#ifndef DTYPEKIT_BLOCK_SCALE_HPP_
#define DTYPEKIT_BLOCK_SCALE_HPP_

#include <cstdint>

#include "dtypekit/enums.hpp"
#include "dtypekit/layout.hpp"

#ifdef __CUDACC__
#define DTK_SCALE_FUNCTION __host__ __device__ __forceinline__
#else
#define DTK_SCALE_FUNCTION [[gnu::always_inline]] inline
#endif

namespace dtypekit::block_scale {

// Magnitudes travel as the bits of a float32, which order as integers with NaN on top.
inline constexpr std::int32_t kInfinityBits = 0x7F800000;
inline constexpr std::int32_t kNanBits = 0x7FC00000;
inline constexpr float kLargest = 0x1.FFFFFEp127F;

template <class To, class From>
DTK_SCALE_FUNCTION To SameBits(From from) {
  To to;
  __builtin_memcpy(&to, &from, sizeof to);
  return to;
}

struct Params {
  // Powers of two: the exponent of (amax's bits + carry), less max_element_exponent.
  bool is_power_of_two = false;
  std::int32_t carry = 0;
  std::int32_t max_element_exponent = 0;
  std::int32_t min_exponent = 0;
  std::int32_t max_exponent = 0;

  // Other scales: Narrow(extent / range) / tensor_divisor * tensor_multiplier, within bounds.
  float range = 1;
  float tensor_divisor = 1;
  float tensor_multiplier = 1;
  float lowest = 0;
  float highest = 0;
  float vanishes_at = 0;  // a scale up to this is replaced by `fallback`
  float fallback = 1;

  // What an element's unit is worth: scale * step_multiplier / step_divisor.
  float step_multiplier = 1;
  float step_divisor = 1;
  // Elements are x * (reciprocal_of / scale) if this is not 0, and else x / Step(scale).
  float reciprocal_of = 0;
  // Added to x first: +0 turns -0 into +0, and -0 changes nothing.
  float addend = -0.0F;
  // What a quotient that is NaN becomes. Under a computed scale, only a zero can give one.
  float nan_quotient = __builtin_nanf("");

  // No element lies further from its zero point than this.
  float element_reach = 0;
  // Finite elements and scales give values up to this. Infinity lets them overflow.
  float largest_value = __builtin_inff();
};

// The scale of a block by ScaleRule::kFloor, kRceil, kEven or kCeil.
DTK_SCALE_FUNCTION float PowerOfTwo(const Params& p, std::int32_t amax_bits) {
  // A subnormal's bits, read as an integer, are 2^149 times its value.
  const bool is_subnormal = amax_bits < 0x800000;
  const auto normalized = SameBits<std::int32_t>(static_cast<float>(amax_bits)) - (149 << 23);
  const std::int32_t bits = is_subnormal ? normalized : amax_bits;
  const auto carried = static_cast<std::uint32_t>(bits) + static_cast<std::uint32_t>(p.carry);
  std::int32_t exponent = (static_cast<std::int32_t>(carried) >> 23) - 127 - p.max_element_exponent;
  exponent = exponent > p.min_exponent ? exponent : p.min_exponent;
  exponent = exponent < p.max_exponent ? exponent : p.max_exponent;
  const std::int32_t scale = exponent < -126 ? 0x400000 : (exponent + 127) << 23;
  return SameBits<float>(amax_bits < kInfinityBits ? scale : kNanBits);
}

// A block's largest magnitude over the range of the elements.
DTK_SCALE_FUNCTION float Ratio(const Params& p, float amax) { return amax / p.range; }

// The same for values from -low to high. If their sum overflows, halving them is exact enough.
DTK_SCALE_FUNCTION float Ratio(const Params& p, float high, float low) {
  const float share = high + low > kLargest ? 0.5F : 1;
  return ((high * share) + (low * share)) / (p.range * share);
}

// The scale of a block by ScaleRule::kSymmetric or kMinMax, still to be cast to the scales' dtype.
// `ratio` is its Ratio, rounded to the recipe's precision.
DTK_SCALE_FUNCTION float Proportional(const Params& p, float ratio, std::int32_t amax_bits) {
  float scale = ratio / p.tensor_divisor * p.tensor_multiplier;
  const bool vanishes = (scale <= p.vanishes_at) | (amax_bits == 0);
  scale = scale > p.lowest ? scale : p.lowest;
  scale = scale < p.highest ? scale : p.highest;
  scale = vanishes ? p.fallback : scale;
  return amax_bits < kInfinityBits ? scale : SameBits<float>(kNanBits);
}

// `result`, held within `largest` if it comes from a finite value.
DTK_SCALE_FUNCTION float KeptFinite(float result, float operand, float largest) {
  const bool overflows =
      (__builtin_fabsf(result) > largest) & (__builtin_fabsf(operand) <= kLargest);
  return overflows ? __builtin_copysignf(largest, result) : result;
}

// `scale` is the stored one from here on. A value is the Product of element - zero point and Step.
DTK_SCALE_FUNCTION float Step(const Params& p, float scale) {
  const float step = scale * p.step_multiplier / p.step_divisor;
  return KeptFinite(step, scale, p.largest_value > kLargest ? p.largest_value : kLargest);
}

DTK_SCALE_FUNCTION float Product(const Params& p, float element, float step) {
  const float a = __builtin_fabsf(element);
  const float b = __builtin_fabsf(step);
  return KeptFinite(element * step, a > b ? a : b, p.largest_value);
}

// If not, Product is the plain one.
DTK_SCALE_FUNCTION bool MayOverflow(const Params& p, float step) {
  return p.element_reach * __builtin_fabsf(step) > p.largest_value;
}

// What a block's values are multiplied by if Multiplies(p), and else divided by.
DTK_SCALE_FUNCTION bool Multiplies(const Params& p) { return p.reciprocal_of != 0; }
DTK_SCALE_FUNCTION float Factor(const Params& p, float scale) {
  return Multiplies(p) ? p.reciprocal_of / scale : Step(p, scale);
}

// What is rounded to an element. Under a NaN scale it is 0.
DTK_SCALE_FUNCTION float Quotient(const Params& p, float value, float factor) {
  const float quotient = Multiplies(p) ? (value + p.addend) * factor : (value + p.addend) / factor;
  return __builtin_isnan(factor) ? 0 : __builtin_isnan(quotient) ? p.nan_quotient : quotient;
}

}  // namespace dtypekit::block_scale

#endif  // DTYPEKIT_BLOCK_SCALE_HPP_
