#include "quantize/scheme.hpp"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>
#include <limits>

#include "cast/resolve.hpp"
#include "dtypekit/kernels/bit_access.hpp"
#include "dtypekit/recipes.hpp"
#include "dtypekit/registry.hpp"
#include "quantize/grid.hpp"

namespace dtypekit::internal {
namespace {

// Toward zero, and within float32's range.
float ToFloat(const Exact& value) {
  const auto result =
      reference::Encode(value, kFloat32, {Rounding::kTowardZero, Overflow::kSaturate});
  return std::bit_cast<float>(static_cast<std::uint32_t>(result.bits));
}

float PowerOfTwo(int exponent) { return ToFloat({Exact::Class::kFinite, false, 1, exponent}); }

bool Is16BitFloat(DType dtype) { return dtype == DType::kFloat16 || dtype == DType::kBfloat16; }

Status FindDTypes(const QuantizedTensor& tensor, const Registry* registry, Scheme& s) {
  if (const Status status = CheckRegistry(registry); status != Status::kSuccess) return status;
  const DType zero_point =
      tensor.zero_point_dtype == DType::kUndefined ? tensor.dtype : tensor.zero_point_dtype;
  s.element = FindOwnOrBuiltin(tensor.dtype, registry);
  s.scale = FindOwnOrBuiltin(tensor.scale_dtype, registry);
  s.zero_point = FindOwnOrBuiltin(zero_point, registry);
  if (s.element == nullptr || s.scale == nullptr || s.zero_point == nullptr) {
    return Status::kUnknownDtype;
  }
  if (const char* problem = ElementProblem(s.element->layout)) {
    return Refuse("{} cannot be a quantized element: {}", s.element->name, problem);
  }
  if (const char* problem = ScaleProblem(s.scale->layout, tensor.has_tensor_scale)) {
    return Refuse("{} cannot be a scale: {}", s.scale->name, problem);
  }
  if (tensor.zero_points != nullptr && !s.ElementFormat().IsInt()) {
    return Refuse("zero points need integer elements, not {}", s.element->name);
  }
  if (tensor.zero_points != nullptr && !s.zero_point->layout.part.IsInt()) {
    return Refuse("zero points must be integers, not {}", s.zero_point->name);
  }
  return Status::kSuccess;
}

Status Measure(const QuantizedTensor& tensor, Scheme& s) {
  if (tensor.rank < 0 || tensor.rank > kMaxRank) {
    return Refuse("the rank is {}; it must be from 0 to {}", tensor.rank, kMaxRank);
  }
  QuantizedSizes& sizes = s.sizes;
  std::size_t num_elements = 0;
  if (const Status status = CountElements(tensor, &num_elements); status != Status::kSuccess)
    return status;
  sizes.num_elements = num_elements;
  sizes.num_scales = 1;
  for (int axis = 0; axis < tensor.rank; ++axis) {
    const std::int64_t size = tensor.sizes[axis];
    const std::int64_t block = tensor.block[axis];
    sizes.scale_sizes[axis] = block == 0 ? 1 : static_cast<std::int64_t>(DivideUp(size, block));
    sizes.num_scales *= sizes.scale_sizes[axis];
  }
  sizes.data_bytes = BytesFor(sizes.num_elements, StorageBits(s.element->layout, tensor.storage));
  sizes.scale_bytes = BytesFor(sizes.num_scales, s.scale->layout.WidthBits());
  sizes.zero_point_bytes =
      BytesFor(sizes.num_scales, StorageBits(s.zero_point->layout, Storage::kPadded));
  return Status::kSuccess;
}

Status Describe(const QuantizedTensor& tensor, const Registry* registry, Scheme& s) {
  if (Name(tensor.storage) == nullptr) return Refuse("storage is not a Storage");
  if (Name(tensor.recipe) == nullptr) return Refuse("recipe is not a Recipe");
  if (tensor.fraction_bits < 0 || tensor.fraction_bits > kMaxFractionBits) {
    return Refuse("fraction_bits is {}; it must be from 0 to {}", tensor.fraction_bits,
                  kMaxFractionBits);
  }
  if (const Status status = FindDTypes(tensor, registry, s); status != Status::kSuccess)
    return status;
  const Status status = Measure(tensor, s);
  if (tensor.zero_points == nullptr) s.zero_point = nullptr;
  return status;
}

bool IsPowerOfTwo(ScaleRule rule) {
  return rule != ScaleRule::kGiven && rule != ScaleRule::kSymmetric && rule != ScaleRule::kMinMax;
}

Status CheckRule(const Scheme& s) {
  if (s.rule == ScaleRule::kGiven) return Status::kSuccess;
  const Format& element = s.ElementFormat();
  if (IsPowerOfTwo(s.rule) && s.has_tensor_scale) {
    return Refuse("the scale rule {} does not go with a tensor scale; use symmetric", Name(s.rule));
  }
  if (!IsPowerOfTwo(s.rule) && s.ScaleFormat().mantissa_bits == 0) {
    return Refuse(
        "{} holds only powers of two, so the scale rule cannot be {}; use rceil, floor, "
        "even or ceil",
        s.scale->name, Name(s.rule));
  }
  if (s.rule == ScaleRule::kMinMax && !element.IsInt()) {
    return Refuse("the scale rule min_max needs integer elements, not {}", s.element->name);
  }
  if (s.rule != ScaleRule::kMinMax && element.is_signed) return Status::kSuccess;
  if (s.zero_point == nullptr) {
    return Refuse("the scale rule {} needs zero points for {}", Name(s.rule), s.element->name);
  }
  if (!IsLossless(element, s.zero_point->layout.part)) {
    return Refuse("{} cannot hold the zero points of {}", s.zero_point->name, s.element->name);
  }
  return Status::kSuccess;
}

// The largest magnitude that both signs reach, with an unsigned integer's zero in its middle.
float LargestElement(const Scheme& s) {
  Format format = s.ElementFormat();
  format.is_signed = true;
  return ToFloat(Largest(format)) * PowerOfTwo(-s.fraction_bits);
}

void SetPowerOfTwo(Scheme& s, bool is_recipes_rule) {
  constexpr std::int32_t kMantissa = LowBits(kFloat32.mantissa_bits);
  const Format& element = s.ElementFormat();
  const auto largest = std::bit_cast<std::int32_t>(LargestElement(s));
  int mantissa_bits =
      element.IsFloat() ? element.mantissa_bits : std::min(element.width_bits - 2, 22);
  const int recipes_bits =
      element.width_bits == 6 ? s.recipe.even_mantissa_bits_fp6 : s.recipe.even_mantissa_bits;
  if (is_recipes_rule && recipes_bits != 0) mantissa_bits = recipes_bits;

  block_scale::Params& p = s.params;
  p.is_power_of_two = true;
  if (s.rule == ScaleRule::kRceil) p.carry = kMantissa - (largest & kMantissa);
  if (s.rule == ScaleRule::kEven) p.carry = 1 << (kFloat32.mantissa_bits - 1 - mantissa_bits);
  if (s.rule == ScaleRule::kCeil) p.carry = kMantissa;
  p.max_element_exponent = (largest >> kFloat32.mantissa_bits) - kFloat32.bias;
  p.min_exponent = std::max(s.ScaleFormat().MinExponent(), -kFloat32.bias);
  p.max_exponent = std::min(s.ScaleFormat().MaxExponent(), int{kFloat32.bias});
  // Their reciprocals are exact.
  s.tensor_rule.multiplies |= s.fraction_bits == 0;
}

void SetProportional(Scheme& s) {
  const Format& element = s.ElementFormat();
  const Format& scale = s.ScaleFormat();
  const float span = std::ldexp(static_cast<float>(LowBits(element.width_bits)), -s.fraction_bits);
  const int smallest = scale.MinExponent() - (scale.has_zero ? scale.mantissa_bits : 0);
  block_scale::Params& p = s.params;
  s.tensor_rule.range = s.rule == ScaleRule::kMinMax ? span : LargestElement(s);
  p.highest = ToFloat(Largest(scale));
  p.lowest = std::max(PowerOfTwo(smallest), FLT_MIN);
  p.vanishes_at = -1;
  if (s.recipe.halves_integer_span && element.IsInt() && s.rule == ScaleRule::kSymmetric)
    s.tensor_rule.range = span / 2;
  s.tensor_rule.multiplies |= s.recipe.multiplies_by_reciprocal;
  if (s.recipe.small_scale == RecipeInfo::SmallScale::kEpsilon) {
    p.lowest = 0;
    p.vanishes_at = PowerOfTwo(smallest - 1);
    p.fallback = PowerOfTwo(-scale.mantissa_bits);
  } else if (s.recipe.small_scale == RecipeInfo::SmallScale::kNormal) {
    p.lowest = p.fallback = PowerOfTwo(scale.MinExponent());
  }
}

}  // namespace

Status CheckOptions(const QuantizeOptions& options) {
  if (Name(options.scale_rule) == nullptr) return Refuse("scale_rule is not a ScaleRule");
  if (options.overflow == Overflow::kWrap || options.overflow == Overflow::kError) {
    return Refuse("the overflow mode {} is for plain casts; the report counts clipped values",
                  Name(options.overflow));
  }
  const DType precision = options.precision;
  if (precision != DType::kUndefined && precision != DType::kFloat32 && !Is16BitFloat(precision)) {
    return Refuse("precision must be float32, float16 or bfloat16");
  }
  return Status::kSuccess;
}

Status CountElements(const QuantizedTensor& tensor, std::size_t* count) {
  // Sizes in bits then fit, for every dtype.
  constexpr std::uint64_t kMaxElements = std::numeric_limits<std::ptrdiff_t>::max() / 128;
  std::uint64_t bound = 1;
  *count = 1;
  for (int axis = 0; axis < tensor.rank; ++axis) {
    const std::int64_t size = tensor.sizes[axis];
    const std::int64_t block = tensor.block[axis];
    if (size < 0 || block < 0) {
      return Refuse("axis {} has the size {} and the block {}; neither may be negative", axis, size,
                    block);
    }
    if (__builtin_mul_overflow(bound, std::max<std::int64_t>(size, 1), &bound) ||
        bound > kMaxElements) {
      return Refuse("the tensor has more elements than memory can hold");
    }
    *count *= size;
  }
  return Status::kSuccess;
}

Status CheckOnCpu(const QuantizedTensor& tensor, const QuantizeOptions& options) {
  if (tensor.format == nullptr || !options.stream.IsGpu()) return Status::kSuccess;
  return Fail(Status::kUnimplemented, "{} has not been built for CUDA; use arrays on the CPU",
              tensor.format->name);
}

Status SizesOfPlain(const QuantizedTensor& tensor, const Registry* registry,
                    QuantizedSizes* sizes) {
  Scheme scheme;
  const Status status = Describe(tensor, registry, scheme);
  if (status == Status::kSuccess) *sizes = scheme.sizes;
  return status;
}

Status CheckRegistry(const Registry* registry) {
  // Those ids are the lowest.
  if (registry == nullptr || registry->dtypes().empty() || !registry->dtypes()[0].has_own_id)
    return Status::kSuccess;
  return Refuse(
      "cannot quantize with a schema that has ids below 1000, which the built-in dtypes of the "
      "arithmetic have too; give its dtypes ids from 1000 on");
}

const DTypeInfo* FindOwnOrBuiltin(DType dtype, const Registry* registry) {
  const DTypeInfo* own = registry == nullptr ? nullptr : registry->Find(dtype);
  return own != nullptr ? own : FindDType(dtype, nullptr);
}

Status MakeScheme(const QuantizedTensor& tensor, DType from, const QuantizeOptions& options,
                  Scheme* scheme) {
  Scheme& s = *scheme = {};
  if (const Status status = CheckOptions(options); status != Status::kSuccess) return status;
  if (const Status status = Describe(tensor, options.registry, s); status != Status::kSuccess)
    return status;
  s.fraction_bits = tensor.fraction_bits;
  s.has_tensor_scale = tensor.has_tensor_scale;
  s.tensor_rule.multiplies = options.multiply_by_reciprocal;
  if (options.rounding != Rounding::kDefault) s.rounding = options.rounding;
  if (options.overflow != Overflow::kDefault) s.overflow = options.overflow;
  s.recipe = InfoOf(tensor.recipe, s.has_tensor_scale);

  s.rule = options.scale_rule;
  if (s.rule == ScaleRule::kExtreme) {
    return Refuse("the scale rule extreme is for formats with negative scales, such as q4_0");
  }
  s.searches = s.rule == ScaleRule::kMinError ||
               (s.rule == ScaleRule::kDefault && options.importance != nullptr);
  if (s.searches && s.ElementFormat().width_bits > 16) {
    return Refuse("the scale rule min_error needs elements of up to 16 bits, not {}",
                  s.element->name);
  }
  if (s.searches && s.zero_point != nullptr && s.ScaleFormat().mantissa_bits != 0) {
    s.rule = ScaleRule::kMinMax;
  } else if (s.searches || s.rule == ScaleRule::kDefault) {
    s.rule =
        s.ScaleFormat().mantissa_bits == 0 ? s.recipe.power_of_two_rule : ScaleRule::kSymmetric;
  }
  if (const Status status = CheckRule(s); status != Status::kSuccess) return status;
  if (IsPowerOfTwo(s.rule)) {
    SetPowerOfTwo(s, s.searches || options.scale_rule == ScaleRule::kDefault);
  } else if (s.rule != ScaleRule::kGiven) {
    SetProportional(s);
  }

  if (options.precision != DType::kUndefined) s.quotient_precision = options.precision;
  if (s.recipe.rounds_to_source && options.precision == DType::kUndefined && Is16BitFloat(from)) {
    // PyTorch promotes to float32 when the scale has another dtype.
    s.ratio_precision = from;
    if (tensor.scale_dtype == from && !s.has_tensor_scale) s.quotient_precision = from;
  }
  if (!s.recipe.keeps_negative_zero) s.params.addend = 0;

  if (s.rule != ScaleRule::kGiven) s.params.nan_quotient = 0;
  const Format& element = s.ElementFormat();
  s.params.element_reach =
      element.IsInt() ? PowerOfTwo(element.width_bits) : ToFloat(Largest(element));
  s.params.largest_value = FLT_MAX;

  TensorRule& rule = s.tensor_rule;
  const Format& scale = s.ScaleFormat();
  rule.use = s.recipe.tensor_scale;
  rule.unit = PowerOfTwo(-s.fraction_bits);
  rule.precision = InfoOf(s.ratio_precision)->layout.part;
  if (s.has_tensor_scale) {
    rule.top = LargestElement(s) * ToFloat(Largest(scale));
    rule.lowest = FLT_MIN * PowerOfTwo(scale.mantissa_bits - scale.MinExponent());
  }
  if (tensor.gpu_tensor_scale != nullptr && !s.has_tensor_scale) {
    return Refuse("gpu_tensor_scale is set, but this format has no tensor scale");
  }
  const bool is_given =
      s.has_tensor_scale && s.rule == ScaleRule::kGiven && tensor.gpu_tensor_scale == nullptr;
  SetTensorScale(rule, is_given ? tensor.tensor_scale : 1, s.params);
  return is_given ? CheckTensorScale(tensor.tensor_scale) : Status::kSuccess;
}

void LimitValuesFor(const Format& result, Overflow overflow, Scheme& scheme) {
  if (overflow == Overflow::kNonfinite) {
    scheme.params.largest_value = std::numeric_limits<float>::infinity();
  } else if (result.has_infinity) {
    scheme.params.largest_value = ToFloat(Largest(result));
  }
}

Status CheckTensorScale(float tensor_scale) {
  if (tensor_scale > 0 && std::isfinite(tensor_scale)) return Status::kSuccess;
  return Refuse("the tensor scale is {}; it must be positive and finite", tensor_scale);
}

}  // namespace dtypekit::internal
