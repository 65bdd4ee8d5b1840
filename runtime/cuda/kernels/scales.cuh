// One block's scale and zero point: finding, storing and loading them.
#ifndef DTYPEKIT_CUDA_KERNELS_SCALES_CUH_
#define DTYPEKIT_CUDA_KERNELS_SCALES_CUH_

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "cuda/kernels/memory.cuh"
#include "cuda/quantize_kernels.hpp"
#include "cuda/scale_classes.hpp"

namespace dtypekit::gpu {

using block_scale::Params;
using block_scale::Quotient;

DTK_DEVICE std::uint64_t ScaleIndex(const ScaleGrid& grid, std::uint64_t element) {
  std::uint64_t index = 0;
#pragma unroll 1
  for (int i = 0; i < grid.rank - 1; ++i) {
    const ScaleGrid::Axis& axis = grid.axes[i];
    const std::uint64_t outer = Divide(element, axis.size);
    index += Divide(element - (outer * axis.size.value), axis.extent) * axis.scale_stride;
    element = outer;
  }
  const ScaleGrid::Axis& outermost = grid.axes[grid.rank - 1];
  return index + (Divide(element, outermost.extent) * outermost.scale_stride);
}

DTK_DEVICE Params ParamsOf(const Tensor& tensor) {
  Params params = tensor.params;
  if (tensor.tensor_scale != nullptr) SetTensorScale(tensor.rule, *tensor.tensor_scale, params);
  return params;
}

DTK_DEVICE float Narrow(DType precision, float value) {
  if (precision == DType::kFloat32) return value;
  return precision == DType::kFloat16 ? __half2float(__float2half_rn(value))
                                      : __bfloat162float(__float2bfloat16_rn(value));
}

// Calls body(value) with some value of that class, and returns whether there is one.
template <class... Classes, class Body>
DTK_DEVICE bool WithClass(TypeList<Classes...> /*list*/, DType dtype, const Body& body) {
  return ((dtype == kDTypeOf<Classes> && (body(Classes{}), true)) || ...);
}

template <int kCount>
DTK_DEVICE void LoadScales(const Tensor& t, const std::uint64_t (&indices)[kCount],
                           float (&scales)[kCount]) {
  const bool has_class = WithClass(ScaleClasses(), t.scale_class, [&](auto scale) {
    const auto* const stored = reinterpret_cast<const decltype(scale)*>(t.scales);
#pragma unroll
    for (int i = 0; i < kCount; ++i) scales[i] = Convert<float>(stored[indices[i]]);
  });
  if (has_class) return;
  const int bits = t.scale.width_bits;
#pragma unroll
  for (int i = 0; i < kCount; ++i) {
    scales[i] = ToFloat32(ReadCode(t.scales, indices[i] * bits, bits), t.scale);
  }
}

// Returns the scale as it is stored, which only a thread that `stores` does.
DTK_DEVICE float StoreScale(const Tensor& t, float scale, std::uint64_t index, bool stores) {
  const bool has_class = WithClass(ScaleClasses(), t.scale_class, [&](auto stored) {
    stored = Convert<decltype(stored)>(scale);
    if (stores) reinterpret_cast<decltype(stored)*>(t.scales)[index] = stored;
    scale = Convert<float>(stored);
  });
  if (has_class) return scale;
  const std::uint64_t code = FromFloat32(scale, t.scale).bits;
  if (stores) WriteCode(code, t.scale.width_bits, t.scales + (index * t.scale.width_bits / 8));
  return ToFloat32(code, t.scale);
}

// An unsigned value beyond int64 saturates.
DTK_DEVICE std::int64_t IntegerOf(std::uint64_t code, const Format& format) {
  const int spare = 64 - format.width_bits;
  code <<= spare;
  return format.is_signed ? static_cast<std::int64_t>(code) >> spare
                          : static_cast<std::int64_t>(Min(code >> spare, LowBits(63)));
}

// Within the elements' range.
DTK_DEVICE std::int64_t LoadZeroPoint(const Tensor& t, std::uint64_t index) {
  if (t.zero_points == nullptr) return 0;
  const std::uint64_t code = ReadCode(t.zero_points, index * t.zero_point_bits, t.zero_point_bits);
  return Min<std::int64_t>(
      Max<std::int64_t>(IntegerOf(code, t.zero_point), 0 - t.element.MinMagnitude()),
      t.element.MaxInteger());
}

// What all values of a block share.
struct Cell {
  float scale;
  std::int64_t zero_point;
};

DTK_DEVICE Cell LoadCell(const Tensor& t, std::uint64_t element) {
  const std::uint64_t index[] = {ScaleIndex(t.grid, element)};
  float scale[1];
  LoadScales(t, index, scale);
  return {scale[0], LoadZeroPoint(t, index[0])};
}

// As in Extents. If a value is not finite, neither is one of these.
struct Extent {
  std::int32_t high = 0;
  std::int32_t low = 0;

  DTK_DEVICE std::int32_t Magnitude() const { return Max(high, low); }
  DTK_DEVICE void Raise(const Extent& other) {
    high = Max(high, other.high);
    low = Max(low, other.low);
  }
};

DTK_DEVICE Extent ExtentOf(const QuantizeArgs& a, float value) {
  const auto magnitude = SameBits<std::int32_t>(fabsf(value));
  if (a.skips_nonfinite && magnitude >= block_scale::kInfinityBits) return {};
  return a.is_min_max && value < 0 ? Extent{0, magnitude} : Extent{magnitude, 0};
}

DTK_DEVICE Cell StoreCell(const QuantizeArgs& a, const Params& p, const Extent& extent,
                          std::uint64_t index, bool stores) {
  const Tensor& t = a.dst;
  const auto low = SameBits<float>(extent.low);
  float scale = 0;
  if (p.is_power_of_two) {
    scale = block_scale::PowerOfTwo(p, extent.high);
  } else {
    const float ratio =
        Narrow(a.ratio_precision, block_scale::Ratio(p, SameBits<float>(extent.high), low));
    scale = block_scale::Proportional(p, ratio, extent.Magnitude());
  }
  Cell cell{StoreScale(t, scale, index, stores), 0};
  if (t.zero_points == nullptr) return cell;
  cell.zero_point = a.is_min_max ? internal::MinMaxZeroPoint<std::int64_t>(
                                       t.element, block_scale::Step(p, cell.scale), low)
                                 : internal::MiddleZeroPoint(t.element);
  if (stores) {
    WriteCode(cell.zero_point & LowBits(t.zero_point.width_bits), t.zero_point_bits,
              t.zero_points + (index * t.zero_point_bits / 8));
  }
  return cell;
}

// Raises the extents in memory to those of the values that a thread meets, with few atomic
// operations where many values in a row have one scale.
class ExtentCollector {
 public:
  DTK_DEVICE explicit ExtentCollector(const Extents& extents) : extents_(extents) {}

  DTK_DEVICE void Add(std::uint64_t index, const Extent& extent) {
    if (index != index_) Flush();
    index_ = index;
    extent_.Raise(extent);
  }

  // The whole warp must call it.
  DTK_DEVICE void Finish() {
    if (Reduce(index_, [](auto a, auto b) { return a == b ? a : kNoIndex; }) != kNoIndex) {
      extent_ = {Reduce(extent_.high, Max<std::int32_t>), Reduce(extent_.low, Max<std::int32_t>)};
      if (threadIdx.x % kWarp != 0) return;
    }
    Flush();
  }

 private:
  DTK_DEVICE void Flush() {
    // An extent only grows, so an old one at worst costs an atomic operation.
    const auto raise = [&](std::int32_t* all, std::int32_t own) {
      if (own != 0 && own > *static_cast<volatile std::int32_t*>(all + index_))
        atomicMax(all + index_, own);
    };
    raise(extents_.highs, extent_.high);
    raise(extents_.lows, extent_.low);
    extent_ = {};
  }

  Extents extents_;
  std::uint64_t index_ = 0;
  Extent extent_;
};

}  // namespace dtypekit::gpu

#endif  // DTYPEKIT_CUDA_KERNELS_SCALES_CUH_
