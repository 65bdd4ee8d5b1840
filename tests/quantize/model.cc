#include "model.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>

#include "dtypekit/noise.hpp"
#include "dtypekit/reference.hpp"
#include "dtypekit/value_limits.hpp"

namespace dtypekit::test {
namespace {

const Format& FormatOf(DType dtype) { return InfoOf(dtype)->layout.part; }

int Stride(DType dtype, Storage storage) {
  return std::max(int{FormatOf(dtype).width_bits}, storage == Storage::kPadded ? 8 : 1);
}

DType ZeroPointDType(const QuantizedTensor& t) {
  return t.zero_point_dtype == DType::kUndefined ? t.dtype : t.zero_point_dtype;
}

void Put(Bytes& bytes, std::size_t index, int stride, std::uint64_t code) {
  for (int i = 0; i < stride; ++i) {
    const std::size_t bit = (index * stride) + i;
    bytes[bit / 8] = (bytes[bit / 8] & ~(1U << bit % 8)) | ((code >> i & 1) << bit % 8);
  }
}

double Get(const Bytes& bytes, std::size_t index, DType dtype, Storage storage) {
  const int stride = Stride(dtype, storage);
  std::uint64_t code = 0;
  for (int i = 0; i < stride; ++i) {
    const std::size_t bit = (index * stride) + i;
    code |= static_cast<std::uint64_t>(bytes[bit / 8] >> bit % 8 & 1) << i;
  }
  return std::bit_cast<double>(
      reference::Convert(code, FormatOf(dtype), FormatOf(DType::kFloat64)).bits);
}

reference::Result Code(double value, DType dtype,
                       reference::Modes modes = {Rounding::kNearestEven}) {
  return reference::Convert(std::bit_cast<std::uint64_t>(value), FormatOf(DType::kFloat64),
                            FormatOf(dtype), modes);
}

double Rounded(double value, DType dtype, reference::Modes modes = {Rounding::kNearestEven}) {
  return std::bit_cast<double>(
      reference::Convert(Code(value, dtype, modes).bits, FormatOf(dtype), FormatOf(DType::kFloat64))
          .bits);
}

float Narrowed(float value, DType dtype) { return static_cast<float>(Rounded(value, dtype)); }

std::size_t BlockOf(const Owned& owned, std::size_t index) {
  const QuantizedTensor& t = owned.tensor;
  std::size_t block = 0;
  std::size_t stride = 1;
  for (int axis = t.rank - 1; axis >= 0; index /= t.sizes[axis--]) {
    if (t.block[axis] == 0) continue;
    block += index % t.sizes[axis] / t.block[axis] * stride;
    stride *= (t.sizes[axis] + t.block[axis] - 1) / t.block[axis];
  }
  return block;
}

float StepOf(const QuantizedTensor& t, float scale) {
  const float unit = std::ldexp(1.0F, -t.fraction_bits);
  if (!t.has_tensor_scale) return scale * unit;
  const float step =
      t.recipe == Recipe::kCompressedTensors ? scale / t.tensor_scale : scale * t.tensor_scale;
  return std::isfinite(scale) ? std::clamp(step, -FLT_MAX, FLT_MAX) : step;
}

double ZeroPointOf(const Owned& owned, std::size_t block) {
  if (owned.zero_points.empty()) return 0;
  return Get(owned.zero_points, block, ZeroPointDType(owned.tensor), Storage::kPadded);
}

float LargestElement(const QuantizedTensor& t) {
  const Format& element = FormatOf(t.dtype);
  const double max =
      element.IsInt() ? std::ldexp(1.0, element.width_bits - 1) - 1 : LimitsOf(element).max;
  return static_cast<float>(
      Rounded(std::ldexp(max, -t.fraction_bits), DType::kFloat32, {Rounding::kTowardZero}));
}

double PowerOfTwoScale(const QuantizedTensor& t, ScaleRule rule, double amax) {
  const Format& element = FormatOf(t.dtype);
  const double largest = LargestElement(t);
  int digits = element.IsInt() ? element.width_bits - 2 : element.mantissa_bits;
  if (rule == ScaleRule::kDefault && t.recipe == Recipe::kCompressedTensors) {
    rule = ScaleRule::kEven;
    digits = element.width_bits == 6 ? 3 : 1;
  }
  if (amax == 0) return 0x1p-127;
  const double significand = std::ldexp(amax, -std::ilogb(amax));
  double scale = std::ldexp(1.0, std::ilogb(amax) - std::ilogb(largest));
  if (rule == ScaleRule::kCeil) {
    if (significand > 1) scale *= 2;
  } else if (rule == ScaleRule::kEven) {
    if (significand >= 2 - std::ldexp(0.5, -digits)) scale *= 2;
  } else if (rule != ScaleRule::kFloor && amax / scale > largest) {
    scale *= 2;
  }
  return std::clamp(scale, 0x1p-127, 0x1p127);
}

float Nvfp4Scale(const QuantizedTensor& t, DType precision, float a) {
  const float g = t.tensor_scale;
  if (t.recipe == Recipe::kTorchao) return std::clamp(a / 6 / g, 0x1p-6F, 448.0F);
  if (t.recipe != Recipe::kCompressedTensors)
    return a == 0 ? 1 : std::clamp(a / (6 * g), 0x1p-9F, 448.0F);
  const float scale = Narrowed(g * Narrowed(a / 6, precision), t.scale_dtype);
  return scale == 0 ? 0.125F : scale;
}

float AffineScale(const QuantizedTensor& t, ScaleRule rule, DType precision, float low,
                  float high) {
  const Format& element = FormatOf(t.dtype);
  const ValueLimits limits = LimitsOf(FormatOf(t.scale_dtype));
  const auto span = static_cast<float>(std::ldexp(1.0, element.width_bits) - 1);
  const bool is_compressed_tensors = t.recipe == Recipe::kCompressedTensors;
  const float range = is_compressed_tensors && element.IsInt() ? span / 2 : LargestElement(t);
  float ratio = rule == ScaleRule::kMinMax ? (high - low) / span : std::max(high, -low) / range;
  if (rule == ScaleRule::kMinMax && std::isinf(high - low))
    ratio = ((high / 4) - (low / 4)) / span * 4;
  const float scale = std::min(Narrowed(ratio, precision), static_cast<float>(limits.max));
  if (is_compressed_tensors)
    return Narrowed(scale, t.scale_dtype) == 0 ? static_cast<float>(limits.epsilon) : scale;
  return high == low ? 1 : std::max({scale, FLT_MIN, static_cast<float>(limits.min_positive)});
}

void FindTensorScale(const Floats& values, DType precision, QuantizedTensor& t) {
  float amax = 0;
  for (const float x : values) amax = std::isfinite(x) ? std::max(amax, std::abs(x)) : amax;
  t.tensor_scale = t.recipe == Recipe::kCompressedTensors
                       ? Narrowed(Narrowed(1 / amax, precision) * 2688, precision)
                       : std::max(amax / 2688, 0x1p-117F);
  if (std::isinf(t.tensor_scale)) t.tensor_scale = std::min(1 / amax * 2688, FLT_MAX);
  if (amax == 0) t.tensor_scale = 1;
}

void FindScales(const Floats& values, DType precision, ScaleRule rule, Owned& out) {
  const QuantizedTensor& t = out.tensor;
  Floats lows(out.sizes.num_scales);
  Floats highs(out.sizes.num_scales);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::size_t block = BlockOf(out, i);
    lows[block] = std::min(lows[block], values[i]);
    highs[block] = std::max(highs[block], std::isfinite(values[i]) ? values[i] : INFINITY);
  }
  const bool is_power_of_two = t.scale_dtype == DType::kFloat8E8m0fnu || rule == ScaleRule::kRceil;
  for (std::size_t block = 0; block < lows.size(); ++block) {
    const float amax = std::max(highs[block], -lows[block]);
    double scale = NAN;
    if (std::isfinite(amax) && is_power_of_two) {
      scale = PowerOfTwoScale(t, rule, amax);
    } else if (std::isfinite(amax)) {
      scale = t.has_tensor_scale ? Nvfp4Scale(t, precision, amax)
                                 : AffineScale(t, rule, precision, lows[block], highs[block]);
    }
    Put(out.scales, block, Stride(t.scale_dtype, Storage::kPacked),
        Code(scale, t.scale_dtype).bits);
    if (out.zero_points.empty()) continue;
    const ValueLimits limits = LimitsOf(FormatOf(t.dtype));
    double zero = (limits.lowest + limits.max + 1) / 2;
    if (rule == ScaleRule::kMinMax) {
      zero = static_cast<float>(limits.lowest) -
             (lows[block] / static_cast<float>(Rounded(scale, t.scale_dtype)));
    }
    Put(out.zero_points, block, Stride(ZeroPointDType(t), Storage::kPadded),
        Code(Rounded(zero, t.dtype), ZeroPointDType(t)).bits);
  }
}

}  // namespace

Owned::Owned(const QuantizedTensor& description, bool has_zero_points, const Registry* registry)
    : tensor(description) {
  REQUIRE(SizesOf(tensor, &sizes, registry) == Status::kSuccess);
  data.resize(sizes.data_bytes);
  scales.resize(sizes.scale_bytes);
  zero_points.resize(has_zero_points ? sizes.zero_point_bytes : 0);
}

QuantizedTensor& Owned::View() {
  tensor.data = data.data();
  tensor.scales = scales.data();
  tensor.zero_points = zero_points.empty() ? nullptr : zero_points.data();
  return tensor;
}

QuantizedTensor Affine(DType dtype, const Sizes& sizes, const Sizes& block, DType scale) {
  QuantizedTensor tensor{
      .dtype = dtype, .scale_dtype = scale, .rank = static_cast<int>(sizes.size())};
  std::ranges::copy(sizes, tensor.sizes);
  std::ranges::copy(block, tensor.block);
  return tensor;
}

std::vector<BlockFormatInfo> PlainFormats() {
  std::vector<BlockFormatInfo> formats;
  for (const BlockFormatInfo& format : kBuiltinBlockFormats) {
    if (format.layout == nullptr && format.scale_tiles.rows == 0) formats.push_back(format);
  }
  return formats;
}

QuantizedTensor Blocked(BlockFormat format, const Sizes& sizes, Recipe recipe) {
  QuantizedTensor tensor;
  REQUIRE(MakeQuantizedTensor(*InfoOf(format), static_cast<int>(sizes.size()), sizes.data(),
                              &tensor) == Status::kSuccess);
  tensor.recipe = recipe;
  return tensor;
}

Bytes Store(const Floats& values, DType dtype) {
  const int stride = Stride(dtype, Storage::kPacked);
  Bytes bytes(((values.size() * stride) + 7) / 8);
  for (std::size_t i = 0; i < values.size(); ++i)
    Put(bytes, i, stride, Code(values[i], dtype).bits);
  return bytes;
}

Floats Load(const Bytes& bytes, DType dtype, std::size_t count, Storage storage) {
  Floats values(count);
  for (std::size_t i = 0; i < count; ++i)
    values[i] = static_cast<float>(Get(bytes, i, dtype, storage));
  return values;
}

std::uint64_t ModelQuantize(const Floats& values, DType from, Owned& out,
                            const QuantizeOptions& options) {
  QuantizedTensor& t = out.tensor;
  const bool is_compressed_tensors = t.recipe == Recipe::kCompressedTensors;
  const DType precision = is_compressed_tensors ? from : DType::kFloat32;
  DType quotient = t.scale_dtype == from ? precision : DType::kFloat32;
  if (options.precision != DType::kUndefined) quotient = options.precision;
  if (options.scale_rule != ScaleRule::kGiven) {
    if (t.has_tensor_scale) FindTensorScale(values, precision, t);
    if (options.tensor_scale != 0) t.tensor_scale = options.tensor_scale;
    FindScales(values, precision, options.scale_rule, out);
  }

  const Floats scales = Load(out.scales, t.scale_dtype, out.sizes.num_scales);
  std::uint64_t num_clipped = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::size_t block = BlockOf(out, i);
    float y = values[i] / StepOf(t, scales[block]);
    if (options.multiply_by_reciprocal) y = values[i] * (1 / scales[block]);
    if (t.has_tensor_scale && t.recipe == Recipe::kTorchao)
      y = values[i] * (1 / t.tensor_scale / scales[block]);
    const bool loses_negative_zero = is_compressed_tensors || t.recipe == Recipe::kModelOptimizer ||
                                     (t.has_tensor_scale && t.recipe != Recipe::kTorchao);
    if (std::isnan(scales[block]) || (values[i] == 0 && loses_negative_zero)) y = 0;
    if (std::isnan(y)) y = options.scale_rule == ScaleRule::kGiven ? NAN : 0;

    const reference::Modes modes{
        options.rounding == Rounding::kDefault ? Rounding::kNearestEven : options.rounding,
        Overflow::kSaturate, reference::Noise(options.seed, options.first_index + i)};
    double element = Narrowed(y, quotient);
    if (FormatOf(t.dtype).IsInt())
      element = Rounded(element, DType::kInt64, modes) + ZeroPointOf(out, block);
    const reference::Result result = Code(element, t.dtype, modes);
    Put(out.data, i, Stride(t.dtype, t.storage), result.bits);
    num_clipped += result.event == reference::Event::kClipped ? 1 : 0;
  }
  return num_clipped;
}

Floats ModelDequantize(const Owned& in, DType to) {
  const auto largest = static_cast<float>(
      std::min<double>(FormatOf(to).has_infinity ? LimitsOf(FormatOf(to)).max : FLT_MAX, FLT_MAX));
  const QuantizedTensor& t = in.tensor;
  const Floats scales = Load(in.scales, t.scale_dtype, in.sizes.num_scales);
  Floats values(in.sizes.num_elements);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::size_t block = BlockOf(in, i);
    const auto element =
        static_cast<float>(Get(in.data, i, t.dtype, t.storage) - ZeroPointOf(in, block));
    values[i] = element * StepOf(t, scales[block]);
    if (std::isfinite(element) && std::isfinite(scales[block]))
      values[i] = std::clamp(values[i], -largest, largest);
  }
  return values;
}

std::int64_t FirstDifference(const Floats& a, const Floats& b) {
  const auto [at, other] = std::ranges::mismatch(a, b, [](float x, float y) {
    return std::bit_cast<std::uint32_t>(x) == std::bit_cast<std::uint32_t>(y) ||
           (std::isnan(x) && std::isnan(y));
  });
  return at == a.end() && other == b.end() ? -1 : at - a.begin();
}

}  // namespace dtypekit::test
