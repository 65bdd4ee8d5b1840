// How a library orders and bounds the float operations of quantizing (docs/quantization.md).
// The schema has each recipe's facts, and <dtypekit/recipes.hpp> gives them as InfoOf.
#ifndef DTYPEKIT_RECIPE_INFO_HPP_
#define DTYPEKIT_RECIPE_INFO_HPP_

#include <cstdint>

#include "dtypekit/enums.hpp"

namespace dtypekit {

struct RecipeInfo {
  // Where the tensor scale g enters the scale of a block whose largest magnitude is a.
  enum class TensorScale : std::uint8_t {
    kInRange,     // a / (max * g)
    kAfterRatio,  // (a / max) / g
    kInverse,     // g * (a / max), and values are divided by g
  };
  // What a scale that is too small for its dtype becomes.
  enum class SmallScale : std::uint8_t {
    kSubnormal,  // the least positive value, but 1 for a block of zeros
    kNormal,     // the least normal value, which is then the lowest scale
    kEpsilon,    // the dtype's epsilon, if it would round to 0
  };

  TensorScale tensor_scale = {};
  SmallScale small_scale = {};
  // Elements are x * (1 / scale), where the scale is computed and is no power of two by rule.
  bool multiplies_by_reciprocal = false;
  bool keeps_negative_zero = false;
  // It computes in the source's dtype if that has 16 bits.
  bool rounds_to_source = false;
  // An integer's max is (2^bits - 1) / 2, and not its largest value.
  bool halves_integer_span = false;
  // The default for scales without a mantissa.
  ScaleRule power_of_two_rule = {};
  // As that default, ScaleRule::kEven rounds to so many bits of mantissa. 0 is the element's own.
  int even_mantissa_bits = 0;
  int even_mantissa_bits_fp6 = 0;  // for elements of 6 bits
};

}  // namespace dtypekit

#endif  // DTYPEKIT_RECIPE_INFO_HPP_
