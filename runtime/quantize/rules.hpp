// The rules of docs/quantization.md beyond block_scale.hpp, for the CPU and the GPU alike. They
// need the default floating-point state.
#ifndef DTYPEKIT_QUANTIZE_RULES_HPP_
#define DTYPEKIT_QUANTIZE_RULES_HPP_

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "dtypekit/block_scale.hpp"
#include "dtypekit/dtype.hpp"
#include "dtypekit/quantize.hpp"
#include "dtypekit/recipe_info.hpp"
#include "dtypekit/reference.hpp"

namespace dtypekit::internal {

// Device code cannot refer to a constant of the host's, but can copy one.
template <DType kDType>
inline constexpr Format kFormatOf = InfoOf(kDType)->layout.part;

// All that a tensor scale depends on, and that depends on it.
struct TensorRule {
  RecipeInfo::TensorScale use = {};
  bool multiplies = false;
  float range = 1;   // of the elements, as the scale rule counts it
  float unit = 1;    // of an element
  float top = 1;     // the largest element times the largest scale
  float lowest = 0;  // keeps the smallest step a normal float32, which has a reciprocal
  Format precision = kFormatOf<DType::kFloat32>;
};

DTK_SCALE_FUNCTION float RoundTo(const Format& precision, float value) {
  using block_scale::SameBits;
  constexpr Format kFloat32 = kFormatOf<DType::kFloat32>;
  const auto rounded = reference::Convert(SameBits<std::uint32_t>(value), kFloat32, precision);
  return SameBits<float>(
      static_cast<std::uint32_t>(reference::Convert(rounded.bits, precision, kFloat32).bits));
}

// For a tensor with this largest finite magnitude.
DTK_SCALE_FUNCTION float TensorScale(const TensorRule& rule, float max_magnitude) {
  if (max_magnitude == 0) return 1;
  if (rule.use == RecipeInfo::TensorScale::kInverse) {
    // As PyTorch divides a number by a tensor. Where that overflows, as float16 does below 0.041,
    // the library takes 1 and so turns small values into zeros. Float32 then serves instead.
    const float scale =
        RoundTo(rule.precision, RoundTo(rule.precision, 1 / max_magnitude) * rule.top);
    return scale > 0 && scale <= FLT_MAX ? scale : std::fmin(1 / max_magnitude * rule.top, FLT_MAX);
  }
  return std::fmin(std::fmax(max_magnitude / rule.top, rule.lowest), FLT_MAX);
}

DTK_SCALE_FUNCTION void SetTensorScale(const TensorRule& rule, float tensor_scale,
                                       block_scale::Params& p) {
  p.range = rule.range;
  p.step_multiplier = rule.unit;
  if (rule.use == RecipeInfo::TensorScale::kInverse) {
    p.tensor_multiplier = p.step_divisor = tensor_scale;
  } else {
    p.step_multiplier *= tensor_scale;
    if (rule.use == RecipeInfo::TensorScale::kAfterRatio) {
      p.tensor_divisor = tensor_scale;
    } else {
      p.range *= tensor_scale;
    }
  }
  p.reciprocal_of = rule.multiplies ? p.step_divisor / p.step_multiplier : 0;
}

// Integer is std::int32_t for elements of up to 16 bits, or else std::int64_t.

// A quotient that is far out of range stays so, and the sum cannot overflow.
template <class Integer>
DTK_SCALE_FUNCTION Integer AddZeroPoint(Integer rounded, Integer zero_point) {
  constexpr Integer kFarOut = Integer{1} << ((8 * sizeof(Integer)) - 2);
  return std::min(std::max(rounded, -kFarOut), kFarOut) + zero_point;
}

// The zero point of integer elements under every rule but ScaleRule::kMinMax.
DTK_SCALE_FUNCTION std::int64_t MiddleZeroPoint(const Format& element) {
  return element.is_signed ? 0 : std::int64_t{1} << (element.width_bits - 1);
}

// Puts -low at the lowest element.
template <class Integer>
DTK_SCALE_FUNCTION Integer MinMaxZeroPoint(const Format& element, float step, float low) {
  constexpr float kFarOut = sizeof(Integer) == 4 ? 0x1p20F : 0x1p32F;
  const float zero = (low / step) - static_cast<float>(element.MinMagnitude());
  const float held = std::fabs(zero) <= FLT_MAX ? (zero < kFarOut ? zero : kFarOut) : 0;
  return std::min(static_cast<Integer>(std::nearbyint(held)),
                  static_cast<Integer>(element.MaxInteger()));
}

// Adds one value to all of a report but num_values and num_clipped.
DTK_SCALE_FUNCTION void AddError(double before, double after, QuantizeReport& report) {
  const double error = std::fabs(before - after);
  if (!std::isfinite(error)) {
    ++report.num_nonfinite;
    return;
  }
  report.num_zeroed += before != 0 && after == 0 ? 1 : 0;
  report.sum_squares += before * before;
  report.sum_squared_errors += error * error;
  report.max_error = std::max(report.max_error, error);
}

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_QUANTIZE_RULES_HPP_
