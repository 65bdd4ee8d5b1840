// Checks a quantized tensor's description, and reduces its rule and recipe to numbers.
#ifndef DTYPEKIT_QUANTIZE_SCHEME_HPP_
#define DTYPEKIT_QUANTIZE_SCHEME_HPP_

#include "common/fail.hpp"
#include "dtypekit/quantize.hpp"
#include "quantize/rules.hpp"

namespace dtypekit::internal {

template <class... Args>
Status Refuse(fmt::format_string<const Args&...> format, const Args&... args) {
  return Fail<Args...>(Status::kInvalidArgument, format, args...);
}

struct Scheme {
  const DTypeInfo* element = nullptr;
  const DTypeInfo* scale = nullptr;
  const DTypeInfo* zero_point = nullptr;  // null if the tensor has none
  QuantizedSizes sizes;

  // None of these is left at its default.
  ScaleRule rule = ScaleRule::kGiven;
  bool searches = false;  // for less error, starting from `rule`
  RecipeInfo recipe;
  Rounding rounding = Rounding::kNearestEven;
  Overflow overflow = Overflow::kSaturate;
  // What extent / range, and x / scale, are rounded to.
  DType ratio_precision = DType::kFloat32;
  DType quotient_precision = DType::kFloat32;

  int fraction_bits = 0;
  bool has_tensor_scale = false;
  TensorRule tensor_rule;
  block_scale::Params params;

  const Format& ElementFormat() const { return element->layout.part; }
  const Format& ScaleFormat() const { return scale->layout.part; }
};

// A schema that stands alone lacks float32, in which all this work is done. Null, with a message,
// for an unknown dtype.
const DTypeInfo* FindOwnOrBuiltin(DType dtype, const Registry* registry);

// To quantize from `from`. To dequantize, pass ScaleRule::kGiven. Buffers may be null, but
// `zero_points` tells whether there are any. Unless the scales are given, SetTensorScale must
// follow for a tensor that has one. Needs the default floating-point state.
Status MakeScheme(const QuantizedTensor& tensor, DType from, const QuantizeOptions& options,
                  Scheme* scheme);

// Finite codes dequantize to finite float32 values. This holds them within the dtype of the result
// instead, or lets them overflow if the mode says so.
void LimitValuesFor(const Format& result, Overflow overflow, Scheme& scheme);

// Whether a NaN quotient must fail the call, since the elements cannot show it.
inline bool ForbidsNan(const Scheme& scheme, const QuantizeOptions& options) {
  return scheme.rule == ScaleRule::kGiven && !scheme.ElementFormat().HasNan() &&
         options.overflow == Overflow::kDefault;
}

Status CheckTensorScale(float tensor_scale);
Status CheckRegistry(const Registry* registry);
Status CheckOptions(const QuantizeOptions& options);
// Checks the sizes and the block. The rank must be valid.
Status CountElements(const QuantizedTensor& tensor, std::size_t* count);
// Formats with a layout or with scales in tiles have no CUDA kernels.
Status CheckOnCpu(const QuantizedTensor& tensor, const QuantizeOptions& options);
Status SizesOfPlain(const QuantizedTensor& tensor, const Registry* registry, QuantizedSizes* sizes);

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_QUANTIZE_SCHEME_HPP_
